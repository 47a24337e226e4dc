//! An image's descriptor, and reading and writing its pixels.

use std::array;

use super::format::Format;
use super::{Colour, Pixels, unsupported};
use crate::failure::Step;

/// A selector picks 0, 1, or from this on a stored component.
const FIRST_COMPONENT: usize = 4;

pub struct Resource {
    base: u64,
    pub format: Format,
    /// For each of a colour's channels.
    selectors: [usize; 4],
    /// The width, the height, and the depth or number of layers.
    pub size: [u32; 3],
    /// In pixels.
    pitch: u64,
    /// The axes that a sampler scales, wraps and filters.
    pub axes: usize,
    is_array: bool,
}

impl Resource {
    pub fn read(bits: impl Fn(usize, usize) -> u64, generation: u32) -> Step<Self> {
        let (axes, is_array) = match bits(124, 4) {
            8 => (1, false),
            9 => (2, false),
            10 => (3, false),
            12 => (1, true),
            13 => (2, true),
            _ => return Err(unsupported("this type of image, or it is no image")),
        };
        if bits(116, 5) != 0 || bits(108, 8) != 0 {
            return Err(unsupported("tiled images or mipmaps"));
        }
        let format_bits = match generation {
            9 => 10,
            10 => 9,
            _ => 8,
        };
        let format = Format::decode(bits(52, format_bits), generation);
        let format = format.ok_or_else(|| unsupported("this image format"))?;
        let width = 1 + bits(if generation == 9 { 64 } else { 62 }, 14);
        let has_depth = is_array || axes == 3;
        // From gfx10 on, the depth and the pitch share a field.
        let pitch = match generation {
            9 => 1 + bits(141, 16),
            _ if has_depth => {
                width.next_multiple_of(256 / (format.components * format.bytes) as u64)
            }
            _ => 1 + bits(128, 14),
        };
        let height = if axes > 1 { 1 + bits(78, 14) } else { 1 };
        let depth = if has_depth { 1 + bits(128, 13) } else { 1 };
        Ok(Self {
            base: bits(0, 40) << 8,
            format,
            selectors: array::from_fn(|channel| bits(96 + 3 * channel, 3) as usize),
            size: [width, height, depth].map(|axis| axis as u32),
            pitch,
            axes,
            is_array,
        })
    }

    pub fn coordinates(&self) -> usize {
        self.axes + usize::from(self.is_array)
    }

    /// Moves the layer of a one-dimensional array to the third place, where the others have it.
    pub fn spread(&self, [x, y, z]: [u32; 3]) -> [u32; 3] {
        if self.axes == 1 { [x, 0, y] } else { [x, y, z] }
    }

    fn address(&self, at: [u32; 3]) -> Option<u64> {
        let ([x, y, z], height) = (at.map(u64::from), u64::from(self.size[1]));
        let pixel_bytes = (self.format.components * self.format.bytes) as u64;
        let is_inside = (0..3).all(|axis| at[axis] < self.size[axis]);
        is_inside.then(|| self.base + ((z * height + y) * self.pitch + x) * pixel_bytes)
    }

    /// Outside the image, and at `None`, the components are zero.
    pub fn load(&self, memory: &mut Pixels<'_, '_>, at: Option<[u32; 3]>) -> Step<Colour> {
        let Format {
            components, bytes, ..
        } = self.format;
        let mut pixel = [0; 16];
        if let Some(address) = at.and_then(|at| self.address(at)) {
            memory.copy(address, &mut pixel[..components * bytes])?;
        }
        Ok(self
            .selectors
            .map(|selector| match selector.checked_sub(FIRST_COMPONENT) {
                Some(component) => {
                    let stored = pixel[component * bytes..][..bytes].iter();
                    self.format.widen(
                        component,
                        stored.rfold(0, |word, &byte| word << 8 | u32::from(byte)),
                    )
                }
                None if self.format.is_integer() => selector as u32,
                None => (selector as f32).to_bits(),
            }))
    }

    /// Outside the image nothing is written.
    pub fn store(&self, memory: &mut Pixels<'_, '_>, at: [u32; 3], colour: Colour) -> Step {
        let Format {
            components, bytes, ..
        } = self.format;
        let mut pixel = [0; 16];
        for (component, place) in pixel.chunks_mut(bytes).take(components).enumerate() {
            let channel = self
                .selectors
                .iter()
                .position(|&it| it == FIRST_COMPONENT + component);
            let stored = self
                .format
                .narrow(channel.map_or(0, |channel| colour[channel]));
            let stored = stored.ok_or_else(|| unsupported("writing this image format"))?;
            place.copy_from_slice(&stored.to_le_bytes()[..bytes]);
        }
        self.address(at).map_or(Ok(()), |address| {
            memory.copy(address, &mut pixel[..components * bytes])
        })
    }
}
