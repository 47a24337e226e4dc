//! What differs between GPUs, beyond the names of their instructions.

use crate::wave::ROW_LANES;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    /// Major, minor and stepping, two decimal digits each: gfx90a is 90010.
    pub version: u32,
    pub lanes: usize,
}

impl Target {
    pub fn generation(self) -> u32 {
        self.version / 1_00_00
    }

    pub fn processor(self) -> String {
        let (minor, stepping) = (self.version / 100 % 100, self.version % 100);
        format!("gfx{}{minor}{stepping:x}", self.generation())
    }

    /// gfx90a, gfx942 and gfx950, whose AGPRs follow the VGPRs in one allocation.
    pub fn is_cdna(self) -> bool {
        self.generation() == 9
    }

    /// gfx942's 8-bit floats have no infinities and one zero. Later ones are the OCP's.
    pub fn has_fnuz_floats(self) -> bool {
        self.version == 9_04_02
    }

    /// How many passes of 32 lanes a vector instruction takes.
    pub fn rows(self) -> usize {
        self.lanes / ROW_LANES
    }

    /// Whether v0 holds all three of a work-item's IDs.
    pub fn packs_item_ids(self) -> bool {
        self.generation() != 10
    }

    /// Whether the hardware finds a wave's scratch itself, with no offset in an SGPR.
    pub fn has_architected_scratch(self) -> bool {
        !matches!(self.version, 9_00_10 | 10_00_00..11_00_00)
    }
}
