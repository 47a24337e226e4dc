//! The code that the program has loaded, by its addresses.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
#[cfg(feature = "metadata")]
use std::sync::OnceLock;
use std::sync::{Arc, Mutex};
use std::{fmt, mem};

#[cfg(feature = "metadata")]
use amdgpu_code_object::{CodeObject, Metadata, names};
use hsa_sys::{hsa_executable_t, hsa_loaded_code_object_t};

use crate::binding::address::Address;
use crate::binding::error::Result;
use crate::binding::executable::{
    CodeSource, LoadedCodeObject, LoaderExtension, NativeExecutable, SymbolKind,
};
use crate::common::lock;

/// A code object that the program has put on a GPU, with a copy of its ELF file. It stays readable
/// after its executable has been destroyed.
pub struct Code {
    loaded: LoadedCodeObject,
    bytes: Vec<u8>,
    #[cfg(feature = "metadata")]
    metadata: OnceLock<Option<Metadata<'static>>>,
}

impl Code {
    /// Where it is loaded, and where it came from.
    pub fn loaded(&self) -> &LoadedCodeObject {
        &self.loaded
    }

    /// The ELF file. It is empty if the process may not read its own `/proc/self/mem`.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The address in the ELF file that a GPU's address stands for, if it lies in this code object.
    /// A symbolizer takes it.
    pub fn elf_address(&self, address: Address) -> Option<u64> {
        self.loaded.elf_address(address)
    }

    /// The description of its kernels, unless that cannot be read.
    #[cfg(feature = "metadata")]
    pub fn metadata(&self) -> Option<&Metadata<'static>> {
        let read = || CodeObject::parse(&self.bytes).ok()?.metadata().ok();
        (self
            .metadata
            .get_or_init(|| read().map(Metadata::into_owned)))
        .as_ref()
    }

    /// The demangled name of the function or variable that a GPU's address lies in.
    #[cfg(feature = "metadata")]
    pub fn name_at(&self, address: Address) -> Option<String> {
        Some(names::signature(&self.symbol_at(address)?).into_owned())
    }

    #[cfg(feature = "metadata")]
    fn symbol_at(&self, address: Address) -> Option<String> {
        let object = CodeObject::parse(&self.bytes).ok()?;
        let symbol = object.symbol_at(self.elf_address(address)?).ok()??;
        Some(symbol.name().into())
    }
}

impl fmt::Debug for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Code").field(&self.loaded).finish()
    }
}

/// A kernel that the program has loaded.
pub struct Kernel {
    code: Arc<Code>,
    object: Address,
    symbol: String,
    #[cfg(feature = "metadata")]
    name: OnceLock<String>,
    /// Its place among its code object's kernels.
    #[cfg(feature = "metadata")]
    index: OnceLock<Option<usize>>,
}

impl Kernel {
    /// The code object that has it.
    pub fn code(&self) -> &Arc<Code> {
        &self.code
    }

    /// The address of its descriptor, by which packets name it.
    pub fn object(&self) -> Address {
        self.object
    }

    /// Its name, mangled if the language mangles, and without `.kd`.
    pub fn symbol(&self) -> &str {
        &self.symbol
    }

    /// Its demangled name, such as `void blas::scale<float>(float*)`.
    #[cfg(feature = "metadata")]
    pub fn name(&self) -> &str {
        (self.name).get_or_init(|| names::signature(&self.symbol).into_owned())
    }

    /// Its arguments, registers and so on, unless its code object's metadata cannot be read.
    #[cfg(feature = "metadata")]
    pub fn metadata(&self) -> Option<&amdgpu_code_object::Kernel<'static>> {
        let kernels = self.code.metadata()?.kernels();
        let mut symbols = kernels.iter().map(|it| without_kd(it.symbol()));
        let index = (self.index).get_or_init(|| symbols.position(|it| it == self.symbol));
        kernels.get((*index)?)
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Kernel").field(&self.symbol).finish()
    }
}

fn without_kd(symbol: &str) -> &str {
    symbol.strip_suffix(".kd").unwrap_or(symbol)
}

/// Copies memory that is the program's to free, so that a stale address is an error and no crash.
pub(super) fn read_memory(address: Address, len: usize) -> io::Result<Vec<u8>> {
    let (mut memory, mut bytes) = (File::open("/proc/self/mem")?, Vec::new());
    bytes.try_reserve_exact(len)?;
    bytes.resize(len, 0);
    memory.seek(SeekFrom::Start(address.get()))?;
    memory.read_exact(&mut bytes).map(|()| bytes)
}

