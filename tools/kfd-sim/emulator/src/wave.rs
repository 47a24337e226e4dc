//! The state of one wavefront.

use std::iter;

/// Vector instructions work on this many lanes at a time: a wave64 takes two passes.
pub const ROW_LANES: usize = 32;
pub type Row = [u32; ROW_LANES];

// Special registers follow the SGPRs. The numbers are ours: code refers to them by name.
pub const VCC: u8 = 106;
pub const TTMP: u8 = 108;
pub const M0: u8 = 124;
pub const EXEC: u8 = 126;
pub const FLAT_SCRATCH: u8 = 128;
pub const SCC: u8 = 130;
/// Takes what is written to `null`.
pub const DISCARD: u8 = 132;
/// Where AGPRs start among the VGPRs.
pub const AGPR: usize = 256;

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

#[derive(Debug)]
pub struct Wave {
    /// While an instruction runs, the address of the next.
    pub pc: u64,
    pub lanes: usize,
    pub sgprs: [u32; 256],
    pub vgprs: Vec<[Row; 2]>,
    pub reserved: Registers,
    /// The MODE register.
    pub mode: u32,
    /// After `s_set_gpr_idx_on`, a bit for each of three sources and the result that M0 offsets.
    pub indexed_operands: u32,
    /// Each lane's private memory, one after another.
    pub scratch: Vec<u32>,
}

impl Wave {
    pub fn sgpr(&self, register: u8) -> u32 {
        self.sgprs[usize::from(register)]
    }

    pub fn set_sgpr(&mut self, register: u8, value: u32) {
        self.sgprs[usize::from(register)] = value;
    }

    pub fn pair(&self, first: u8) -> u64 {
        join(self.sgpr(first), self.sgpr(first.wrapping_add(1)))
    }

    pub fn set_pair(&mut self, first: u8, value: u64) {
        self.set_sgpr(first, value as u32);
        self.set_sgpr(first.wrapping_add(1), (value >> 32) as u32);
    }

    /// A bit for each lane: one register in a wave32, and two in a wave64.
    pub fn mask(&self, first: u8) -> u64 {
        self.pair(first) & u64::MAX >> (64 - self.lanes)
    }

    pub fn set_mask(&mut self, first: u8, mask: u64) {
        match self.lanes {
            32 => self.set_sgpr(first, mask as u32),
            _ => self.set_pair(first, mask),
        }
    }

    pub fn exec(&self) -> u64 {
        self.mask(EXEC)
    }

    pub fn scc(&self) -> bool {
        self.sgpr(SCC) != 0
    }

    pub fn set_scc(&mut self, value: bool) {
        self.set_sgpr(SCC, value.into());
    }

    pub fn vgpr(&self, register: usize) -> &[u32; 64] {
        bytemuck::cast_ref(&self.vgprs[register])
    }

    pub fn vgpr_mut(&mut self, register: usize) -> &mut [u32; 64] {
        bytemuck::cast_mut(&mut self.vgprs[register])
    }
}

pub fn join(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

/// The lanes whose bits are set, lowest first.
pub fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> + Clone {
    iter::from_fn(move || {
        let lane = (mask != 0).then_some(mask.trailing_zeros() as usize % 64)?;
        mask &= mask - 1;
        Some(lane)
    })
}
