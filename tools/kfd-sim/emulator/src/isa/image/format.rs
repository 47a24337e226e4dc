//! How a pixel's components are stored.

use crate::isa::minifloat::HALF;

#[derive(Clone, Copy)]
pub struct Format {
    pub components: usize,
    /// Of each component.
    pub bytes: usize,
    number: Number,
}

#[derive(Clone, Copy, PartialEq)]
enum Number {
    Unorm,
    Snorm,
    Unsigned,
    Signed,
    Float,
    Srgb,
}

/// Each layout's components and their bytes, then its code on gfx9, and its first on gfx10 and gfx11.
const LAYOUTS: [(usize, usize, [u64; 3]); 9] = [
    (1, 1, [1, 1, 1]),
    (1, 2, [2, 7, 7]),
    (2, 1, [3, 14, 14]),
    (1, 4, [4, 20, 20]),
    (2, 2, [5, 23, 23]),
    (4, 1, [10, 56, 42]),
    (2, 4, [11, 62, 48]),
    (4, 2, [12, 65, 51]),
    (4, 4, [14, 75, 61]),
];

impl Format {
    /// gfx9 has a field for the layout and one for the kind of number. Later GPUs count through the
    /// kinds of each layout in the same order, and leave out those that it cannot have.
    pub fn decode(field: u64, generation: u32) -> Option<Self> {
        use Number::*;
        let kinds = [
            Some(Unorm),
            Some(Snorm),
            None,
            None,
            Some(Unsigned),
            Some(Signed),
            Some(Float),
        ];
        LAYOUTS.into_iter().find_map(|(components, bytes, codes)| {
            let code = *codes.get(generation.checked_sub(9)? as usize)?;
            let number = match (generation, field) {
                (9, _) if field & 63 != code => None,
                (9, _) => match field >> 6 & 15 {
                    kind @ 0..=5 => kinds[kind as usize],
                    7 => Some(Float),
                    9 => Some(Srgb),
                    _ => None,
                },
                (10, 130) | (11, 66) => ((components, bytes) == (4, 1)).then_some(Srgb),
                _ => {
                    let possible =
                        &kinds[if bytes == 4 { 4 } else { 0 }..if bytes == 1 { 6 } else { 7 }];
                    *possible.get(field.checked_sub(code)? as usize)?
                }
            }?;
            Some(Self {
                components,
                bytes,
                number,
            })
        })
    }

    pub fn is_integer(self) -> bool {
        matches!(self.number, Number::Unsigned | Number::Signed)
    }

    /// What a kernel reads for the stored bits of a component.
    pub fn widen(self, component: usize, stored: u32) -> u32 {
        let unused = 32 - 8 * self.bytes;
        let signed = (stored << unused) as i32 >> unused;
        let fraction = stored as f32 / self.most() as f32;
        match self.number {
            Number::Signed => signed as u32,
            Number::Float if self.bytes == 2 => HALF.widen(stored).to_bits(),
            Number::Unsigned | Number::Float => stored,
            Number::Snorm => (signed as f32 / (self.most() / 2) as f32)
                .max(-1.0)
                .to_bits(),
            Number::Srgb if component < 3 && fraction <= 0.04045 => (fraction / 12.92).to_bits(),
            Number::Srgb if component < 3 => ((fraction + 0.055) / 1.055).powf(2.4).to_bits(),
            Number::Unorm | Number::Srgb => fraction.to_bits(),
        }
    }

    /// What is stored when a kernel writes `value`, which saturates. sRGB cannot be written.
    pub fn narrow(self, value: u32) -> Option<u32> {
        let (float, most_signed) = (f32::from_bits(value), (self.most() / 2) as i32);
        let scale = |least: f32, most: u32| {
            (float.clamp(least, 1.0) * most as f32).round_ties_even() as i32 as u32
        };
        Some(match self.number {
            Number::Unorm => scale(0.0, self.most()),
            Number::Snorm => scale(-1.0, self.most() / 2),
            Number::Unsigned => value.min(self.most()),
            Number::Signed => (value as i32).clamp(!most_signed, most_signed) as u32,
            Number::Float if self.bytes == 2 => HALF.nearest(float.into()),
            Number::Float => value,
            Number::Srgb => return None,
        })
    }

    fn most(self) -> u32 {
        u32::MAX >> (32 - 8 * self.bytes)
    }
}
