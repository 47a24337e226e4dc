//! 2D copies, in bytes.

use std::collections::VecDeque;

use super::engine::{Chain, Engines};
use super::place::Place;
use crate::binding::{Agent, Pitched, RectCopy};
use crate::launch::error::Result;

/// The widest pitch that a copy engine's packet can hold, in bytes.
const MAX_PITCH: usize = 1 << 28;
/// How many copies are in flight at once when rows are copied one by one.
const ROWS_IN_FLIGHT: usize = 16;

/// A 2D copy, with the place and pitch of each side.
#[derive(Clone, Copy)]
pub(crate) struct Rows {
    pub(crate) to: (Place, usize),
    pub(crate) from: (Place, usize),
    pub(crate) width: usize,
    pub(crate) height: usize,
    /// The GPU that copies, unless both sides are in host memory.
    pub(crate) gpu: Option<Agent>,
}

impl Rows {
    /// The copy as one transfer, if a copy engine can describe it.
    pub(crate) fn as_one(&self) -> Option<RectCopy> {
        let side = |(place, row_pitch): (Place, usize)| {
            let end = place.device.get() as usize % 4 + self.width;
            let (start, on_host) = (place.device, place.host != 0);
            let suits = row_pitch.is_multiple_of(4) && (end..=MAX_PITCH).contains(&row_pitch);
            suits.then_some(Pitched {
                start,
                row_pitch,
                layer_pitch: 0,
                on_host,
            })
        };
        Some(RectCopy {
            to: side(self.to)?,
            from: side(self.from)?,
            size: [self.width as u32, self.height.try_into().ok()?, 1],
            gpu: self.gpu?,
        })
    }

    /// Copies row by row, and blocks until that is done.
    ///
    /// # Safety
    ///
    /// As for [`Engines::start`], until this returns.
    pub(crate) unsafe fn copy_each(&self, engines: &Engines) -> Result<()> {
        let mut in_flight = VecDeque::new();
        let started = (0..self.height).try_for_each(|row| {
            let [to, from] = [self.to, self.from].map(|(place, pitch)| place.offset(row * pitch));
            if let (Some(to), Some(from)) = (to.host_ptr(), from.host_ptr()) {
                // SAFETY: the caller vouches for both rows.
                unsafe { to.copy_from_nonoverlapping(from, self.width) };
                return Ok(());
            }
            // SAFETY: the caller vouches for both rows, and we wait for each that we start.
            in_flight.push_back(unsafe { engines.start(to, from, self.width, &Chain::default()) }?);
            let oldest = (in_flight.len() == ROWS_IN_FLIGHT).then(|| in_flight.pop_front());
            oldest
                .flatten()
                .map_or(Ok(()), |oldest| engines.wait(&oldest))
        });
        in_flight
            .iter()
            .map(|row| engines.wait(row))
            .fold(started, Result::and)
    }
}
