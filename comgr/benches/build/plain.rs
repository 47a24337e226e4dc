//! The peer: Comgr's own sequences, called straight through the function table.

use std::ffi::CString;
use std::ptr;

use comgr::OPENCL_BASE_HEADER;
use comgr_sys::*;

#[derive(Clone, Copy, Debug)]
pub enum Sequence {
    /// Compile, add the device libraries, link bitcode, generate code, link.
    Staged,
    /// Compile with the device libraries, generate code, link.
    Fused,
    /// Source to executable in one action.
    OneStep,
}

/// Calls a function of the table, which must succeed.
macro_rules! call {
    ($function:ident($($argument:expr),*)) => {{
        let function = table().$function.unwrap();
        assert_eq!(function($($argument),*), AMD_COMGR_STATUS_SUCCESS, stringify!($function));
    }};
}

fn table() -> &'static ComgrEntryPoints {
    ComgrEntryPoints::load().unwrap()
}

fn version() -> (usize, usize) {
    let mut version = (0, 0);
    // SAFETY: both pointers are to live integers.
    unsafe { table().amd_comgr_get_version.unwrap()(&mut version.0, &mut version.1) };
    version
}

/// The sequences that work on the loaded release.
pub fn sequences() -> &'static [Sequence] {
    match version() {
        (2, 7) => &[Sequence::Staged],
        (2, 8..) => &[Sequence::Staged, Sequence::Fused, Sequence::OneStep],
        (2, _) => &[Sequence::Staged, Sequence::Fused],
        _ => &[Sequence::Fused, Sequence::OneStep],
    }
}

/// Builds OpenCL for gfx1030 at `-O3`.
pub fn build(sequence: Sequence, source: &str) -> Vec<u8> {
    macro_rules! action {
        ($name:ident) => {
            if version().0 < 3 {
                v2::$name
            } else {
                v3::$name
            }
        };
    }
    let header = [
        "-O3",
        "-D__NO_AMD_MEDIA_OPS",
        "-Xclang",
        "-finclude-default-header",
        "-Xclang",
        "-fdeclare-opencl-builtins",
    ];
    let back_end = [
        (
            action!(AMD_COMGR_ACTION_CODEGEN_BC_TO_RELOCATABLE),
            &["-O3"][..],
        ),
        (
            action!(AMD_COMGR_ACTION_LINK_RELOCATABLE_TO_EXECUTABLE),
            &[],
        ),
    ];
    let steps = match sequence {
        Sequence::Staged => {
            let front = [
                (v2::AMD_COMGR_ACTION_COMPILE_SOURCE_TO_BC, &header[..]),
                (v2::AMD_COMGR_ACTION_ADD_DEVICE_LIBRARIES, &[]),
                (v2::AMD_COMGR_ACTION_LINK_BC_TO_BC, &[]),
            ];
            [&front[..], &back_end].concat()
        }
        Sequence::Fused => {
            let front = action!(AMD_COMGR_ACTION_COMPILE_SOURCE_WITH_DEVICE_LIBS_TO_BC);
            [&[(front, &header[..])][..], &back_end].concat()
        }
        Sequence::OneStep => vec![(
            action!(AMD_COMGR_ACTION_COMPILE_SOURCE_TO_EXECUTABLE),
            &header[..],
        )],
    };

    let (mut info, mut set, mut data) = Default::default();
    // SAFETY: each handle is made before it is used and destroyed once, on this thread, and each
    // buffer has the size that is passed with it.
    unsafe {
        call!(amd_comgr_create_action_info(&mut info));
        call!(amd_comgr_action_info_set_isa_name(
            info,
            c"amdgcn-amd-amdhsa--gfx1030".as_ptr()
        ));
        call!(amd_comgr_action_info_set_language(
            info,
            v2::AMD_COMGR_LANGUAGE_OPENCL_1_2
        ));
        call!(amd_comgr_create_data_set(&mut set));
        for (kind, name, text) in [
            (AMD_COMGR_DATA_KIND_SOURCE, c"k.cl", source),
            (
                AMD_COMGR_DATA_KIND_INCLUDE,
                c"opencl-c-base.h",
                OPENCL_BASE_HEADER,
            ),
        ] {
            call!(amd_comgr_create_data(kind, &mut data));
            call!(amd_comgr_set_data(data, text.len(), text.as_ptr().cast()));
            call!(amd_comgr_set_data_name(data, name.as_ptr()));
            call!(amd_comgr_data_set_add(set, data));
            call!(amd_comgr_release_data(data));
        }
        for (action, options) in steps {
            let options: Vec<_> = options.iter().map(|&o| CString::new(o).unwrap()).collect();
            let mut list: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
            call!(amd_comgr_action_info_set_option_list(
                info,
                list.as_mut_ptr(),
                list.len()
            ));
            let input = set;
            call!(amd_comgr_create_data_set(&mut set));
            call!(amd_comgr_do_action(action, info, input, set));
            call!(amd_comgr_destroy_data_set(input));
        }
        let mut size = 0;
        call!(amd_comgr_action_data_get_data(
            set,
            AMD_COMGR_DATA_KIND_EXECUTABLE,
            0,
            &mut data
        ));
        call!(amd_comgr_get_data(data, &mut size, ptr::null_mut()));
        let mut bytes = vec![0_u8; size];
        call!(amd_comgr_get_data(
            data,
            &mut size,
            bytes.as_mut_ptr().cast()
        ));
        call!(amd_comgr_release_data(data));
        call!(amd_comgr_destroy_data_set(set));
        call!(amd_comgr_destroy_action_info(info));
        bytes
    }
}
