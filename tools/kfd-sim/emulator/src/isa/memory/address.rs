//! How each family of memory instructions finds its addresses.

use crate::isa::Use;
use crate::isa::syntax::{Operand, Scalar, Syntax};
use crate::isa::types::B32;
use crate::memory::{LDS_APERTURE, SCRATCH_APERTURE, Space};
use crate::simd;
use crate::wave::{Aligned, LANE_ID, M0, ROW_LANES, Wave, row_of};

/// The bit of a buffer resource's last word that gives each lane memory of its own.
const PER_LANE: u32 = 1 << 23;
/// The resource through which gfx90a and gfx1030 reach scratch.
pub const SCRATCH_BUFFER: [u32; 4] = [0, 1 << 31, u32::MAX, PER_LANE];

#[derive(Clone, Copy)]
pub struct Address {
    base: Base,
    /// The VGPR with each lane's offset, or the low half of its address.
    vector: Option<usize>,
    pub scalar: Scalar,
    pub constant: i64,
}

#[derive(Clone, Copy)]
enum Base {
    /// The next VGPR has the upper half, which in a flat address may name an aperture.
    Pointer {
        high: usize,
        is_flat: bool,
    },
    Global,
    Local(Space),
    /// Consecutive cells of LDS, from where M0 says.
    LdsCells {
        bytes: u32,
    },
    Buffer {
        resource: u8,
        index: Option<usize>,
    },
}

/// Where some lanes of a row reach.
pub struct Places {
    pub space: Space,
    pub base: u64,
    pub offsets: Aligned,
    pub lanes: u32,
    /// A buffer reads as zero, and ignores writes, from this offset on.
    pub end: Option<u64>,
}

/// A buffer's descriptor.
pub struct Resource {
    pub base: u64,
    pub stride: u32,
    pub bytes: u64,
}

impl Resource {
    #[inline(always)]
    pub fn read(wave: &Wave, first: u8) -> Self {
        let (words, records) = (wave.pair(first), wave.sgpr(first + 2));
        let stride = (words >> 48) as u32 & 0x3fff;
        Self {
            base: words << 16 >> 16,
            stride,
            bytes: u64::from(records) * u64::from(stride.max(1)),
        }
    }
}

impl Address {
    /// `rest` is the operands that follow the data.
    pub fn parse(syntax: &Syntax<'_>, vector: &Operand, rest: &[Operand]) -> Option<Self> {
        let mut address = Self {
            base: Base::Global,
            vector: vector.vgpr(),
            scalar: rest.last().unwrap_or(&Operand::default()).scalar(B32)?,
            constant: syntax.number("offset").unwrap_or(0),
        };
        address.base = match syntax.mnemonic.split('_').next()? {
            family @ ("global" | "flat") if vector.count == 2 => Base::Pointer {
                high: vector.vgpr()? + 1,
                is_flat: family == "flat",
            },
            "global" => Base::Global,
            "ds" => Base::Local(Space::Lds),
            "scratch" => Base::Local(Space::Scratch),
            "buffer" => {
                let index = vector.vgpr().filter(|_| syntax.has("idxen"));
                let offset = vector.vgpr().filter(|_| syntax.has("offen"));
                address.vector = offset.map(|first| first + vector.count - 1);
                let resource = rest.first()?.sgpr()?;
                Base::Buffer { resource, index }
            }
            _ => return None,
        };
        Some(address)
    }

    /// Where a load at this address puts its data, if that goes straight into LDS.
    pub fn lds_cells(&self, bytes: u32) -> Self {
        Self {
            base: Base::LdsCells { bytes },
            vector: Some(LANE_ID),
            scalar: Scalar::new(M0, 1),
            constant: self.constant,
        }
    }

    pub fn uses(&self) -> Vec<Use> {
        let vgpr = |register| Use::vgprs(register, 1);
        let mut uses = vec![self.vector.map_or(Use::CONSTANT, vgpr), self.scalar.used()];
        match self.base {
            Base::Pointer { high, .. } => uses.push(vgpr(high)),
            Base::Buffer { resource, index } => {
                uses.extend(index.map(vgpr).into_iter().chain([Use::sgprs(resource, 4)]));
            }
            Base::Global | Base::Local(_) | Base::LdsCells { .. } => {}
        }
        uses
    }

    /// The rows of the offsets and of any upper halves, if these are addresses in VGPRs that may be
    /// of global memory.
    pub fn global_rows(&self, row: usize) -> Option<(usize, Option<usize>)> {
        let high = match self.base {
            Base::Pointer { high, .. } => Some(row_of(high, row)),
            Base::Global => None,
            _ => return None,
        };
        Some((row_of(self.vector?, row), high))
    }

    /// The places of the first of some lanes, and of all that have the same base.
    #[inline(always)]
    pub fn first_places(&self, wave: &Wave, row: usize, mut lanes: u32) -> Places {
        let words = |register| &wave.rows[row_of(register, row)].0;
        let vector = self.vector.map_or(&[0; ROW_LANES], words);
        let scalar = self.scalar.read(wave);
        let (mut space, mut base, mut end) = (Space::Global, 0, None);
        // Offsets wrap around at 32 bits, with this added.
        let mut added = 0;
        let mut scaled = None;
        match self.base {
            Base::Pointer { high, is_flat } => {
                let high = words(high);
                let first = high[lanes.trailing_zeros() as usize % ROW_LANES];
                if high.iter().fold(0, |others, word| others | word ^ first) != 0 {
                    lanes &= simd::lanes_where(|lane| high[lane] == first);
                }
                match u64::from(first) << 32 {
                    LDS_APERTURE if is_flat => (space, added) = (Space::Lds, self.constant),
                    SCRATCH_APERTURE if is_flat => (space, added) = (Space::Scratch, self.constant),
                    start => base = start.wrapping_add_signed(self.constant),
                }
            }
            Base::Global => base = scalar.wrapping_add_signed(self.constant),
            Base::Local(local) => (space, added) = (local, scalar as i64 + self.constant),
            Base::LdsCells { bytes } => {
                (space, added) = (Space::Lds, (scalar & 0x3_ffff) as i64 + self.constant);
                scaled = Some((vector, bytes - 1));
            }
            Base::Buffer { resource, index } => {
                let buffer = Resource::read(wave, resource);
                if wave.sgpr(resource + 3) & PER_LANE == 0 {
                    (base, added) = (buffer.base + scalar, self.constant);
                    // The scalar offset counts towards the range, unless that is in records.
                    let skipped = if buffer.stride == 0 { scalar } else { 0 };
                    end = Some(buffer.bytes.saturating_sub(skipped));
                } else {
                    // The stack pointer counts the bytes of the whole wave.
                    let own = (buffer.base + scalar) >> wave.lanes.trailing_zeros();
                    (space, added) = (Space::Scratch, own as i64 + self.constant);
                }
                scaled = index.map(|index| (words(index), buffer.stride));
            }
        }
        let mut offsets = simd::row(|lane| vector[lane].wrapping_add(added as u32));
        if let Some((indices, stride)) = scaled {
            offsets = simd::row(|it| offsets[it].wrapping_add(indices[it].wrapping_mul(stride)));
        }
        Places {
            space,
            base,
            offsets: Aligned(offsets),
            lanes,
            end,
        }
    }
}
