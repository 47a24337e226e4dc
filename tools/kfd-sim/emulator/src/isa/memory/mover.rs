//! The loops of loads and stores. `rows` starts at the first data register's row.
//!
//! For each to be safe, it must be allowed to read or write its bytes at every lane of the span.

use std::arch::x86_64::{
    __m256i, _mm256_broadcastd_epi32, _mm256_castsi256_si128, _mm256_cvtsi256_si32,
    _mm256_or_si256, _mm256_set1_epi32, _mm256_setr_epi32, _mm256_sub_epi32, _mm256_testz_si256,
    _mm256_xor_si256,
};
use std::ptr;

use bytemuck::{cast, cast_ref};

use crate::isa::types::Type;
use crate::memory::Span;
use crate::wave::{Aligned, Row, join, lanes_of_row, row_of};

/// How the offsets of eight neighbouring lanes go on from the first.
#[derive(PartialEq)]
enum Pattern {
    Consecutive,
    Same,
    Scattered,
}

#[inline]
#[target_feature(enable = "avx2")]
fn pattern(offsets: &__m256i) -> Pattern {
    // SAFETY: it is a reference. The read is volatile, or the compiler would
    // load it in pieces, which then wait for the store that has just made it.
    let all = unsafe { ptr::read_volatile(offsets) };
    let distances = _mm256_sub_epi32(all, _mm256_broadcastd_epi32(_mm256_castsi256_si128(all)));
    let surplus = _mm256_xor_si256(distances, _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28));
    // Offsets that wrap around are not consecutive addresses.
    if _mm256_testz_si256(surplus, surplus) == 1
        && _mm256_cvtsi256_si32(all) as u32 <= u32::MAX - 28
    {
        Pattern::Consecutive
    } else if _mm256_testz_si256(distances, distances) == 1 {
        Pattern::Same
    } else {
        Pattern::Scattered
    }
}

/// The word that every lane has, if they all have the same.
#[inline]
#[target_feature(enable = "avx2")]
pub fn common_word(row: &Aligned) -> Option<u32> {
    let octets: &[__m256i; 4] = cast_ref(row);
    // SAFETY: it is a reference. It is volatile for the same reason as in `pattern`.
    let first = unsafe { ptr::read_volatile(&octets[0]) };
    let wanted = _mm256_broadcastd_epi32(_mm256_castsi256_si128(first));
    let mut others = _mm256_xor_si256(first, wanted);
    for octet in &octets[1..] {
        others = _mm256_or_si256(others, _mm256_xor_si256(*octet, wanted));
    }
    (_mm256_testz_si256(others, others) == 1).then_some(row.0[0])
}

/// Each lane's word. Like a GPU, it is fastest where neighbouring lanes read neighbouring words, or
/// the same one.
///
/// # Safety
///
/// A word may be read at every offset from `host`.
#[inline]
#[target_feature(enable = "avx2")]
pub unsafe fn gather(host: *const u8, offsets: &Aligned) -> Aligned {
    let octets: &[__m256i; 4] = cast_ref(offsets);
    let at = |lane: usize| host.wrapping_add(offsets.0[lane] as usize);
    let mut words = [_mm256_set1_epi32(0); 4];
    for octet in 0..4 {
        // SAFETY: only the lanes' words are read, and eight that are consecutive at once.
        words[octet] = unsafe {
            let word = |lane: usize| at(8 * octet + lane).cast::<i32>().read_unaligned();
            match pattern(&octets[octet]) {
                Pattern::Consecutive => at(8 * octet).cast::<__m256i>().read_unaligned(),
                Pattern::Same => _mm256_set1_epi32(word(0)),
                Pattern::Scattered => _mm256_setr_epi32(
                    word(0),
                    word(1),
                    word(2),
                    word(3),
                    word(4),
                    word(5),
                    word(6),
                    word(7),
                ),
            }
        };
    }
    cast(words)
}

/// # Safety
///
/// A word may be read at each lane.
#[inline]
#[target_feature(enable = "avx2")]
pub unsafe fn load_coalesced(rows: &mut [Aligned], span: Span<'_>) {
    // SAFETY: only active lanes are read.
    unsafe {
        match span.lanes {
            u32::MAX => rows[0] = gather(span.host, span.offsets),
            _ => load_words::<1>(rows, span),
        }
    }
}

