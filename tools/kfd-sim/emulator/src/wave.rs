//! The state of one wavefront.

use std::iter;

use bytemuck::{Pod, Zeroable};

use crate::mode::Mode;

/// Vector instructions work on this many lanes at a time: a wave64 takes two passes.
pub const ROW_LANES: usize = 32;
pub type Row = [u32; ROW_LANES];

pub const LANE_IDS: Row = {
    let (mut ids, mut lane) = ([0; ROW_LANES], 0);
    while lane < ROW_LANES {
        ids[lane] = lane as u32;
        lane += 1;
    }
    ids
};

// Special registers follow the SGPRs. The numbers are ours: code refers to them by name.
pub const VCC: u8 = 106;
pub const TTMP: u8 = 108;
pub const M0: u8 = 124;
pub const EXEC: u8 = 126;
pub const FLAT_SCRATCH: u8 = 128;
pub const SCC: u8 = 130;
// Two that never change, and some for the lane masks that an instruction has in flight.
pub const ZERO: u8 = 132;
pub const ONE: u8 = 133;
pub const SPARE_ACTIVE: u8 = 134;
pub const SPARE_FLAGS: u8 = 136;
pub const SPARE_MASK: u8 = 138;
/// Takes what is written to `null`, which may be 16 words.
pub const DISCARD: u8 = 240;

// The vector registers start with twenty for the values that an instruction has in flight.
pub const TEMPORARY: usize = 0;
/// Holds each lane's number.
pub const LANE_ID: usize = 20;
pub const V0: usize = 21;
pub const A0: usize = V0 + 256;

/// How many registers of each kind an instruction needs, or a kernel reserves.
#[derive(Clone, Copy, Debug, Default)]
pub struct Registers {
    pub sgprs: usize,
    pub vgprs: usize,
    pub agprs: usize,
}

impl Registers {
    pub fn fit_in(&self, reserved: &Self) -> bool {
        self.sgprs <= reserved.sgprs && self.vgprs <= reserved.vgprs && self.agprs <= reserved.agprs
    }
}

/// So that no vector load of the host's spans two cache lines.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Aligned(pub Row);

#[derive(Clone, Debug)]
pub struct Wave {
    /// While a block runs, the address after it.
    pub pc: u64,
    pub lanes: usize,
    /// Its place among the waves of its work-group.
    pub index: usize,
    pub sgprs: [u32; 256],
    /// Two for each vector register, whatever the wave's size.
    pub rows: Vec<Aligned>,
    pub reserved: Registers,
    pub mode: Mode,
    /// The opening of the global barrier that it waits for.
    pub awaited_opening: Option<u64>,
}

/// Where a row of a vector register is among [`Wave::rows`].
pub fn row_of(register: usize, row: usize) -> usize {
    2 * register + row
}

impl Wave {
    #[inline(always)]
    pub fn sgpr(&self, register: u8) -> u32 {
        self.sgprs[usize::from(register)]
    }

    #[inline(always)]
    pub fn set_sgpr(&mut self, register: u8, value: u32) {
        self.sgprs[usize::from(register)] = value;
    }

    #[inline(always)]
    pub fn pair(&self, first: u8) -> u64 {
        join(self.sgpr(first), self.sgpr(first.wrapping_add(1)))
    }

    #[inline]
    pub fn set_pair(&mut self, first: u8, value: u64) {
        self.set_sgpr(first, value as u32);
        self.set_sgpr(first.wrapping_add(1), (value >> 32) as u32);
    }

    /// A bit for each lane: one register in a wave32, and two in a wave64.
    #[inline]
    pub fn mask(&self, first: u8) -> u64 {
        self.pair(first) & u64::MAX >> (64 - self.lanes)
    }

    #[inline]
    pub fn exec(&self) -> u64 {
        self.mask(EXEC)
    }

    #[inline]
    pub fn scc(&self) -> bool {
        self.sgpr(SCC) != 0
    }

    #[inline]
    pub fn set_scc(&mut self, value: bool) {
        self.set_sgpr(SCC, value.into());
    }

    #[inline(always)]
    pub fn vgpr(&self, register: usize) -> &[u32; 64] {
        bytemuck::cast_ref(&self.rows.as_chunks::<2>().0[register])
    }

    #[inline(always)]
    pub fn vgpr_mut(&mut self, register: usize) -> &mut [u32; 64] {
        bytemuck::cast_mut(&mut self.rows.as_chunks_mut::<2>().0[register])
    }
}

#[inline(always)]
pub fn join(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

/// The lanes whose bits are set, lowest first.
#[inline(always)]
pub fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> + Clone {
    iter::from_fn(move || {
        let lane = (mask != 0).then_some(mask.trailing_zeros() as usize % 64)?;
        mask &= mask - 1;
        Some(lane)
    })
}

/// Likewise for one row.
#[inline(always)]
pub fn lanes_of_row(mask: u32) -> impl Iterator<Item = usize> + Clone {
    lanes_of(mask.into()).map(|lane| lane % ROW_LANES)
}
