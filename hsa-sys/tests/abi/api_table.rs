//! The API tables against `hsa_api_trace.h`. It is C++, but each table is a version and then
//! pointers, so the order of its fields is all of its layout.

use std::ffi::c_void;
use std::path::PathBuf;
use std::{env, fs, ptr};

use hsa_sys::*;

fn header() -> String {
    let folder = PathBuf::from(env::var_os("TEST_ROCM_INCLUDE").unwrap()).join("hsa");
    let read = |name| fs::read_to_string(folder.join(name));
    read("hsa_api_trace.h").unwrap() + &read("hsa_api_trace_version.h").unwrap_or_default()
}

/// The names of a structure's fields, if the header has it.
fn fields(header: &str, name: &str) -> Option<Vec<String>> {
    let body = header.split_once(&format!("\nstruct {name} {{"))?.1;
    let lines = body.split_once("};")?.0.lines();
    let code = Vec::from_iter(lines.filter_map(|line| line.split("//").next())).join(" ");
    let declarations = code.split(';');
    let names = declarations.filter_map(|it| it.split([' ', '*', '\t']).rfind(|it| !it.is_empty()));
    Some(names.map(String::from).collect())
}

fn version(header: &str, table: &str, pointers: usize) -> ApiTableVersion {
    let define = format!("#define HSA_{table}API_TABLE_MAJOR_VERSION");
    let number = header
        .split_once(&define)
        .unwrap()
        .1
        .split_whitespace()
        .next();
    ApiTableVersion {
        major_id: u32::from_str_radix(&number.unwrap()[2..], 16).unwrap(),
        minor_id: (16 + 8 * pointers) as u32,
        ..Default::default()
    }
}

#[test]
fn each_slot_is_where_the_header_has_it() {
    let (header, mut checked) = (header(), 0);
    for (table, name, prefix) in [
        (ApiTable::Core, "CoreApiTable", "CORE_"),
        (ApiTable::AmdExt, "AmdExtTable", "AMD_EXT_"),
        (ApiTable::FinalizerExt, "FinalizerExtTable", "FINALIZER_"),
        (ApiTable::ImageExt, "ImageExtTable", "IMAGE_"),
        (
            ApiTable::PcSamplingExt,
            "PcSamplingExtTable",
            "PC_SAMPLING_",
        ),
    ] {
        let Some(fields) = fields(&header, name) else {
            continue;
        };
        let mut theirs = Vec::from_iter(fields.iter().filter_map(|it| it.strip_suffix("_fn")));
        assert_eq!(theirs.len() + 1, fields.len(), "{fields:?}");
        let ours = table.slots(version(&header, prefix, theirs.len()));
        if env::var_os("TEST_ROCM_MOVED").is_some_and(|it| it == "1") && !ours.is_empty() {
            theirs.truncate(ours.len());
        }
        assert_eq!(ours, theirs);
        checked += ours.len();
    }
    assert!(checked >= 192, "{checked}");
}

#[test]
fn the_root_is_as_the_header_has_it() {
    let header = header();
    let version_fields = ["major_id", "minor_id", "step_id", "reserved"];
    assert_eq!(fields(&header, "ApiTableVersion").unwrap(), version_fields);
    // `Debug` lists the fields in their order.
    // SAFETY: it has only numbers and pointers.
    let ours = format!("{:#?}", unsafe { std::mem::zeroed::<HsaApiTable>() });
    let ours = (ours.lines()).filter_map(|line| line.strip_prefix("    ")?.split_once(':'));
    let ours = Vec::from_iter(ours.map(|it| it.0).filter(|name| !name.starts_with(' ')));
    let theirs = fields(&header, "HsaApiTable").unwrap();
    assert!(theirs.len() >= 5 && theirs.iter().zip(&ours).all(|(a, b)| a == b));
    assert!(version(&header, "", 0).major_id <= 3);
}

#[test]
fn only_slots_that_a_table_has_are_touched() {
    #[repr(C)]
    struct Table(ApiTableVersion, [usize; 100]);

    extern "C" fn free(_: *mut c_void) -> hsa_status_t {
        HSA_STATUS_SUCCESS
    }
    extern "C" fn release(_: *mut hsa_queue_t) -> hsa_status_t {
        HSA_STATUS_ERROR
    }
    extern "C" fn dmabuf(_: i32) -> hsa_status_t {
        HSA_STATUS_INFO_BREAK
    }

    let changed = |root_major, major_id, minor_id| {
        let version = |major_id, minor_id| ApiTableVersion {
            major_id,
            minor_id,
            ..Default::default()
        };
        let mut table = Table(version(major_id, minor_id), [0; 100]);
        let mut root = HsaApiTable {
            version: version(root_major, 48),
            core_: ptr::null_mut(),
            amd_ext_: (&raw mut table).cast(),
            finalizer_ext_: ptr::null_mut(),
            image_ext_: ptr::null_mut(),
            tools_: ptr::dangling_mut(),
            pc_sampling_ext_: ptr::dangling_mut(),
        };
        // SAFETY: the tables are as long as they say, and nothing calls through them.
        unsafe {
            let mut functions = HsaApiTable::functions(&root);
            functions.hsa_amd_memory_unlock = Some(free);
            functions.hsa_amd_portable_close_dmabuf = Some(dmabuf);
            functions.hsa_amd_counted_queue_release = Some(release);
            HsaApiTable::set_functions(&mut root, functions);
        }
        Vec::from_iter((0..100).filter(|&slot| table.1[slot] != 0))
    };
    assert_eq!(changed(1, 1, 400), [21]);
    assert_eq!(changed(1, 1, 424), [21]);
    assert_eq!(changed(1, 1, 456), [23, 54]);
    assert_eq!(changed(3, 2, 624), [23, 54]);
    assert_eq!(changed(3, 2, 800), [23, 54, 77]);
    assert_eq!(changed(3, 3, 800), []);
    assert_eq!(changed(4, 2, 800), []);
}