/// # Safety
///
/// A word may be written at each lane.
#[inline]
#[target_feature(enable = "avx2")]
pub unsafe fn store_coalesced(rows: &mut [Aligned], mut span: Span<'_>) {
    let offsets: &[__m256i; 4] = cast_ref(span.offsets);
    let octets = rows[0].0.as_chunks::<8>().0.iter().zip(offsets);
    for (index, (from, offsets)) in octets.enumerate() {
        let octet = 0xff << (8 * index);
        if span.lanes & octet == octet && pattern(offsets) == Pattern::Consecutive {
            // SAFETY: these are the words of eight active lanes.
            unsafe { span.at(8 * index).cast::<[u32; 8]>().write_unaligned(*from) };
            span.lanes &= !octet;
        }
    }
    // SAFETY: the span has only lost lanes.
    unsafe { store_words::<1>(rows, span) }
}

/// # Safety
///
/// So many words may be read at each lane.
#[inline(always)]
pub unsafe fn load_words<const WORDS: usize>(rows: &mut [Aligned], span: Span<'_>) {
    let rows = &mut rows[..=row_of(WORDS - 1, 0)];
    for lane in lanes_of_row(span.lanes) {
        if WORDS == 2 {
            // SAFETY: the caller vouches for it. It is read in one piece, since this is also what
            // a 64-bit atomic load compiles to.
            let pair = unsafe { span.at(lane).cast::<u64>().read_unaligned() };
            (rows[0].0[lane], rows[row_of(1, 0)].0[lane]) = (pair as u32, (pair >> 32) as u32);
        } else {
            // SAFETY: the caller vouches for it.
            let words = unsafe { span.at(lane).cast::<[u32; WORDS]>().read_unaligned() };
            (0..WORDS).for_each(|word| rows[row_of(word, 0)].0[lane] = words[word]);
        }
    }
}

/// # Safety
///
/// So many words may be written at each lane.
#[inline(always)]
pub unsafe fn store_words<const WORDS: usize>(rows: &mut [Aligned], span: Span<'_>) {
    let rows = &rows[..=row_of(WORDS - 1, 0)];
    for lane in lanes_of_row(span.lanes) {
        let (host, word) = (span.at(lane), |word| rows[row_of(word, 0)].0[lane]);
        // SAFETY: the caller vouches for it. A pair is written in one piece, since this is also
        // what a 64-bit atomic store compiles to.
        unsafe {
            if WORDS == 2 {
                host.cast::<u64>().write_unaligned(join(word(0), word(1)));
            } else {
                (0..WORDS).for_each(|it| host.cast::<u32>().add(it).write_unaligned(word(it)));
            }
        }
    }
}

/// The 16 bits of a register that a load is for.
#[derive(Clone, Copy)]
pub struct Half {
    pub shift: u32,
    /// If not, the load clears the other half.
    pub keeps_other: bool,
}

impl Half {
    pub fn replaced(self) -> u32 {
        if self.keeps_other {
            0xffff << self.shift
        } else {
            u32::MAX
        }
    }
}

/// # Safety
///
/// A value of the type, which has 8 or 16 bits, may be read at each lane.
#[inline(always)]
pub unsafe fn load_part(to: &mut Row, span: Span<'_>, of: Type, half: Option<Half>) {
    let (mask, shift) = half.map_or((u32::MAX, 0), |it| (0xffff << it.shift, it.shift));
    let kept = half.map_or(0, |it| !it.replaced());
    let sign = u32::from(of.is_signed()) << (of.bits - 1);
    for lane in lanes_of_row(span.lanes) {
        // SAFETY: the caller vouches for it.
        let value: u32 = unsafe {
            match of.bits {
                8 => span.at(lane).read().into(),
                _ => span.at(lane).cast::<u16>().read_unaligned().into(),
            }
        };
        to[lane] = to[lane] & kept | (value ^ sign).wrapping_sub(sign) << shift & mask;
    }
}

/// # Safety
///
/// A value of the type, which has 8 or 16 bits, may be written at each lane.
#[inline(always)]
pub unsafe fn store_part(from: &Row, span: Span<'_>, of: Type, shift: u32) {
    for lane in lanes_of_row(span.lanes) {
        let (host, value) = (span.at(lane), from[lane] >> shift);
        // SAFETY: the caller vouches for it.
        unsafe {
            match of.bits {
                8 => host.write(value as u8),
                _ => host.cast::<u16>().write_unaligned(value as u16),
            }
        }
    }
}
