//! How each family of memory instructions finds its addresses.

use crate::isa::syntax::{Operand, Scalar, Syntax};
use crate::isa::types::B32;
use crate::memory::{LDS_APERTURE, SCRATCH_APERTURE};
use crate::wave::{Wave, join};

/// The bit of a buffer resource's last word that gives each lane memory of its own.
const PER_LANE: u32 = 1 << 23;
/// The resource through which gfx90a and gfx1030 reach scratch.
pub const SCRATCH_BUFFER: [u32; 4] = [0, 1 << 31, u32::MAX, PER_LANE];

#[derive(Clone, Copy)]
pub struct Address {
    base: Base,
    /// The first VGPR, if there are any, and whether the second is the upper half of an address.
    vector: Option<(usize, bool)>,
    scalar: Scalar,
}

#[derive(Clone, Copy)]
enum Base {
    Global,
    Flat,
    Aperture(u64),
    Buffer { resource: u8, index: Option<usize> },
}

/// An instruction's addresses, before its constant offsets are added.
pub struct Addresses {
    lanes: [u64; 64],
    /// The aperture in which 32-bit addresses lie, and wrap around.
    aperture: Option<u64>,
    /// A buffer reads as zero, and ignores writes, from here on.
    pub end: Option<u64>,
    pub is_global: bool,
}

impl Addresses {
    pub const NONE: Self = Self {
        lanes: [0; 64],
        aperture: None,
        end: None,
        is_global: false,
    };

    /// From a lane to its address, with `offset` added.
    #[inline(always)]
    pub fn plus(&self, offset: i64) -> impl Fn(usize) -> u64 {
        let (start, mask) = match self.aperture {
            Some(start) => (start, u32::MAX.into()),
            None => (0, u64::MAX),
        };
        move |lane| start | self.lanes[lane].wrapping_add_signed(offset) & mask
    }
}

impl Address {
    /// `rest` is the operands that follow the data.
    pub fn parse(syntax: &Syntax<'_>, vector: &Operand, rest: &[Operand]) -> Option<Self> {
        let mut address = Self {
            base: Base::Global,
            vector: vector.vgpr().map(|first| (first, vector.count == 2)),
            scalar: rest.last().unwrap_or(&Operand::default()).scalar(B32)?,
        };
        address.base = match syntax.mnemonic.split('_').next()? {
            "global" => Base::Global,
            "flat" => Base::Flat,
            "ds" => Base::Aperture(LDS_APERTURE),
            "scratch" => Base::Aperture(SCRATCH_APERTURE),
            "buffer" => {
                let index = vector.vgpr().filter(|_| syntax.has("idxen"));
                let offset = vector.vgpr().filter(|_| syntax.has("offen"));
                address.vector = offset.map(|first| (first + vector.count - 1, false));
                let resource = rest.first()?.sgpr()?;
                Base::Buffer { resource, index }
            }
            _ => return None,
        };
        Some(address)
    }

    #[inline(always)]
    pub fn resolve<const LANES: usize>(&self, wave: &Wave, addresses: &mut Addresses) {
        (addresses.aperture, addresses.end) = (None, None);
        let (mut scalar, mut indexed) = (self.scalar.read(wave), None);
        match self.base {
            Base::Global | Base::Flat => {}
            Base::Aperture(start) => addresses.aperture = Some(start),
            Base::Buffer { resource, index } => {
                let (base, size) = (wave.pair(resource), wave.sgpr(resource + 2));
                let stride = base >> 48 & 0x3fff;
                scalar += base << 16 >> 16;
                if wave.sgpr(resource + 3) & PER_LANE != 0 {
                    // The stack pointer counts the bytes of the whole wave.
                    scalar /= LANES as u64;
                    addresses.aperture = Some(SCRATCH_APERTURE);
                } else {
                    addresses.end = Some(scalar + u64::from(size) * stride.max(1));
                }
                indexed = index.map(|index| (wave.vgpr(index), stride));
            }
        }
        addresses.is_global = addresses.aperture.is_none() && !matches!(self.base, Base::Flat);

        let (low, high) = match self.vector {
            Some((first, true)) => (wave.vgpr(first), wave.vgpr(first + 1)),
            Some((first, false)) => (wave.vgpr(first), &[0; 64]),
            None => (&[0; 64], &[0; 64]),
        };
        for lane in 0..LANES {
            addresses.lanes[lane] = scalar.wrapping_add(join(low[lane], high[lane]));
        }
        if let Some((indices, stride)) = indexed {
            for (address, index) in addresses.lanes.iter_mut().zip(indices) {
                *address += u64::from(*index) * stride;
            }
        }
    }
}
