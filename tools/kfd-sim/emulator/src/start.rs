//! How a work-group starts: what the kernel descriptor reserves, and what the registers hold.

use amdgpu_code_object::{KernelDescriptor, TargetId};
use bytemuck::cast_slice_mut;

use crate::checker::Check;
use crate::device::{Device, Launch};
use crate::failure::Step;
use crate::isa::SCRATCH_BUFFER;
use crate::memory::{LDS_PADDING_BYTES, Local, Memory};
use crate::mode::Mode;
use crate::runner::Runner;
use crate::target::Target;
use crate::trace::Trace;
use crate::wave::{A0, Aligned, EXEC, LANE_ID, ONE, Registers, SCC, TTMP, V0, VCC, Wave, join};

/// A kernel with preloaded arguments starts with this much code that loads them, for old firmware.
const PRELOAD_HEADER_BYTES: u64 = 256;

#[derive(Debug)]
pub struct Kernel {
    pub launch: Launch,
    pub target: Target,
    descriptor: KernelDescriptor,
    /// The descriptor's, which each wave needs.
    resources2: u32,
    /// What all its waves start with.
    template: Wave,
    /// The first SGPR after the pointers that the descriptor asks for.
    preloaded_sgpr: usize,
}

/// A work-group's place in the grid.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// Its number in the launch.
    pub index: u64,
    pub id: [u32; 3],
    /// Less than the packet's at the far edges of the grid.
    pub size: [u32; 3],
}

impl Shape {
    pub fn item_id(self, item: usize) -> [u32; 3] {
        unflatten(item as u64, self.size)
    }

    fn items(self) -> usize {
        self.size.iter().product::<u32>() as usize
    }
}

impl Kernel {
    pub fn new(launch: Launch) -> Self {
        let descriptor = KernelDescriptor::from_bytes(launch.descriptor);
        let target = Target {
            version: launch.target_version,
            lanes: descriptor.wavefront_size() as usize,
        };
        let id: TargetId =
            (target.processor().parse()).expect("the driver plays only gfx processors");
        let given = descriptor.registers(&id);
        let reserved = Registers {
            sgprs: given.sgprs.map_or(VCC.into(), |count| count as usize),
            vgprs: (given.vgprs as usize).min(A0 - V0),
            agprs: given.agprs as usize,
        };
        let mut template = blank_wave(&descriptor, target, reserved);
        template.pc = (launch.packet.kernel_object).wrapping_add_signed(descriptor.entry_offset());
        template.mode.is_checked = launch.is_tracked || !launch.checks.is_empty();
        template.mode.is_traced = Trace::is_wanted(&launch.name);
        Self {
            preloaded_sgpr: set_user_sgprs(&mut template, &launch, &descriptor),
            resources2: descriptor.compute_pgm_rsrc2(),
            launch,
            target,
            descriptor,
            template,
        }
    }

    /// Reads the arguments that waves start with in SGPRs. Call it once, before any starts.
    pub fn preload(&mut self, memory: &Memory<'_>) -> Step {
        let bytes = self.descriptor.as_bytes();
        let field = u16::from_le_bytes([bytes[58], bytes[59]]);
        let (count, offset) = (usize::from(field & 0x7f), u64::from(field >> 7));
        if count > 0 {
            let address = self.launch.packet.kernarg_address.wrapping_add(4 * offset);
            let registers = &mut self.template.sgprs[self.preloaded_sgpr..VCC.into()];
            let count = count.min(registers.len());
            memory.fetch(address, cast_slice_mut(&mut registers[..count]))?;
            self.template.pc += PRELOAD_HEADER_BYTES;
        }
        Ok(())
    }

    pub fn entry(&self) -> u64 {
        self.template.pc
    }

    pub fn is_checked(&self) -> bool {
        self.template.mode.is_checked
    }

