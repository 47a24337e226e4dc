//! Which registers an instruction reads and writes, and how the one leads to the other.

use std::ops::Range;

use crate::wave::{EXEC, M0, Wave};

/// The bit that stands for the result among indexed operands. The sources' are below it.
pub const INDEXED_RESULT: u32 = 1 << 3;

/// All flows of an instruction read before any writes, but that one may take from a temporary
/// register what an earlier one left there. EXEC is not listed where it only turns lanes off.
#[derive(Clone, Debug)]
pub struct Flow {
    pub rule: Rule,
    pub from: Vec<Use>,
    pub to: Vec<Use>,
    /// A bit for each of three sources and the first result whose number M0 is added to.
    pub(super) indexed: u32,
}

impl Flow {
    pub fn is_indexed(&self) -> bool {
        self.indexed != 0
    }

    pub fn sources<'a>(&'a self, wave: &'a Wave) -> impl Iterator<Item = Use> + 'a {
        offset(&self.from, self.indexed & !INDEXED_RESULT, wave)
    }

    pub fn results<'a>(&'a self, wave: &'a Wave) -> impl Iterator<Item = Use> + 'a {
        offset(&self.to, self.indexed / INDEXED_RESULT, wave)
    }
}

/// The instruction fails if an offset register is not reserved, so that one is left out.
fn offset<'a>(uses: &'a [Use], indexed: u32, wave: &'a Wave) -> impl Iterator<Item = Use> + 'a {
    (0..).zip(uses).filter_map(move |(at, used)| {
        let first = used.first + (wave.sgpr(M0) * (indexed >> at & 1)) as usize;
        let registers = match used.file {
            File::Vector => wave.rows.len() / 2,
            File::Scalar | File::Mask => wave.sgprs.len(),
        };
        (first + used.count <= registers).then_some(Use { first, ..*used })
    })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// Each active lane's results are made from that lane's sources, and from the scalar ones.
    Computes,
    /// A result may be made from any lane's sources, and may go to an inactive lane.
    CrossesLanes,
    /// The sources decide an address, a branch, a register's number or the mode.
    Steers,
    /// The results come from the instruction's accesses, as does an atomic's.
    Loads,
    /// The sources go to memory.
    Stores,
}

/// Some consecutive registers, or none for a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Use {
    pub file: File,
    pub first: usize,
    pub count: usize,
    /// A bit for each byte of a vector register that is used.
    pub bytes: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum File {
    Vector,
    Scalar,
    /// A bit for each lane: an SGPR in a wave32, and that and the next in a wave64.
    Mask,
}

impl Use {
    pub const CONSTANT: Self = Self::sgprs(0, 0);

    const fn new(file: File, first: usize, count: usize) -> Self {
        Self {
            file,
            first,
            count,
            bytes: 0b1111,
        }
    }

    pub const fn vgprs(first: usize, count: usize) -> Self {
        Self::new(File::Vector, first, count)
    }

    pub const fn sgprs(first: u8, count: usize) -> Self {
        Self::new(File::Scalar, first as usize, count)
    }

    pub const fn mask(first: u8) -> Self {
        Self::new(File::Mask, first as usize, 1)
    }

    /// Only the bytes that hold some bits of each register.
    pub fn field(self, offset: u32, bits: u32) -> Self {
        let bytes = ((1 << bits.min(32).div_ceil(8)) - 1) << (offset / 8);
        Self { bytes, ..self }
    }

    pub fn numbers(self) -> Range<usize> {
        self.first..self.first + self.count
    }

    /// Those of each vector register that are used.
    pub fn bits(self) -> u32 {
        u32::from_le_bytes([0, 1, 2, 3].map(|byte| (self.bytes >> byte & 1) * 0xff))
    }

    pub fn holds_exec(self) -> bool {
        let file = File::Scalar;
        self.file != File::Vector && Self { file, ..self }.overlaps(Self::sgprs(EXEC, 2))
    }

    pub fn overlaps(self, other: Self) -> bool {
        let start = self.first.max(other.first);
        let end = (self.first + self.count).min(other.first + other.count);
        self.file == other.file && start < end && self.bytes & other.bytes != 0
    }
}
