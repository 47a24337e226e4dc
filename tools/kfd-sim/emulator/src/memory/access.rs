//! What every load, store and atomic comes down to.

use crate::device::Atomics;
use crate::wave::{Aligned, ROW_LANES};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Global,
    Lds,
    /// Each lane has its own.
    Scratch,
}

impl Space {
    pub fn name(self) -> &'static str {
        match self {
            Self::Global => "global memory",
            Self::Lds => "LDS",
            Self::Scratch => "scratch",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    Load,
    Store,
    /// With the smallest set that has the operation.
    Atomic(Atomics),
}

/// What is known of an access before it runs.
#[derive(Clone, Copy, Debug)]
pub struct Manner {
    pub verb: Verb,
    /// For each lane.
    pub bytes: usize,
    /// Whether it bypasses the nearest cache, as volatile and atomic loads do.
    pub is_coherent: bool,
    pub role: Role,
    pub data: Data,
    /// The instruction's address.
    pub pc: u64,
    /// Tells the accesses in a kernel's code apart, though two may share one.
    pub site: u8,
    /// The number in the wave of the row's first lane, or of the only one.
    pub first_lane: usize,
}

/// What an access is for, as far as its instruction shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Data,
    /// A load or store with the cache bits of an atomic or volatile one, a swap, or an `and`.
    Flag,
    /// An atomic `or` or `xor`.
    Bits,
    /// An atomic that does arithmetic.
    Sum,
}

/// The first registers that an access takes its bytes from, and puts them in.
#[derive(Clone, Copy, Debug, Default)]
pub struct Data {
    pub from: Option<u16>,
    pub to: Option<u16>,
    /// How many bits up in a register 8 or 16 bits are.
    pub shift: u8,
    pub is_scalar: bool,
}

impl Manner {
    /// For an access that is no instruction's.
    pub fn plain(verb: Verb, bytes: usize) -> Self {
        Self {
            verb,
            bytes,
            is_coherent: false,
            role: Role::Data,
            data: Data::default(),
            pc: 0,
            site: 0,
            first_lane: 0,
        }
    }
}

/// An access by some lanes of one row, each at its own offset from a common base.
#[derive(Clone, Copy, Debug)]
pub struct Access<'a> {
    pub manner: &'a Manner,
    pub space: Space,
    /// 0 in LDS and scratch.
    pub base: u64,
    pub offsets: &'a Aligned,
    pub lanes: u32,
}

impl<'a> Access<'a> {
    #[inline(always)]
    pub fn address(&self, lane: usize) -> u64 {
        self.base
            .wrapping_add(self.offsets.0[lane % ROW_LANES].into())
    }

    #[inline(always)]
    pub fn writes(&self) -> bool {
        self.manner.verb != Verb::Load
    }

    pub fn describe(&self) -> String {
        let verb = if self.writes() { "write" } else { "read" };
        let article = if self.manner.bytes == 8 { "an" } else { "a" };
        format!("{article} {}-byte {verb}", self.manner.bytes)
    }

    /// With `host` standing for the base.
    #[inline(always)]
    pub(super) fn span(&self, host: *mut u8) -> Span<'a> {
        Span {
            host,
            offsets: self.offsets,
            lanes: self.lanes,
        }
    }
}

/// Where the host has the bytes of some lanes of an access, until the instruction ends.
#[derive(Clone, Copy, Debug)]
pub struct Span<'a> {
    pub host: *mut u8,
    pub offsets: &'a Aligned,
    pub lanes: u32,
}

impl Span<'_> {
    #[inline(always)]
    pub fn at(&self, lane: usize) -> *mut u8 {
        self.host.wrapping_add(self.offsets.0[lane] as usize)
    }
}