    /// How many SGPRs and VGPRs, from the first, a wave starts with something in.
    pub fn initial_registers(&self) -> Registers {
        let resources2 = self.resources2;
        let system =
            (resources2 >> 7 & 15).count_ones() + u32::from(!self.target.has_architected_scratch());
        Registers {
            sgprs: ((resources2 >> 1 & 31) + system) as usize,
            vgprs: if self.target.packs_item_ids() {
                1
            } else {
                self.axes()
            },
            agprs: 0,
        }
    }

    /// How many of a work-item's IDs it gets.
    fn axes(&self) -> usize {
        (self.resources2 >> 11 & 3).min(2) as usize + 1
    }

    /// The checker and the trace see groups only in their turn.
    pub fn threads(&self) -> usize {
        if self.is_checked() || self.template.mode.is_traced {
            1
        } else {
            self.launch.threads as usize
        }
    }

    pub fn memory<'a>(&self, device: &'a dyn Device) -> Memory<'a> {
        Memory::new(device, self.launch.queue_address)
    }

    pub fn runner<'a>(&self, device: &'a dyn Device) -> Runner<'a> {
        Runner::new(self.target, self.memory(device))
    }

    fn group_counts(&self) -> [u32; 3] {
        let packet = &self.launch.packet;
        [0, 1, 2].map(|axis| packet.grid_size[axis].div_ceil(packet.workgroup_size[axis].into()))
    }

    pub fn group_count(&self) -> u64 {
        let counts = self.group_counts().map(u64::from);
        counts.into_iter().fold(1, u64::saturating_mul)
    }

    /// The work-group at an index, counting along x first.
    pub fn shape(&self, index: u64) -> Shape {
        let grid = self.launch.packet.grid_size;
        let full = self.launch.packet.workgroup_size.map(u32::from);
        let id = unflatten(index, self.group_counts());
        let size = [0, 1, 2].map(|axis| full[axis].min(grid[axis] - id[axis] * full[axis]));
        Shape { index, id, size }
    }

    pub fn wave_count(&self, shape: Shape) -> usize {
        shape.items().div_ceil(self.target.lanes)
    }

    /// LDS and scratch are reserved in whole words.
    pub fn local(&self, shape: Shape) -> Local {
        let packet = &self.launch.packet;
        let sizes = [packet.group_segment_size, packet.private_segment_size];
        let [lds_bytes, scratch_bytes] = sizes.map(|it| (it as usize).next_multiple_of(4));
        let lanes = self.wave_count(shape) * self.target.lanes;
        Local {
            lds: garbage()
                .take((lds_bytes + LDS_PADDING_BYTES) / 4)
                .collect(),
            lds_bytes: if self.launch.checks.has(Check::Bounds) {
                sizes[0] as usize
            } else {
                lds_bytes
            },
            scratch: garbage().take(lanes * scratch_bytes / 4).collect(),
            scratch_bytes,
            trace: (self.template.mode.is_traced).then(|| Box::new(Trace::new(shape.id))),
        }
    }

    pub fn wave(&self, shape: Shape, index: usize) -> Wave {
        let (mut wave, lanes) = (self.template.clone(), self.target.lanes);
        wave.index = index;
        self.set_system_sgprs(&mut wave, shape, index);
        let items = lanes.min(shape.items() - index * lanes);
        wave.set_pair(EXEC, u64::MAX >> (64 - items));

        let axes = self.axes();
        let (mut lane, packed_bits) = (0, u32::MAX >> (32 - 10 * axes));
        while lane < items {
            // A run of lanes along x.
            let [x, y, z] = shape.item_id(index * lanes + lane);
            let run = lane..items.min(lane + (shape.size[0] - x) as usize);
            let mut first = (z << 20 | y << 10 | x) & packed_bits;
            if !self.target.packs_item_ids() {
                first = x;
                for (register, id) in (V0 + 1..V0 + axes).zip([y, z]) {
                    wave.vgpr_mut(register)[run.clone()].fill(id);
                }
            }
            lane = run.end;
            for (step, word) in wave.vgpr_mut(V0)[run].iter_mut().enumerate() {
                *word = first + step as u32;
            }
        }
        wave
    }

    fn set_system_sgprs(&self, wave: &mut Wave, shape: Shape, index: usize) {
        let [x, y, z] = shape.id;
        let (waves, index) = (self.wave_count(shape) as u32, index as u32);
        let group_info = u32::from(index == 0) << 31 | index << 20 | index << 6 | waves;
        let resources2 = self.resources2;
        let offset_bit = u32::from(!self.target.has_architected_scratch());
        let system = [1 << 7, 1 << 8, 1 << 9, 1 << 10, offset_bit].into_iter();
        let system = system.zip([x, y, z, group_info, 0]);
        let system = system.filter(|(bit, _)| resources2 & bit != 0);
        for (register, (_, value)) in (resources2 as u8 >> 1 & 31..).zip(system) {
            wave.set_sgpr(register, value);
        }
        if self.target.generation() >= 12 {
            // The IDs in y and z have 16 bits each.
            wave.set_sgpr(TTMP + 7, z << 16 | y & 0xffff);
            wave.set_pair(TTMP + 8, join(index << 25, x));
        }
    }
}

