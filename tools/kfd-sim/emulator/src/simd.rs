//! The host's vector units. The hottest code is compiled twice: for any x86-64 CPU, and for those
//! with AVX2 and FMA.

use std::arch::x86_64::{__m128, _mm_movemask_ps};

use crate::failure::Step;
use crate::isa::Action;
use crate::memory::Memory;
use crate::wave::{ROW_LANES, Row, Wave};

pub const LANE_BITS: Row = {
    let (mut bits, mut lane) = ([0; ROW_LANES], 0);
    while lane < ROW_LANES {
        bits[lane] = 1 << lane;
        lane += 1;
    }
    bits
};

pub fn has_avx2() -> bool {
    is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("fma")
}

/// `run` and what it calls must be `#[inline(always)]` to gain from this.
pub fn widest(run: impl Fn(&mut Wave, &mut Memory<'_>) -> Step + Send + Sync + 'static) -> Action {
    #[target_feature(enable = "avx2,bmi1,bmi2,fma")]
    #[expect(clippy::redundant_closure, reason = "a closure inherits the features")]
    fn with_avx2(
        run: impl Fn(&mut Wave, &mut Memory<'_>) -> Step + Send + Sync + 'static,
    ) -> Action {
        Box::new(move |wave, memory| run(wave, memory))
    }
    if has_avx2() {
        // SAFETY: this CPU has the features.
        unsafe { with_avx2(run) }
    } else {
        Box::new(run)
    }
}

/// A row with what `word` gives for each lane.
#[inline(always)]
pub fn row(word: impl Fn(usize) -> u32) -> Row {
    let (mut row, mut lane) = ([0; ROW_LANES], 0);
    // Not `for` or `array::from_fn`, which are slow to compile and not always inlined.
    while lane < ROW_LANES {
        row[lane] = word(lane);
        lane += 1;
    }
    row
}

/// All ones or 0.
#[inline(always)]
pub fn spread(flag: bool) -> u32 {
    u32::from(flag).wrapping_neg()
}

/// The lanes for which `holds` does.
#[inline(always)]
pub fn lanes_where(holds: impl Fn(usize) -> bool) -> u32 {
    let quads: [__m128; ROW_LANES / 4] = bytemuck::cast(row(|lane| spread(holds(lane))));
    let mut mask = 0;
    for (index, quad) in quads.into_iter().enumerate() {
        // SAFETY: every x86-64 CPU has SSE.
        mask |= (unsafe { _mm_movemask_ps(quad) } as u32) << (4 * index);
    }
    mask
}

/// The least and the greatest word of some lanes, of which there is at least one.
#[inline(always)]
pub fn extremes(words: &Row, lanes: u32) -> (u32, u32) {
    let (mut least, mut most) = (u32::MAX, 0);
    if lanes == u32::MAX {
        for word in words {
            (least, most) = (least.min(*word), most.max(*word));
        }
    } else {
        for (word, bit) in words.iter().zip(&LANE_BITS) {
            let unused = spread(lanes & bit == 0);
            (least, most) = (least.min(word | unused), most.max(word & !unused));
        }
    }
    (least, most)
}
