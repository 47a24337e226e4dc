//! A sampler's descriptor, and reading between and beyond an image's pixels.

use std::array;

use super::resource::Resource;
use super::{Colour, Pixels, unsupported};
use crate::failure::Step;

/// Texture units round a position to this fraction of a pixel.
const SUBPIXELS: i64 = 256;

const WRAP: u64 = 0;
const MIRROR: u64 = 1;
const CLAMP_TO_EDGE: u64 = 2;
const CLAMP_TO_BORDER: u64 = 6;

pub struct Sampler {
    /// What lies beyond each axis.
    modes: [u64; 3],
    in_pixels: bool,
    is_linear: bool,
}

impl Sampler {
    pub fn read(bits: impl Fn(usize, usize) -> u64, in_pixels: bool) -> Step<Self> {
        let (modes, filter, border) = (
            [0, 3, 6].map(|offset| bits(offset, 3)),
            bits(84, 2),
            bits(126, 2),
        );
        let is_known = |mode| [WRAP, MIRROR, CLAMP_TO_EDGE, CLAMP_TO_BORDER].contains(mode);
        // ROCm 6.1's constant samplers name a border colour even where no mode reaches it.
        let has_coloured_border = border != 0 && modes.contains(&CLAMP_TO_BORDER);
        if !modes.iter().all(is_known) || filter > 1 || has_coloured_border {
            return Err(unsupported("this sampler's mode, filter or border"));
        }
        Ok(Self {
            modes,
            in_pixels: in_pixels || bits(15, 1) == 1,
            is_linear: filter == 1,
        })
    }

    pub fn sample(
        &self,
        image: &Resource,
        memory: &mut Pixels<'_, '_>,
        at: [f32; 3],
    ) -> Step<Colour> {
        // For each axis, the two pixels around the position, and the second one's weight.
        let around: [_; 3] = array::from_fn(|axis| {
            let size = i64::from(image.size[axis]);
            if axis >= image.axes {
                let layer = (at[axis].round_ties_even() as i64).clamp(0, size - 1);
                return ([Some(layer as u32); 2], 0.0);
            }
            let scale = SUBPIXELS * if self.in_pixels { 1 } else { size };
            let position = (f64::from(at[axis]) * scale as f64).round_ties_even() as i64;
            let position = position.saturating_sub(i64::from(self.is_linear) * SUBPIXELS / 2);
            let pixels = [0, 1]
                .map(|next| self.bring_inside(axis, position.div_euclid(SUBPIXELS) + next, size));
            (
                pixels,
                position.rem_euclid(SUBPIXELS) as f32 / SUBPIXELS as f32,
            )
        });
        let mut load = |corner: usize| {
            let [x, y, z] = array::from_fn(|axis| around[axis].0[corner >> axis & 1]);
            image.load(memory, x.zip(y).zip(z).map(|((x, y), z)| [x, y, z]))
        };
        if !self.is_linear || image.format.is_integer() {
            return load(0);
        }
        let mut sum = [0.0; 4];
        for corner in 0..1 << image.axes {
            let share = |axis: usize| {
                if corner >> axis & 1 == 1 {
                    around[axis].1
                } else {
                    1.0 - around[axis].1
                }
            };
            let weight: f32 = (0..3).map(share).product();
            if weight > 0.0 {
                let colour = load(corner)?;
                sum = array::from_fn(|channel| {
                    sum[channel] + weight * f32::from_bits(colour[channel])
                });
            }
        }
        Ok(sum.map(f32::to_bits))
    }

    /// `None` is the border.
    fn bring_inside(&self, axis: usize, pixel: i64, size: i64) -> Option<u32> {
        let mirrored = pixel.rem_euclid(2 * size);
        let inside = match self.modes[axis] {
            WRAP => pixel.rem_euclid(size),
            MIRROR => mirrored.min(2 * size - 1 - mirrored),
            CLAMP_TO_EDGE => pixel.clamp(0, size - 1),
            _ => pixel,
        };
        (0..size).contains(&inside).then_some(inside as u32)
    }
}
