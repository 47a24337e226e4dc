//! How a work-group starts: what the kernel descriptor reserves, and what the registers hold.

use amdgpu_code_object::{KernelDescriptor, TargetId};
use bytemuck::cast_slice_mut;
use kfd_sim_control::executor::Launch;

use crate::isa::SCRATCH_BUFFER;
use crate::memory::LDS_PADDING_BYTES;
use crate::target::Target;
use crate::wave::{AGPR, EXEC, Registers, SCC, TTMP, VCC, Wave, join};

#[derive(Debug)]
pub struct Kernel {
    pub launch: Launch,
    pub target: Target,
    descriptor: KernelDescriptor,
    reserved: Registers,
}

/// A work-group's place in the grid.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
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
            vgprs: (given.vgprs as usize).min(AGPR),
            agprs: given.agprs as usize,
        };
        Self {
            launch,
            target,
            descriptor,
            reserved,
        }
    }

    /// The work-group at an index, counting along x first, if the grid has so many.
    pub fn shape(&self, index: u64) -> Option<Shape> {
        let grid = self.launch.packet.grid_size;
        let full = self.launch.packet.workgroup_size.map(u32::from);
        let counts = [0, 1, 2].map(|axis| grid[axis].div_ceil(full[axis]));
        let id = unflatten(index, counts);
        let size = [0, 1, 2].map(|axis| full[axis].min(grid[axis] - id[axis] * full[axis]));
        (u128::from(index) < counts.map(u128::from).iter().product()).then_some(Shape { id, size })
    }

    pub fn wave_count(&self, shape: Shape) -> usize {
        shape.items().div_ceil(self.target.lanes)
    }

    /// In whole words, as scratch is.
    pub fn lds_bytes(&self) -> usize {
        (self.launch.packet.group_segment_size as usize).next_multiple_of(4)
    }

    pub fn lds(&self) -> Vec<u32> {
        let mut lds = vec![0; (self.lds_bytes() + LDS_PADDING_BYTES).div_ceil(4)];
        fill_with_garbage(&mut lds);
        lds
    }

    pub fn wave(&self, shape: Shape, index: usize) -> Wave {
        let (packet, lanes) = (&self.launch.packet, self.target.lanes);
        let (resources1, reserved) = (self.descriptor.compute_pgm_rsrc1(), self.reserved);
        let vgprs = match reserved.agprs {
            0 => reserved.vgprs,
            agprs => AGPR + agprs,
        };
        let entry = self.descriptor.entry_offset();
        let (dx10_clamp, ieee) = match self.target.generation() {
            ..12 => (resources1 >> 21 & 1, resources1 >> 23 & 1),
            _ => (1, 0),
        };
        let mut wave = Wave {
            pc: packet.kernel_object.wrapping_add_signed(entry),
            lanes,
            sgprs: [0; 256],
            vgprs: vec![[[0; 32]; 2]; vgprs],
            reserved,
            mode: resources1 >> 12 & 0xff | dx10_clamp << 8 | ieee << 9,
            indexed_operands: 0,
            scratch: vec![0; packet.private_segment_size.div_ceil(4) as usize * lanes],
        };
        fill_with_garbage(&mut wave.sgprs[..SCC.into()]);
        fill_with_garbage(cast_slice_mut(&mut wave.vgprs));
        fill_with_garbage(&mut wave.scratch);

        self.set_sgprs(&mut wave, shape, index);
        let items = index * lanes..shape.items().min((index + 1) * lanes);
        wave.set_pair(EXEC, u64::MAX >> (64 - items.len()));
        let axes = (self.descriptor.compute_pgm_rsrc2() >> 11 & 3).min(2) as usize + 1;
        for (lane, item) in items.enumerate() {
            let id = &shape.item_id(item)[..axes];
            if self.target.packs_item_ids() {
                wave.vgpr_mut(0)[lane] = id.iter().rfold(0, |packed, axis| packed << 10 | axis);
            } else {
                (0..axes).for_each(|axis| wave.vgpr_mut(axis)[lane] = id[axis]);
            }
        }
        wave
    }

    fn set_sgprs(&self, wave: &mut Wave, shape: Shape, index: usize) {
        let Launch { packet, .. } = &self.launch;
        let pair = |value: u64| [value as u32, (value >> 32) as u32];
        // Scratch is the wave's own, so its base and the wave's offset in it are both 0.
        let user: [&[u32]; 7] = [
            &SCRATCH_BUFFER,
            &pair(self.launch.packet_address),
            &pair(self.launch.queue_address),
            &pair(packet.kernarg_address),
            &pair(self.launch.dispatch_id),
            &pair(0),
            &[packet.private_segment_size],
        ];
        let properties = self.descriptor.kernel_code_properties();
        let user = (0..)
            .zip(user)
            .filter(|(bit, _)| properties >> bit & 1 != 0);
        for (register, value) in (0..).zip(user.flat_map(|(_, words)| words)) {
            wave.set_sgpr(register, *value);
        }

        let [x, y, z] = shape.id;
        let (waves, index) = (self.wave_count(shape) as u32, index as u32);
        let group_info = u32::from(index == 0) << 31 | index << 20 | index << 6 | waves;
        let resources2 = self.descriptor.compute_pgm_rsrc2();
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

fn unflatten(index: u64, sizes: [u32; 3]) -> [u32; 3] {
    let [x, y, z] = sizes.map(u64::from);
    [index % x, index / x % y, index / x / y % z].map(|id| id as u32)
}

/// The same in every run, so that a kernel which reads it fails in every run. As an integer, a
/// float or an address, each word is far from zero.
fn fill_with_garbage(words: &mut [u32]) {
    let mut state = 0u32;
    for word in words {
        state = state.wrapping_add(0x9e37_79b9);
        *word = state | 0x6000_4001;
    }
}
