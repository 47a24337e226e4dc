//! The kernel that tells the hardware's barrier (GWS) how many work-groups to wait for.

use crate::binding::{Address, Agent, Allocation, AllocationFlags, KernelDispatch, Packet};
use crate::launch::error::Result;
use crate::launch::pools::Pools;

/// Where the kernel's arguments have the number of work-groups, in bytes.
pub(crate) const GROUPS_OFFSET: usize = 40;
/// The code follows the descriptor, at the alignment that it needs.
const CODE_OFFSET: usize = 256;
/// A GPU fetches ahead, so the rest of the page is filled too.
const PAGE: usize = 4096;

const S_WAITCNT_0: u32 = 0xbf8c_0000;
const S_ENDPGM: u32 = 0xbf81_0000;

/// Whether we have the kernel for a GPU of this generation. Later ones count in memory.
pub(crate) fn exists_for(generation: Option<u32>) -> bool {
    matches!(generation, Some(9 | 10))
}

#[rustfmt::skip]
fn code(is_gfx9: bool) -> [u32; 10] {
    let either = |gfx9, gfx10| if is_gfx9 { gfx9 } else { gfx10 };
    [
        // s_load_dword s2, s[0:1], GROUPS_OFFSET
        either(0xc002_0080, 0xf400_0080), either(0, 0xfa00_0000) | GROUPS_OFFSET as u32,
        // s_mov_b32 m0, 0
        either(0xbefc_0080, 0xbefc_0380),
        S_WAITCNT_0,
        // s_sub_u32 s2, s2, 1
        0x8082_8102,
        // v_mov_b32 v0, s2
        0x7e00_0202,
        // ds_gws_init v0 gds
        either(0xd933_0000, 0xd866_0000), 0,
        S_WAITCNT_0,
        S_ENDPGM,
    ]
}

fn descriptor(is_gfx9: bool) -> [u32; 16] {
    let mut words = [0; 16];
    // The size of the arguments, and the way to the code.
    (words[2], words[4]) = (GROUPS_OFFSET as u32 + 8, CODE_OFFSET as u32);
    // The fewest VGPRs, and 16 SGPRs. From gfx10 on, their number is fixed.
    words[12] = u32::from(is_gfx9) << 6;
    // Two user SGPRs, which point to the arguments.
    (words[13], words[14]) = (2 << 1, 1 << 3);
    words
}

/// The kernel, in host memory that one GPU can execute.
pub(super) struct BarrierSetup(Allocation);

impl BarrierSetup {
    pub(super) fn new(pools: &Pools, gpu: Agent) -> Result<Self> {
        let is_gfx9 = gpu.target()?.generation() == Some(9);
        let mut flags = AllocationFlags::empty();
        flags.set(
            AllocationFlags::EXECUTABLE,
            !pools.runtime.release().executes_all_memory(),
        );
        let mut memory = pools.host(gpu)?.allocate_with(PAGE, flags)?;
        memory.fill(S_ENDPGM)?;
        memory.write(0, bytemuck::bytes_of(&descriptor(is_gfx9)))?;
        memory.write(CODE_OFFSET, bytemuck::bytes_of(&code(is_gfx9)))?;
        memory.allow_access(&[gpu])?;
        Ok(Self(memory))
    }

    pub(super) fn packet(&self, arguments: Address) -> Packet {
        Packet::from(KernelDispatch {
            kernel_object: self.0.address(),
            kernarg_address: arguments,
            dimensions: 1,
            grid_size: [1; 3],
            workgroup_size: [1; 3],
            ..KernelDispatch::default()
        })
    }
}