type Files = HashMap<hsa_loaded_code_object_t, Vec<u8>>;

#[derive(Default)]
pub(super) struct CodeMap {
    /// The files of the executables that are not frozen yet.
    unfrozen: Mutex<HashMap<hsa_executable_t, Files>>,
    code: Mutex<BTreeMap<u64, Arc<Code>>>,
    kernels: Mutex<BTreeMap<u64, Arc<Kernel>>>,
}

impl CodeMap {
    /// Copies what has just been loaded, since the program may free it before it freezes.
    pub(super) fn note_load(
        &self,
        loader: &LoaderExtension,
        executable: &NativeExecutable,
    ) -> Result<()> {
        let sources = loader.sources_of(executable)?;
        let mut unfrozen = lock(&self.unfrozen);
        let files = unfrozen.entry(executable.as_raw()).or_default();
        for (raw, source) in sources {
            // ROCr maps a file into memory too.
            if let CodeSource::Memory(address, len) = source {
                let read = || read_memory(address, len).unwrap_or_default();
                files.entry(raw).or_insert_with(read);
            }
        }
        Ok(())
    }

    /// Adds an executable that has just been frozen.
    pub(super) fn add(
        &self,
        loader: &LoaderExtension,
        executable: &NativeExecutable,
    ) -> Result<Vec<Arc<Code>>> {
        let mut files = (lock(&self.unfrozen).remove(&executable.as_raw())).unwrap_or_default();
        let (mut added, mut kernels) = (Vec::new(), Vec::new());
        for loaded in loader.code_objects_of(executable)? {
            let symbols = loaded.agent.map(|gpu| executable.symbols(gpu));
            let code = Arc::new(Code {
                bytes: files
                    .get_mut(&loaded.raw)
                    .map(mem::take)
                    .unwrap_or_default(),
                loaded,
                #[cfg(feature = "metadata")]
                metadata: OnceLock::new(),
            });
            for symbol in symbols.transpose()?.into_iter().flatten() {
                let object = symbol.address();
                if symbol.kind() == SymbolKind::Kernel && code.elf_address(object).is_some() {
                    let kernel = Kernel {
                        code: Arc::clone(&code),
                        object,
                        symbol: without_kd(symbol.name()).into(),
                        #[cfg(feature = "metadata")]
                        name: OnceLock::new(),
                        #[cfg(feature = "metadata")]
                        index: OnceLock::new(),
                    };
                    kernels.push((object.get(), Arc::new(kernel)));
                }
            }
            added.push(code);
        }
        let starts = added.iter().map(|code| code.loaded.addresses.start);
        lock(&self.code).extend(starts.zip(added.iter().cloned()));
        lock(&self.kernels).extend(kernels);
        Ok(added)
    }

    pub(super) fn code_of(&self, executable: hsa_executable_t) -> Vec<Arc<Code>> {
        let all = lock(&self.code);
        let its = all.values().filter(|it| it.loaded.executable == executable);
        its.cloned().collect()
    }

    pub(super) fn remove(&self, executable: hsa_executable_t) {
        lock(&self.unfrozen).remove(&executable);
        for code in self.code_of(executable) {
            let (addresses, mut kernels) = (&code.loaded.addresses, lock(&self.kernels));
            while let Some((&object, _)) = kernels.range(addresses.clone()).next() {
                kernels.remove(&object);
            }
            drop(kernels);
            lock(&self.code).remove(&addresses.start);
        }
    }

    pub(super) fn clear(&self) {
        lock(&self.unfrozen).clear();
        lock(&self.code).clear();
        lock(&self.kernels).clear();
    }

    pub(super) fn code_at(&self, address: Address) -> Option<Arc<Code>> {
        let all = lock(&self.code);
        let (_, code) = all.range(..=address.get()).next_back()?;
        code.elf_address(address).map(|_| Arc::clone(code))
    }

    pub(super) fn kernel(&self, object: Address) -> Option<Arc<Kernel>> {
        lock(&self.kernels).get(&object.get()).cloned()
    }

    /// The kernel whose instructions an address lies in.
    #[cfg(feature = "metadata")]
    pub(super) fn kernel_around(&self, address: Address) -> Option<Arc<Kernel>> {
        let code = self.code_at(address)?;
        let (symbol, kernels) = (code.symbol_at(address)?, lock(&self.kernels));
        let mut its = kernels.range(code.loaded.addresses.clone()).map(|it| it.1);
        its.find(|it| it.symbol == without_kd(&symbol)).cloned()
    }
}
