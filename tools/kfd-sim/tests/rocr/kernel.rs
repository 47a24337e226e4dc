//! Loaded kernels, and packets that launch them.

use std::ffi::{CString, c_void};
use std::ptr;

use hsa_sys::*;
use kfd_sim_control::DispatchPacket;

use crate::machine::{self, out};

#[derive(Clone, Copy)]
pub struct Kernel {
    pub executable: hsa_executable_t,
    pub object: u64,
}

fn compile(name: &str, processor: &str) -> Vec<u8> {
    // As IR it builds in milliseconds, with no header and no device library.
    let text = format!(
        "target triple = \"amdgcn-amd-amdhsa\"
         define protected amdgpu_kernel void @{name}(ptr addrspace(1) %out, i32 %value) {{
           store i32 %value, ptr addrspace(1) %out
           ret void
         }}"
    );
    let build = comgr::Build::new(comgr::Source::llvm_ir("kernel.ll", text));
    let built = build.target(processor.parse().unwrap()).executable();
    built.unwrap().bytes().to_vec()
}

impl Kernel {
    /// Loads `kernel void NAME(global uint *out, uint value)`.
    pub fn load(gpu: hsa_agent_t, name: &str) -> Self {
        Self::load_from(gpu, compile(name, &machine::name(gpu)).leak(), name)
    }

    pub fn load_from(gpu: hsa_agent_t, image: &'static [u8], name: &str) -> Self {
        let (mut reader, mut executable, mut symbol) = Default::default();
        let (profile, rounding) = (HSA_PROFILE_BASE, HSA_DEFAULT_FLOAT_ROUNDING_MODE_NEAR);
        let (start, no_options) = (image.as_ptr().cast(), ptr::null());
        check!(hsa_code_object_reader_create_from_memory(
            start,
            image.len(),
            &mut reader
        ));
        check!(hsa_executable_create_alt(
            profile,
            rounding,
            no_options,
            &mut executable
        ));
        check!(hsa_executable_load_agent_code_object(
            executable,
            gpu,
            reader,
            no_options,
            ptr::null_mut()
        ));
        check!(hsa_executable_freeze(executable, no_options));

        let name = CString::new(format!("{name}.kd")).unwrap();
        check!(hsa_executable_get_symbol_by_name(
            executable,
            name.as_ptr(),
            &gpu,
            &mut symbol
        ));
        let (attribute, mut object) = (HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, 0);
        check!(hsa_executable_symbol_get_info(
            symbol,
            attribute,
            out(&mut object)
        ));
        Self { executable, object }
    }

    /// A launch of 64 work-items, with a completion signal of its own.
    pub fn packet(self, out: *mut c_void, value: u32) -> DispatchPacket {
        let arguments = [out as u64, value.into()];
        DispatchPacket {
            header: HSA_PACKET_TYPE_KERNEL_DISPATCH.0 as u16,
            setup: 1,
            workgroup_size: [64, 1, 1],
            grid_size: [64, 1, 1],
            kernel_object: self.object,
            kernarg_address: machine::shared(bytemuck::bytes_of(&arguments)) as u64,
            completion_signal: machine::signal(1).handle,
            ..DispatchPacket::default()
        }
    }
}
