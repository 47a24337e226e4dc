use super::*;

fn file(path: PathBuf) -> Build {
    build(Source::file(path).unwrap())
}

#[test]
fn a_file_includes_its_neighbours() {
    let root = tempfile::Builder::new()
        .prefix("dé jà \"")
        .tempdir()
        .unwrap();
    write(root.path(), "up.h", "\u{feff}kernel void up() {}\r\n");
    write(root.path(), "src/beside.h", "kernel void beside() {}");
    write(
        root.path(),
        "-inc/beside.h",
        "#error the neighbour comes first",
    );
    write(root.path(), "-inc/found.h", "kernel void found() {}");
    let text = "\u{feff}#include \"beside.h\"\r\n#include \"../up.h\"\r\n#include <found.h>\r\n";

    let build = file(write(root.path(), "src/K.CL", text)).include_dir(root.path().join("-inc"));
    assert_eq!(kernels(&build), ["beside", "found", "up"]);
}

#[test]
fn assembly_includes_its_neighbours_and_headers_from_memory() {
    let root = tempfile::tempdir().unwrap();
    write(root.path(), "nop.inc", "s_nop 3\n");
    let path = write(
        root.path(),
        "a.S",
        ".include \"nop.inc\"\n.include \"end.inc\"\n",
    );
    let code = machine_code(&file(path).header("end.inc", "\u{feff}s_endpgm\n"));
    assert_eq!(code, b"\x03\x00\x80\xbf\x00\x00\x81\xbf");
}

#[test]
fn every_file_that_a_build_read_is_listed() {
    let root = tempfile::tempdir().unwrap();
    let files = [
        ("a.h", IDLE),
        ("b.cl", "#include \"a.h\""),
        ("c.inc", "s_nop 0\n"),
        ("d.s", ".include \"c.inc\"\n"),
        ("e.ll", "target triple = \"amdgcn-amd-amdhsa\""),
    ]
    .map(|(name, text)| write(root.path(), name, text));
    let source = |index: usize| Source::file(&files[index]).unwrap();
    let build = build(source(1)).source(source(3)).source(source(4));
    let built = build.executable().unwrap();
    assert_eq!(Vec::from_iter(built.included_files()), files);
}

#[test]
fn a_files_errors_use_the_path_that_was_given() {
    let root = tempfile::tempdir().unwrap();
    let absolute = write(root.path(), "bad.cl", "\nint 5;");
    let up: PathBuf = std::env::current_dir()
        .unwrap()
        .iter()
        .skip(1)
        .map(|_| "..")
        .collect();
    for path in [
        up.join(absolute.iter().skip(1).collect::<PathBuf>()),
        absolute,
    ] {
        let error = failure(&file(path.clone()));
        let start = format!("{}:2:5: error: ", path.display());
        assert!(error.log().starts_with(&start), "{error}");
    }
}

#[test]
fn files_that_cannot_be_built_are_explained() {
    let root = tempfile::tempdir().unwrap();
    let wide = file(write(root.path(), "wide.cl", b"\xff\xfek\0"));
    assert!(refusal(wide.executable()).contains("UTF-16"));
    assert!(
        Source::file("notes.txt")
            .unwrap_err()
            .to_string()
            .contains(".cl")
    );
    let absent = file(root.path().join("absent.cl"))
        .executable()
        .unwrap_err();
    assert!(matches!(&absent, Error::Io { operation, .. } if operation.ends_with("absent.cl")));

    let huge = root.path().join("huge.cl");
    fs::File::create(&huge)
        .unwrap()
        .set_len((1 << 30) + 1)
        .unwrap();
    assert!(refusal(file(huge).executable()).contains("1 GiB"));
}

#[test]
fn a_headers_name_cannot_escape_or_collide() {
    assert!(refusal(opencl(IDLE).header("../../x.h", "").executable()).contains("`..`"));
    let twice = opencl(IDLE).header("a.h", "").header("a.h", "");
    assert!(refusal(twice.executable()).contains("two headers"));
    let nested = opencl(IDLE).header("a", "").header("a/b.h", "");
    assert!(refusal(nested.executable()).contains("both a header and the folder"));

    let odd = opencl("#include \"-é x.h\"\n#include \"empty.h\"");
    assert_eq!(
        kernels(&odd.header("-é x.h", IDLE).header("empty.h", "")),
        ["idle"]
    );
}

#[test]
fn a_users_base_header_wins() {
    let build = opencl("#ifndef M_PI_F\nkernel void NAME() {}\n#endif");
    let from_memory = build
        .clone()
        .header("opencl-c-base.h", "#define NAME memory");
    assert_eq!(kernels(&from_memory), ["memory"]);

    let root = tempfile::tempdir().unwrap();
    write(root.path(), "opencl-c-base.h", "#define NAME disk");
    assert_eq!(kernels(&build.include_dir(root.path())), ["disk"]);
}

#[test]
fn the_base_header_can_be_included_again() {
    let again = opencl("#include <opencl-c-base.h>\nkernel void k(uint x) {}");
    assert_eq!(kernels(&again), ["k"]);
}

/// After ROCm 10.0, Comgr has a header of that name in memory, and refuses a second.
#[test]
fn comgr_is_given_no_file_named_as_its_base_header() {
    use comgr::sys::{AMD_COMGR_STATUS_ERROR, amd_comgr_data_t, amd_comgr_status_t};
    use std::ffi::{CStr, c_char};

    unsafe extern "C" fn set_name(
        data: amd_comgr_data_t,
        name: *const c_char,
    ) -> amd_comgr_status_t {
        let real = Comgr::load().unwrap().as_raw().amd_comgr_set_data_name;
        // SAFETY: the name is a C string, and the arguments are passed on as they came.
        unsafe {
            if CStr::from_ptr(name) == c"opencl-c-base.h" {
                AMD_COMGR_STATUS_ERROR
            } else {
                real.unwrap()(data, name)
            }
        }
    }
    let mut table = Comgr::load().unwrap().as_raw().clone();
    table.amd_comgr_set_data_name = Some(set_name);
    // SAFETY: the replacement fails, or calls the real function.
    let comgr = unsafe { Comgr::from_raw(table) }.unwrap();
    let build = on("gfx1030", comgr.build(Source::opencl("k.cl", IDLE)));
    assert_eq!(kernels(&build), ["idle"]);
    assert_eq!(kernels(&build.header("opencl-c-base.h", "")), ["idle"]);
}

#[test]
fn a_header_from_memory_knows_its_name() {
    let build = opencl("#include \"a/b.h\"").header("a/b.h", "\u{feff}__FILE__ __LINE__");
    let built = build.preprocessed().unwrap();
    assert!(built.text().contains("\n\"a/b.h\" 1"), "{}", built.text());
}
