//! The state of a wave that changes what its instructions mean. Code is decoded anew for each, so
//! no instruction looks at it while it runs.

const KEEPS_DENORMAL_SOURCES: u32 = 1 << 4;
const KEEPS_DENORMAL_RESULTS: u32 = 1 << 5;
const CLAMPS_NAN_TO_ZERO: u32 = 1 << 8;
const IEEE: u32 = 1 << 9;
const SATURATES: u32 = 1 << 23;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Mode {
    /// The MODE register.
    pub register: u32,
    /// After `s_set_gpr_idx_on`, a bit for each of three sources and the result that M0 offsets.
    pub indexed_operands: u8,
    pub is_checked: bool,
    pub is_traced: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    Nearest,
    Up,
    Down,
    TowardZero,
}

impl Mode {
    /// Single precision has one set of fields. Half and double precision share the next.
    fn for_floats_of(self, bits: u32) -> u32 {
        self.register >> if bits == 32 { 0 } else { 2 }
    }

    pub fn rounding(self, bits: u32) -> Rounding {
        use Rounding::{Down, Nearest, TowardZero, Up};
        [Nearest, Up, Down, TowardZero][self.for_floats_of(bits) as usize & 3]
    }

    pub fn flushes_sources(self, bits: u32) -> bool {
        self.for_floats_of(bits) & KEEPS_DENORMAL_SOURCES == 0
    }

    pub fn flushes_results(self, bits: u32) -> bool {
        self.for_floats_of(bits) & KEEPS_DENORMAL_RESULTS == 0
    }

    /// Up to gfx11, an output modifier needs this to have any effect.
    pub fn allows_scaling(self, bits: u32) -> bool {
        self.register & IEEE == 0 && self.flushes_results(bits)
    }

    pub fn clamps_nan_to_zero(self) -> bool {
        self.register & CLAMPS_NAN_TO_ZERO != 0
    }

    /// `FP16_OVFL`: a float of 16 bits or fewer overflows to the largest number.
    pub fn saturates(self) -> bool {
        self.register & SATURATES != 0
    }
}