fn blank_wave(descriptor: &KernelDescriptor, target: Target, reserved: Registers) -> Wave {
    let resources1 = descriptor.compute_pgm_rsrc1();
    let (dx10_clamp, ieee) = match target.generation() {
        ..12 => (resources1 >> 21 & 1, resources1 >> 23 & 1),
        _ => (1, 0),
    };
    let saturates = resources1 >> 26 & 1;
    let registers = match reserved.agprs {
        0 => V0 + reserved.vgprs,
        agprs => A0 + agprs,
    };
    let mut wave = Wave {
        pc: 0,
        lanes: target.lanes,
        index: 0,
        sgprs: [0; 256],
        rows: vec![Aligned([0; 32]); 2 * registers],
        reserved,
        mode: Mode {
            register: resources1 >> 12 & 0xff | dx10_clamp << 8 | ieee << 9 | saturates << 23,
            ..Mode::default()
        },
        awaited_opening: None,
    };
    for words in [
        &mut wave.sgprs[..SCC.into()],
        cast_slice_mut(&mut wave.rows),
    ] {
        (words.iter_mut().zip(garbage())).for_each(|(word, value)| *word = value);
    }
    wave.set_sgpr(ONE, 1);
    *wave.vgpr_mut(LANE_ID) = std::array::from_fn(|lane| lane as u32);
    wave
}

/// Returns how many there are.
fn set_user_sgprs(wave: &mut Wave, launch: &Launch, descriptor: &KernelDescriptor) -> usize {
    let pair = |value: u64| [value as u32, (value >> 32) as u32];
    // Scratch is the wave's own, so its base and the wave's offset in it are both 0.
    let user: [&[u32]; 7] = [
        &SCRATCH_BUFFER,
        &pair(launch.packet_address),
        &pair(launch.queue_address),
        &pair(launch.packet.kernarg_address),
        &pair(launch.dispatch_id),
        &pair(0),
        &[launch.packet.private_segment_size],
    ];
    let properties = descriptor.kernel_code_properties();
    let user = (0..)
        .zip(user)
        .filter(|(bit, _)| properties >> bit & 1 != 0);
    let words: Vec<u32> = user.flat_map(|(_, words)| words).copied().collect();
    wave.sgprs[..words.len()].copy_from_slice(&words);
    words.len()
}

fn unflatten(index: u64, sizes: [u32; 3]) -> [u32; 3] {
    let (x, y, z) = (
        u64::from(sizes[0]),
        u64::from(sizes[1]),
        u64::from(sizes[2]),
    );
    [
        (index % x) as u32,
        (index / x % y) as u32,
        (index / x / y % z) as u32,
    ]
}

/// The same in every run, so that a kernel which reads it fails in every run. As an integer, a
/// float or an address, each word is far from zero.
fn garbage() -> impl Iterator<Item = u32> {
    (1..usize::MAX).map(|index| (index as u32).wrapping_mul(0x9e37_79b9) | 0x6000_4001)
}
