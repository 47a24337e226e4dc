//! The names of loaded kernels, for faults. ROCr could say too, but under a lock that a thread may
//! hold for ever once the GPU has stopped.

use std::collections::HashMap;
use std::sync::Mutex;

use amdgpu_code_object::{CodeObject, names};
use hsa_sys::hsa_executable_t;

use crate::binding::{Address, AlignedCode, LoadedCodeObject, NativeExecutable, Runtime};
use crate::common::lock;
use crate::launch::error::Result;

#[derive(Default)]
pub(crate) struct KernelNames(Mutex<HashMap<hsa_executable_t, (LoadedCodeObject, AlignedCode)>>);

impl KernelNames {
    /// `executable` is frozen, and has only `code`.
    pub(crate) fn add(&self, executable: &NativeExecutable, code: AlignedCode) -> Result<()> {
        let loader = Runtime::get()?.loader_extension()?;
        let loaded = loader.code_objects_of(executable)?.pop();
        lock(&self.0).extend(loaded.map(|loaded| (executable.as_raw(), (loaded, code))));
        Ok(())
    }

    pub(crate) fn remove(&self, executable: &NativeExecutable) {
        lock(&self.0).remove(&executable.as_raw());
    }

    /// The demangled name of the kernel whose descriptor is at `address`, if there is one.
    pub(crate) fn of(&self, address: Address) -> Option<String> {
        let all = lock(&self.0);
        let mut all = all.values();
        let (address, code) = all.find_map(|it| Some((it.0.elf_address(address)?, &it.1)))?;
        let symbol = CodeObject::parse(code).ok()?.symbol_at(address).ok()??;
        Some(names::short(symbol.name().strip_suffix(".kd")?).into_owned())
    }
}
