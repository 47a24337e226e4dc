//! The host's vector units. The hottest code is compiled twice: for any x86-64 CPU, and for those
//! with AVX2 and FMA.

use std::arch::x86_64::*;

use crate::failure::Step;
use crate::isa::Action;
use crate::memory::Memory;
use crate::wave::{Aligned, ROW_LANES, Row, Wave, lanes_of_row};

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
    fn with_avx2(
        run: impl Fn(&mut Wave, &mut Memory<'_>) -> Step + Send + Sync + 'static,
    ) -> Action {
        // A closure inherits the features.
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
pub fn extremes(words: &Row, lanes: u32) -> (u32, u32) {
    let words = lanes_of_row(lanes).map(|lane| words[lane]);
    words.fold((u32::MAX, 0), |(least, most), word| {
        (least.min(word), most.max(word))
    })
}

/// The same by hand, since the compiler does not always vectorise it.
#[inline]
#[target_feature(enable = "avx2")]
pub fn extremes_with_avx2(words: &Aligned, lanes: u32) -> (u32, u32) {
    let mut octets: [__m256i; 4] = bytemuck::cast(*words);
    if lanes != u32::MAX {
        // The first lane stands in for the inactive ones.
        let mut all = Aligned([words.0[lanes.trailing_zeros() as usize % ROW_LANES]; ROW_LANES]);
        blend(&mut all, words.0, lanes);
        octets = bytemuck::cast(all);
    }
    let [a, b, c, d] = octets;
    let least = _mm256_min_epu32(_mm256_min_epu32(a, b), _mm256_min_epu32(c, d));
    let most = _mm256_max_epu32(_mm256_max_epu32(a, b), _mm256_max_epu32(c, d));
    // The greatest is the least of the inverted words, so each half of one vector finds one.
    let inverted = _mm256_xor_si256(most, _mm256_set1_epi32(-1));
    let mut both = _mm256_min_epu32(
        _mm256_permute2x128_si256::<0x20>(least, inverted),
        _mm256_permute2x128_si256::<0x31>(least, inverted),
    );
    both = _mm256_min_epu32(both, _mm256_shuffle_epi32::<0b01_00_11_10>(both));
    both = _mm256_min_epu32(both, _mm256_shuffle_epi32::<0b10_11_00_01>(both));
    (
        _mm256_extract_epi32::<0>(both) as u32,
        !_mm256_extract_epi32::<4>(both) as u32,
    )
}

/// Whether no lane's top bit is set.
#[inline]
#[target_feature(enable = "avx2")]
pub fn is_clear(row: Row) -> bool {
    let [a, b, c, d]: [__m256; 4] = bytemuck::cast(row);
    _mm256_movemask_ps(_mm256_or_ps(_mm256_or_ps(a, b), _mm256_or_ps(c, d))) == 0
}

/// By hand, since the compiler would use masked stores, which are slow on AMD's CPUs.
#[inline]
#[target_feature(enable = "avx2")]
pub fn blend(to: &mut Aligned, from: Row, active: u32) {
    if active == u32::MAX {
        to.0 = from;
        return;
    }
    let [from, bits]: [[__m256i; 4]; 2] = [bytemuck::cast(from), bytemuck::cast(LANE_BITS)];
    let (to, active): (&mut [__m256i; 4], _) =
        (bytemuck::cast_mut(to), _mm256_set1_epi32(active as i32));
    let blend = |at: usize| {
        let is_active = _mm256_cmpeq_epi32(_mm256_and_si256(active, bits[at]), bits[at]);
        _mm256_blendv_epi8(to[at], from[at], is_active)
    };
    *to = [blend(0), blend(1), blend(2), blend(3)];
}

/// The top bit of each lane.
#[inline]
#[target_feature(enable = "avx2")]
pub fn signs(row: Row) -> u32 {
    let [a, b, c, d]: [__m256i; 4] = bytemuck::cast(row);
    let bytes = _mm256_packs_epi16(_mm256_packs_epi32(a, b), _mm256_packs_epi32(c, d));
    let ordered = _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
    _mm256_movemask_epi8(ordered) as u32
}
