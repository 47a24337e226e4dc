//! Allocations as the program asked for them, which the driver's blocks do not show: ROCr rounds
//! sizes up, and packs small allocations together. The `tool` learns them.

mod host_touch;
mod loans;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, RwLock, RwLockReadGuard, RwLockWriteGuard};

pub use host_touch::HostTouch;
use kfd_emulator::{Allocation, Origin};
pub use loans::Loans;

use crate::NEVER_POISONED;

/// How far from an allocation an access to unmapped memory is still blamed on it.
const NEARBY_BYTES: u64 = 64 << 10;

#[derive(Clone, Debug)]
pub struct Record {
    pub allocation: Arc<Allocation>,
    pub origin: Origin,
    /// Its bytes, and those around them that nothing else can own.
    pub surroundings: Range<u64>,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// From a pool or a region.
    Pooled {
        /// The bytes that ROCr was asked for after the program's.
        red_zone: u64,
        /// Whether a callback or another process would notice if it were freed late.
        is_watched: bool,
    },
    /// Locked or imported. It goes with its block.
    Mapped,
    /// Addresses for virtual memory. Blocks come and go within them.
    Reserved,
}

impl Record {
    pub fn new(bytes: Range<u64>, origin: Origin, surroundings: Range<u64>, kind: Kind) -> Self {
        Self {
            allocation: Arc::new(Allocation::new(bytes, origin)),
            origin,
            surroundings,
            kind,
        }
    }

    pub fn bytes(&self) -> Range<u64> {
        self.allocation.bytes()
    }

    fn distance(&self, address: u64) -> u64 {
        let Range { start, end } = self.bytes();
        (start.saturating_sub(address)).max((address.saturating_add(1)).saturating_sub(end))
    }
}

/// By their first byte. No other lock is taken under this one.
#[derive(Debug, Default)]
pub struct Allocations(RwLock<BTreeMap<u64, Record>>);

impl Allocations {
    fn read(&self) -> RwLockReadGuard<'_, BTreeMap<u64, Record>> {
        self.0.read().expect(NEVER_POISONED)
    }

    fn write(&self) -> RwLockWriteGuard<'_, BTreeMap<u64, Record>> {
        self.0.write().expect(NEVER_POISONED)
    }

    pub fn insert(&self, record: Record) {
        self.write().insert(record.bytes().start, record);
    }

    pub fn remove(&self, start: u64) -> Option<Record> {
        self.write().remove(&start)
    }

    pub fn clear(&self) {
        self.write().clear();
    }

    /// Drops what lay in a block that has gone.
    pub fn forget(&self, block: Range<u64>) {
        let mut records = self.write();
        let gone = records
            .range(block)
            .filter(|it| it.1.kind != Kind::Reserved);
        for start in Vec::from_iter(gone.map(|it| *it.0)) {
            records.remove(&start);
        }
    }

    /// The last one that starts at or before an address.
    pub fn before(&self, address: u64) -> Option<Record> {
        Some(self.read().range(..=address).next_back()?.1.clone())
    }

    /// The one that holds an address, live or freed.
    pub fn holding(&self, address: u64) -> Option<Record> {
        self.before(address).filter(|it| address < it.bytes().end)
    }

    /// The one that holds an address, or else the one that an access there has strayed from. Mapped
    /// memory that is not known may be ROCr's own, such as a code object's variables.
    pub fn nearest(&self, address: u64, is_mapped: impl FnOnce() -> bool) -> Option<Record> {
        let records = self.read();
        let sides = [
            records.range(..=address).next_back(),
            records.range(address..).next(),
        ];
        let mut sides = sides.map(|side| side.map(|it| it.1.clone()));
        drop(records);
        let owned = |it: &Record| it.surroundings.contains(&address);
        let is_owned = sides.iter().flatten().any(owned);
        sides.sort_by_key(|side| side.as_ref().map_or(u64::MAX, |it| it.distance(address)));
        let [nearest, _] = sides;
        nearest.filter(|it| is_owned || (it.distance(address) <= NEARBY_BYTES && !is_mapped()))
    }

    /// Whether all that the program allocated in a block is freed, and only waits in quarantine.
    pub fn is_only_quarantined(&self, block: Range<u64>) -> bool {
        let records = self.read();
        let mut within = records.range(block).peekable();
        within.peek().is_some() && within.all(|it| it.1.allocation.is_freed())
    }
}
