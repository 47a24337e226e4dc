//! Image instructions, on images that lie in rows and have one mipmap level.

mod format;
mod resource;
mod sampler;

use std::array;

use super::minifloat::HALF;
use super::syntax::Syntax;
use super::{Meaning, Rule, Use, action};
use crate::failure::{Step, Stop};
use crate::memory::{Manner, Memory, Verb};
use crate::wave::{V0, Wave, lanes_of};
use resource::Resource;
use sampler::Sampler;

/// Red, green, blue and alpha as a kernel has them: the bits of floats, or integers.
type Colour = [u32; 4];

pub fn decode(syntax: &Syntax<'_>) -> Option<Meaning> {
    let (data, rest) = syntax.operands.split_first()?;
    let (addresses, descriptors) = rest.split_at(rest.iter().position(|it| it.vgpr().is_none())?);
    let (is_store, resource, sampler) = match (syntax.mnemonic, descriptors) {
        ("image_load", [resource]) => (false, resource, None),
        ("image_store", [resource]) => (true, resource, None),
        ("image_sample" | "image_sample_lz", [resource, sampler]) => {
            (false, resource, Some(sampler.sgpr()?))
        }
        _ => return None,
    };
    let steering: Vec<Use> = rest.iter().map(|it| it.used()).collect();
    let used = data.used();
    let manner = syntax.manner(if is_store { Verb::Store } else { Verb::Load }, 0);
    let (data, resource, generation) = (data.vgpr()?, resource.sgpr()?, syntax.target.generation());
    // The last register named is the first of as many as the image has axes.
    let mut registers: Vec<_> = addresses.iter().filter_map(|it| it.vgpr()).collect();
    let last = *registers.last()?;
    registers.extend([last + 1, last + 2]);
    let mask = syntax.number("dmask")?;
    let channels: Vec<_> = (0..4).filter(|channel| mask >> channel & 1 == 1).collect();
    let (in_pixels, is_half) = (syntax.has("unorm"), syntax.has("d16"));
    // The descriptor says the same.
    let _ = (syntax.has("dim"), syntax.has("da"));

    let meaning = action(move |wave, memory| {
        let image = Resource::read(descriptor(wave, resource), generation)?;
        let sampler = sampler.map(|first| Sampler::read(descriptor(wave, first), in_pixels));
        let sampler = sampler.transpose()?;
        let registers = &registers[..image.coordinates()];
        if registers
            .iter()
            .any(|&register| register >= V0 + wave.reserved.vgprs)
        {
            return Err(Stop::illegal(
                "the image has more axes than the kernel has VGPRs for",
            ));
        }
        let data = Data {
            first: data,
            channels: &channels,
            is_half,
        };
        let active = wave.exec();
        let mut run = |lane: usize| -> Step {
            let at =
                array::from_fn(|axis| registers.get(axis).map_or(0, |&it| wave.vgpr(it)[lane]));
            let (first_lane, at) = (lane, image.spread(at));
            let manner = Manner {
                first_lane,
                ..manner
            };
            let memory = &mut Pixels { memory, manner };
            let colour = match &sampler {
                None if is_store => return image.store(memory, at, data.get(wave, lane)),
                None => image.load(memory, Some(at))?,
                Some(sampler) => sampler.sample(&image, memory, at.map(f32::from_bits))?,
            };
            data.set(wave, lane, colour);
            Ok(())
        };
        lanes_of(active).try_for_each(|lane| run(lane).map_err(|stop| stop.in_lane(lane)))
    });
    let meaning = meaning.steered_by(&steering);
    Some(if is_store {
        meaning.flow(Rule::Stores, &[used], &[])
    } else {
        meaning.flow(Rule::Loads, &[], &[used])
    })
}

/// One lane's way to an image's memory.
struct Pixels<'a, 'b> {
    memory: &'a mut Memory<'b>,
    manner: Manner,
}

impl Pixels<'_, '_> {
    /// Loads or stores, as the instruction does.
    fn copy(&mut self, address: u64, pixel: &mut [u8]) -> Step {
        self.memory.copy(self.manner, address, pixel)
    }
}

/// The registers that hold a colour's chosen channels: one each, or two halves to a register.
struct Data<'a> {
    first: usize,
    channels: &'a [usize],
    is_half: bool,
}

impl Data<'_> {
    fn get(&self, wave: &Wave, lane: usize) -> Colour {
        let mut colour = [0; 4];
        for (index, &channel) in self.channels.iter().enumerate() {
            colour[channel] = if self.is_half {
                HALF.widen(wave.vgpr(self.first + index / 2)[lane] >> (index % 2 * 16))
                    .to_bits()
            } else {
                wave.vgpr(self.first + index)[lane]
            };
        }
        colour
    }

    fn set(&self, wave: &mut Wave, lane: usize, colour: Colour) {
        let narrow = |&channel: &usize| HALF.nearest(f32::from_bits(colour[channel]).into());
        for (index, channels) in self
            .channels
            .chunks(1 + usize::from(self.is_half))
            .enumerate()
        {
            wave.vgpr_mut(self.first + index)[lane] = if self.is_half {
                channels
                    .iter()
                    .rfold(0, |word, channel| word << 16 | narrow(channel))
            } else {
                colour[channels[0]]
            };
        }
    }
}

/// The bits of a descriptor in SGPRs, by their offset and count.
fn descriptor(wave: &Wave, first: u8) -> impl Fn(usize, usize) -> u64 {
    move |offset, count| {
        wave.pair(first + (offset / 32) as u8) >> (offset % 32) & ((1 << count) - 1)
    }
}

fn unsupported(what: &str) -> Stop {
    Stop::illegal(format!("the emulator does not implement {what}"))
}
