//! Most lanes follow their neighbour in memory, so an access is checked a run of lanes at a time.

use std::iter;
use std::ops::Range;

use crate::memory::Access;
use crate::simd::lanes_where;
use crate::wave::{ROW_LANES, lanes_of_row};

/// Neighbouring lanes that reach consecutive bytes, or all the same.
#[derive(Clone, Debug)]
pub struct Run {
    pub bytes: Range<u64>,
    /// Of the access's row.
    pub lanes: u32,
}

impl Run {
    pub fn of_lane(access: &Access<'_>, lane: usize) -> Self {
        let start = access.address(lane);
        Self {
            bytes: start..start.saturating_add(access.manner.bytes as u64),
            lanes: 1 << lane,
        }
    }

    /// The number in the wave of its first lane.
    #[inline(always)]
    pub fn first_lane(&self, access: &Access<'_>) -> usize {
        access.manner.first_lane + self.lanes.trailing_zeros() as usize
    }

    /// The number in the wave of a lane that reaches an address.
    pub fn lane_at(&self, access: &Access<'_>, address: u64) -> usize {
        let distance = address.saturating_sub(self.bytes.start) as usize;
        self.first_lane(access) + distance / access.manner.bytes
    }

    pub fn split<'a>(&self, access: &'a Access<'a>) -> impl Iterator<Item = Self> + use<'a> {
        lanes_of_row(self.lanes).map(|lane| Self::of_lane(access, lane))
    }
}

#[inline(always)]
pub fn runs<'a>(access: &'a Access<'a>) -> impl Iterator<Item = Run> + 'a {
    let (offsets, bytes, mut left) = (&access.offsets.0, access.manner.bytes, access.lanes);
    // Each has a bit for the lanes that the next one continues.
    let (mut follows, mut repeats) = (0, 0);
    if !left.is_power_of_two() {
        let mut steps = [0; ROW_LANES];
        for (step, (own, next)) in steps.iter_mut().zip(offsets.iter().zip(&offsets[1..])) {
            *step = next.wrapping_sub(*own);
        }
        follows = lanes_where(|lane| steps[lane] == bytes as u32) & left & left >> 1;
        repeats = lanes_where(|lane| steps[lane] == 0) & left & left >> 1;
    }
    iter::from_fn(move || {
        let first = (left != 0).then_some(left.trailing_zeros() % 32)?;
        let following = (follows >> first).trailing_ones();
        let repeating = (repeats >> first).trailing_ones();
        let lanes = u32::MAX >> (31 - following - repeating) << first;
        left &= !lanes;
        let start = access.address(first as usize);
        let end = start.saturating_add(u64::from(following + 1) * bytes as u64);
        Some(Run {
            bytes: start..end,
            lanes,
        })
    })
}
