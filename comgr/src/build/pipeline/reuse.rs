//! What one build makes for later ones: subsets, precompiled headers and probes.
//!
//! They stay in memory and, when the build has a cache, in its store. Losing one costs only speed.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use serde::Serialize;

use super::hip_runtime::HipRuntime;
use crate::binding::Comgr;
use crate::build::error::Result;
use crate::build::job::{Stamp, environment, loaded_libraries};
use crate::build::store::{self, Digest, Store};

/// Room for about twenty precompiled headers, beside which subsets are small.
const MAX_BYTES: usize = 64 << 20;
const MAX_ENTRIES: usize = 256;

/// The subsets and headers that this process keeps for one loaded Comgr.
#[derive(Default)]
struct Memory {
    /// The most recently used is last.
    entries: Mutex<Vec<Entry>>,
    /// The compiler's files as they were loaded. `None` if one has been replaced since.
    libraries: OnceLock<Option<Vec<(String, Stamp)>>>,
    hip_runtime: Mutex<Option<Arc<HipRuntime>>>,
}

impl Memory {
    fn of(comgr: Comgr) -> &'static Self {
        // Libraries are never unloaded, so this lasts as long.
        static ALL: Mutex<Vec<(Comgr, &Memory)>> = Mutex::new(Vec::new());
        let mut all = ALL.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, known)) = all.iter().find(|(its, _)| *its == comgr) {
            return known;
        }
        let new = Box::leak(Box::default());
        all.push((comgr, new));
        new
    }
}

struct Entry {
    key: Digest,
    /// The store that also has this entry. A build with another store must still write it there.
    folder: Option<PathBuf>,
    bytes: Arc<[u8]>,
}

pub(super) struct Reuse<'a> {
    comgr: Comgr,
    memory: &'static Memory,
    /// The store, and a hash that identifies this compiler among those that share it.
    disk: Option<(&'a Store, Digest)>,
}

impl<'a> Reuse<'a> {
    pub(super) fn new(comgr: Comgr, store: Option<&'a Store>) -> Self {
        let memory = Memory::of(comgr);
        let compiler = || {
            let stamped = |file: String| Stamp::of(&file).map(|stamp| (file, stamp));
            let stamps = || loaded_libraries(comgr).into_iter().map(stamped).collect();
            let libraries = memory.libraries.get_or_init(stamps).as_ref()?;
            let is_known = comgr.path().is_some();
            (is_known && environment::changed_since_first_build().is_none())
                .then(|| store::key(&(libraries, environment::variables())))?
        };
        let disk = store.and_then(|store| Some((store, compiler()?)));
        Self {
            comgr,
            memory,
            disk,
        }
    }

    pub(super) fn hip_runtime(&self) -> Result<Arc<HipRuntime>> {
        HipRuntime::of(self.comgr, &self.memory.hip_runtime)
    }

    /// The entry in memory if it `suffices`. Otherwise the one on disk, which another process may
    /// have improved, or failing that the one in memory.
    pub(super) fn get(
        &self,
        what: &impl Serialize,
        suffices: impl Fn(&[u8]) -> bool,
    ) -> Option<Arc<[u8]>> {
        let key = self.key(what)?;
        let held = (self.entries().iter()).find_map(|e| self.is(e, key).then(|| e.bytes.clone()));
        let stored = || Some(self.disk?.0.read(&key).ok()?.into());
        let bytes = held
            .clone()
            .filter(|b| suffices(b))
            .or_else(stored)
            .or(held)?;
        self.hold(key, bytes.clone());
        Some(bytes)
    }

    pub(super) fn put(&self, what: &impl Serialize, bytes: Arc<[u8]>) {
        if let Some(((store, _), key)) = self.disk.zip(self.key(what))
            && store.has_ample_room(bytes.len())
        {
            let _ = store.write(&key, &bytes);
        }
        self.put_in_memory(what, bytes);
    }

    pub(super) fn put_in_memory(&self, what: &impl Serialize, bytes: Arc<[u8]>) {
        if let Some(key) = self.key(what) {
            self.hold(key, bytes);
        }
    }

    fn key(&self, what: &impl Serialize) -> Option<Digest> {
        store::key(&(self.disk.map(|(_, compiler)| compiler), what))
    }

    fn folder(&self) -> Option<&Path> {
        self.disk.map(|(store, _)| store.folder())
    }

    fn is(&self, entry: &Entry, key: Digest) -> bool {
        entry.key == key && entry.folder.as_deref() == self.folder()
    }

    fn hold(&self, key: Digest, bytes: Arc<[u8]>) {
        let mut entries = self.entries();
        entries.retain(|entry| !self.is(entry, key));
        let folder = self.folder().map(Into::into);
        entries.push(Entry { key, folder, bytes });
        while entries.len() > MAX_ENTRIES
            || entries.iter().map(|entry| entry.bytes.len()).sum::<usize>() > MAX_BYTES
        {
            entries.remove(0);
        }
    }

    fn entries(&self) -> MutexGuard<'static, Vec<Entry>> {
        (self.memory.entries.lock()).unwrap_or_else(PoisonError::into_inner)
    }
}
