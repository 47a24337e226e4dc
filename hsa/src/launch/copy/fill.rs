//! Repeating an element over a range, without sending the whole range to the GPU.

use super::engine::Chain;
use super::place::Place;
use super::staging::Staging;
use crate::binding::{PointerInfo, PointerKind, Runtime};
use crate::launch::error::Result;

/// How much of a wide pattern is uploaded, before the GPU doubles it.
const TILE: usize = 16 << 10;

pub(crate) struct Fill {
    pub(crate) place: Place,
    /// A whole number of elements, and at least one.
    pub(crate) bytes: usize,
    pub(crate) element: Vec<u8>,
}

impl Fill {
    /// Blocks until the range is filled, and for ever if the GPU faults meanwhile.
    ///
    /// # Safety
    ///
    /// The place has the bytes, and nothing else touches them.
    pub(crate) unsafe fn run(&self, staging: &Staging) -> Result<()> {
        let Self { place, bytes, .. } = *self;
        // SAFETY: the caller vouches for the range, and each part lies within it.
        let upload = |start: usize, end: usize| unsafe {
            staging.upload(place.offset(start), &self.pattern(start, end))
        };
        if let (Some(host), &[byte]) = (place.host_ptr(), &self.element[..]) {
            // SAFETY: the caller vouches for the range.
            unsafe { host.write_bytes(byte, bytes) };
            return Ok(());
        }
        if let Some(word) = self.as_word()
            && place.host == 0
            && is_allocated(place, bytes)?
        {
            let head = (place.device.get().wrapping_neg() as usize % 4).min(bytes);
            let words = (bytes - head) / 4;
            if words > 0 {
                // SAFETY: this part is aligned, and lies within the range.
                unsafe {
                    Runtime::fill(
                        place.device.offset(head),
                        word.rotate_right(8 * head as u32),
                        words,
                    )
                }?;
                staging.engines.hub.note_outside_write();
            }
            return upload(0, head).and_then(|()| upload(head + 4 * words, bytes));
        }
        let mut done = TILE.next_multiple_of(self.element.len()).min(bytes);
        upload(0, done)?;
        while done < bytes {
            let (to, more) = (place.offset(done), done.min(bytes - done));
            // SAFETY: both parts lie within the range, apart from each other, and we wait.
            unsafe {
                match to.host_ptr().zip(place.host_ptr()) {
                    Some((to, from)) => to.copy_from_nonoverlapping(from, more),
                    None => staging.engines.wait(&staging.engines.start(
                        to,
                        place,
                        more,
                        &Chain::default(),
                    )?)?,
                }
            }
            done += more;
        }
        Ok(())
    }

    fn byte(&self, index: usize) -> u8 {
        self.element[index % self.element.len()]
    }

    fn pattern(&self, start: usize, end: usize) -> Vec<u8> {
        (start..end).map(|index| self.byte(index)).collect()
    }

    /// The 32-bit word that repeats to the same bytes as the element does, if there is one.
    fn as_word(&self) -> Option<u32> {
        let repeats = (0..self.element.len()).all(|index| self.byte(index) == self.byte(index + 4));
        repeats.then(|| u32::from_le_bytes(std::array::from_fn(|index| self.byte(index))))
    }
}

/// ROCr cannot fill virtual memory, and would fill an import from its exporter's GPU.
fn is_allocated(place: Place, bytes: usize) -> Result<bool> {
    // ROCr goes on describing an imported dma-buf that has been unmapped.
    let is_ours = |it: PointerInfo| {
        let end = it.device_base.offset(it.size);
        it.owner == Some(place.owner) && place.device.offset(bytes).get() <= end.get()
    };
    let info = PointerInfo::of(place.device)?;
    Ok(info
        .filter(|it| it.kind == PointerKind::Allocated)
        .is_some_and(is_ours))
}
