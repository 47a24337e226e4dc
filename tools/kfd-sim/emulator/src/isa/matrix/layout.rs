//! Which lane holds each element of a matrix, and where among its registers.
//!
//! A lane's registers are a list of elements, and a *place* is `64 * element + lane`.

use crate::target::Target;

/// `blocks` products of an `m` by `k` matrix A and a `k` by `n` matrix B, each added to a C.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub m: usize,
    pub n: usize,
    pub k: usize,
    pub blocks: usize,
}

/// Up to 16 neighbouring columns of one row of the result, which lie in neighbouring lanes.
#[derive(Clone, Copy, Debug)]
pub struct Strip {
    /// The places of its row of A and of its first column of B, where `k` is 0.
    pub a: usize,
    pub b: usize,
    /// The place of its first element, in C and in the result.
    pub c: usize,
}

impl Shape {
    pub fn strip_width(self) -> usize {
        self.n.min(16)
    }

    /// For each `k`, how much further A's or B's element is than that for 0. A lane has `count`.
    pub fn steps(self, count: usize, bits: u32) -> Vec<usize> {
        // 32 bytes of one lane are two runs, each with the other lanes' in between.
        let run = if bits == 8 { count.min(16) } else { count };
        let (lanes, groups) = (self.m * self.blocks, self.k / count);
        let step = |k: usize| 64 * (k / run / groups * run + k % run) + k / run % groups * lanes;
        (0..self.k).map(step).collect()
    }

    /// `block_of_a` says which block of A a block is multiplied by.
    pub fn strips(
        self,
        target: Target,
        result_bits: u32,
        block_of_a: impl Fn(usize) -> usize,
    ) -> Vec<Strip> {
        let mut strips = Vec::new();
        for (block, row) in (0..self.blocks).flat_map(|it| (0..self.m).map(move |row| (it, row))) {
            let (element, lane) = self.start_of_row(target, result_bits, block, row);
            // On gfx11 each 16 lanes have all of A and B, and use their own copy.
            let copy = if target.generation() == 11 { lane } else { 0 };
            strips.extend((0..self.n).step_by(16).map(|column| Strip {
                a: copy + block_of_a(block) * self.m + row,
                b: copy + block * self.n + column,
                c: 64 * element + lane + column,
            }));
        }
        strips
    }

    /// The element and the first lane of a row of the result.
    fn start_of_row(self, target: Target, bits: u32, block: usize, row: usize) -> (usize, usize) {
        // The rows are dealt out in bands to as many groups of lanes as fit side by side.
        let (band, height) = match (target.generation(), target.lanes) {
            (9, _) if bits == 64 => (row * self.blocks + block, 1),
            (9, _) => ((block * self.m + row) / 4, 4),
            (11, _) => (row, 1),
            (_, 32) => (row / 8, 8),
            _ => (row / 4 % 2 * 2 + row / 8, 4),
        };
        let groups = target.lanes / self.n;
        (
            band / groups * height + row % height,
            band % groups * self.n,
        )
    }
}
