//! The standard block of hidden arguments.

use bytemuck::{Pod, Zeroable};

use super::packet::KernelDispatch;

/// The block of hidden arguments that follows the explicit ones in code object versions 5 and 6.
///
/// Use it to fill the kernarg segment of a packet that you build yourself.
///
/// # Examples
///
/// ```
/// let (grid_size, workgroup_size) = ([1000, 1, 1], [64, 1, 1]);
/// let dispatch = hsa::KernelDispatch { dimensions: 1, grid_size, workgroup_size, ..Default::default() };
/// let hidden = hsa::ImplicitArgs::for_dispatch(&dispatch);
/// assert_eq!((hidden.block_count[0], hidden.remainder[0]), (15, 40));
///
/// // 12 bytes of explicit arguments, and a segment that the compiler cut short.
/// let mut segment = [0xff; 32];
/// assert_eq!(hidden.write_after(12, &mut segment), 16);
/// assert_eq!(segment[16..20], 15u32.to_le_bytes());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct ImplicitArgs {
    /// Whole work-groups along each axis. A partial one does not count.
    pub block_count: [u32; 3],
    /// The size of a work-group along each axis.
    pub group_size: [u16; 3],
    /// The size of the partial work-group on each axis, or 0.
    pub remainder: [u16; 3],
    reserved_24: [u64; 2],
    /// What OpenCL adds to global IDs.
    pub global_offset: [u64; 3],
    /// The number of axes in use.
    pub grid_dims: u16,
    reserved_66: [u16; 3],
    /// The address of OpenCL's `printf` buffer.
    pub printf_buffer: u64,
    /// The address of a buffer that a host thread serves.
    pub hostcall_buffer: u64,
    /// The address of a cooperative launch's state.
    pub multigrid_sync_arg: u64,
    /// The address of the heap for `malloc`.
    pub heap_v1: u64,
    /// The address of the queue for device-side enqueue.
    pub default_queue: u64,
    /// The address of the parent's state in device-side enqueue.
    pub completion_action: u64,
    /// The bytes of dynamic group memory (LDS).
    pub dynamic_lds_size: u32,
    reserved_124: [u32; 17],
    /// The high half of the private aperture, for gfx8.
    pub private_base: u32,
    /// The high half of the group aperture, for gfx8.
    pub shared_base: u32,
    /// The address of the native queue.
    pub queue_ptr: u64,
    reserved_208: [u64; 6],
}

const _: () = assert!(size_of::<ImplicitArgs>() == 256);

// SAFETY: every field is an integer or an array of them.
unsafe impl Zeroable for ImplicitArgs {}
// SAFETY: likewise, and their sizes add up to the 256 bytes asserted above, so nothing is padding.
unsafe impl Pod for ImplicitArgs {}

impl ImplicitArgs {
    /// Creates the block for a dispatch's grid, with all other fields zero.
    pub fn for_dispatch(dispatch: &KernelDispatch) -> Self {
        let (items, group) = (dispatch.grid_size, dispatch.workgroup_size);
        let axes = [0, 1, 2].map(|axis| (items[axis], u32::from(group[axis].max(1))));
        Self {
            block_count: axes.map(|(items, group)| items / group),
            group_size: group,
            remainder: axes.map(|(items, group)| (items % group) as u16),
            grid_dims: dispatch.dimensions.into(),
            ..Self::zeroed()
        }
    }

    /// Writes the block into a kernarg `segment`, at the first multiple of 8 past
    /// `explicit_size` bytes of explicit arguments. Returns how many bytes were written.
    ///
    /// The compiler may cut the segment short, so what does not fit is left out.
    pub fn write_after(&self, explicit_size: usize, segment: &mut [u8]) -> usize {
        let start = explicit_size.checked_next_multiple_of(8);
        let room = start
            .and_then(|start| segment.get_mut(start..))
            .unwrap_or_default();
        let len = room.len().min(size_of::<Self>());
        room[..len].copy_from_slice(&bytemuck::bytes_of(self)[..len]);
        len
    }
}

impl Default for ImplicitArgs {
    fn default() -> Self {
        Self::zeroed()
    }
}
