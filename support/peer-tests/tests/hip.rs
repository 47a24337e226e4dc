//! The same launches through AMD's HIP runtime and through `hsa`, compared as the GPU reads them.

use anyhow::Result;
use comgr::{Build, Source};
use hsa::{Grid, Runtime};
use kfd_sim_control::{Dispatch, DispatchPacket, Scope, Simulator};
use peer_tests::{Hip, Size, argument};

/// Both kernels take `(buffer, char, double)`, which leaves padding between the arguments.
/// This one reads every hidden argument that describes a launch.
const OPENCL: &str = "
    kernel void NAME(global ulong *out, char tag, double scale) {
        local ulong fixed[8];
        fixed[get_local_id(0) % 8] = tag;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint axis = 0; axis < get_work_dim(); axis++)
            out[get_global_id(axis)] = get_num_groups(axis) + get_local_size(axis) * scale + fixed[axis];
    }";

const HIP: &str = r#"
    extern "C" __global__ void NAME(unsigned long *out, char tag, double scale) {
        __shared__ unsigned long fixed[8];
        extern __shared__ unsigned long dynamic[];
        unsigned item = __builtin_amdgcn_workitem_id_x();
        fixed[item % 8] = tag;
        dynamic[item] = scale * __builtin_amdgcn_workgroup_size_x();
        __builtin_amdgcn_s_barrier();
        out[item] = fixed[7 - item % 8] + dynamic[item ^ 1];
    }"#;

const BARRIER_DISPATCH: u16 = 0x102;
const AGENT_FENCES: u16 = 0xa00;
const SYSTEM_FENCES: u16 = 0x1400;

struct Case {
    /// The kernel's name, by which tests that run side by side tell their launches apart.
    name: &'static str,
    source: fn(&str) -> Build,
    grid: Grid,
    dynamic_group_bytes: u32,
    /// Hidden arguments that a version 5 kernel must have for the comparison to mean something.
    covers: &'static [&'static str],
}

fn opencl(name: &str) -> Build {
    Build::new(Source::opencl("peer.cl", OPENCL.replace("NAME", name))).standard("cl2.0")
}

fn hip(name: &str) -> Build {
    Build::new(Source::hip("peer.hip", HIP.replace("NAME", name)))
}

#[test]
fn one_dimension() -> Result<()> {
    compare(&Case {
        name: "line",
        source: opencl,
        grid: Grid::groups(16, 64)?,
        dynamic_group_bytes: 0,
        covers: &["hidden_block_count_x", "hidden_grid_dims"],
    })
}

#[test]
fn three_dimensions() -> Result<()> {
    compare(&Case {
        name: "box",
        source: opencl,
        grid: Grid::groups([5, 3, 2], [8, 4, 2])?,
        dynamic_group_bytes: 0,
        covers: &["hidden_group_size_z", "hidden_global_offset_z"],
    })
}

#[test]
fn a_partial_group() -> Result<()> {
    compare(&Case {
        name: "partial",
        source: opencl,
        grid: Grid::exact(1000, 64)?,
        dynamic_group_bytes: 0,
        covers: &["hidden_block_count_x", "hidden_remainder_x"],
    })
}

#[test]
fn partial_groups_along_every_axis() -> Result<()> {
    compare(&Case {
        name: "ragged",
        source: opencl,
        grid: Grid::exact([43, 14, 5], [8, 4, 2])?,
        dynamic_group_bytes: 0,
        covers: &["hidden_remainder_y", "hidden_remainder_z"],
    })
}

#[test]
fn dynamic_group_memory() -> Result<()> {
    compare(&Case {
        name: "dynamic_lds",
        source: hip,
        grid: Grid::groups(4, 64)?,
        dynamic_group_bytes: 1000,
        covers: &["hidden_dynamic_lds_size"],
    })
}

fn compare(case: &Case) -> Result<()> {
    for version in [4, 5] {
        let (kernel, ours, theirs) = launch_both(case, version)?;
        compare_packets(case, ours.packet, theirs.packet);
        compare_arguments(case, &kernel, &ours.arguments, &theirs.arguments);

        let kinds: Vec<_> = (kernel.metadata().hidden_arguments())
            .map(|argument| argument.kind_name())
            .collect();
        for kind in case.covers {
            assert!(version == 4 || kinds.contains(kind), "no {kind}: {kinds:?}");
        }
    }
    Ok(())
}

/// Returns our kernel, our dispatch and HIP's.
fn launch_both(case: &Case, version: u8) -> Result<(hsa::Kernel, Dispatch, Dispatch)> {
    let log = Simulator::attach()?.record(Scope::kernel(case.name));
    let gpu = Runtime::get()?.first_gpu()?;
    let build = (case.source)(case.name).target(gpu.name()?.parse()?);
    let built = build.code_object_version(version).executable()?;
    // One buffer serves both, so that even the pointers must match.
    let mut out = gpu.zeroed::<u64>(1024)?;
    let (address, tag, scale) = (out.address().get(), 0x5a_u8, 1.5_f64);

    // SAFETY: the code object was just built from the source above.
    let kernel = unsafe { gpu.load(built.bytes()) }?.kernel(case.name)?;
    let queue = gpu.queue().build()?;
    let launch = queue.launch(&kernel).grid(case.grid);
    let launch = launch.dynamic_group_memory(case.dynamic_group_bytes as usize);
    // SAFETY: no axis has more work-items than `out` has elements.
    unsafe { launch.arg(&mut out).arg(tag).arg(scale).submit() }?.wait()?;

    let (items, group) = (case.grid.items(), case.grid.group().map(u32::from));
    let size = if (0..3).all(|axis| items[axis] % group[axis] == 0) {
        Size::Groups([0, 1, 2].map(|axis| items[axis] / group[axis]))
    } else {
        Size::Items(items)
    };
    let hip = Hip::open()?;
    let arguments = &mut [argument(&address), argument(&tag), argument(&scale)];
    // SAFETY: it is the same code and the same launch, and `out` outlives the wait.
    unsafe {
        let function = hip.load(built.bytes(), case.name)?;
        hip.launch(function, size, group, case.dynamic_group_bytes, arguments)?;
    }
    hip.synchronize()?;

    let [ours, theirs] = log.dispatches().try_into().expect("one dispatch from each");
    assert_eq!(ours.queue, queue.as_raw().addr() as u64);
    assert_ne!(theirs.queue, ours.queue);
    Ok((kernel, ours, theirs))
}

/// The packets must be equal but for the fields that are explained here.
fn compare_packets(case: &Case, ours: DispatchPacket, theirs: DispatchPacket) {
    // HIP fences at agent scope, and widens that when the host synchronises. So do we, but the
    // first launch on a queue is itself a flush.
    assert_eq!(ours.header, BARRIER_DISPATCH | SYSTEM_FENCES);
    assert_eq!(theirs.header, BARRIER_DISPATCH | AGENT_FENCES);

    // For the same reason ours has a completion signal, where HIP adds a barrier packet later.
    assert_ne!(ours.completion_signal, 0);
    assert_eq!(theirs.completion_signal, 0);

    // HIP's launches always have three dimensions. Ours have the grid's, for `get_work_dim`.
    assert_eq!(ours.setup, case.grid.dimensions().into());
    assert_eq!(theirs.setup, 3);

    let explained = DispatchPacket {
        header: ours.header,
        completion_signal: ours.completion_signal,
        setup: ours.setup,
        // Each runtime has its own copy of the code, and its own argument memory.
        kernel_object: ours.kernel_object,
        kernarg_address: ours.kernarg_address,
        ..theirs
    };
    assert_eq!(ours, explained);
    assert_eq!(ours.grid_size, case.grid.items());
    assert_eq!(ours.group_segment_size, 64 + case.dynamic_group_bytes);
}

/// The argument segments must be equal but for the bytes that are explained here.
fn compare_arguments(case: &Case, kernel: &hsa::Kernel, ours: &[u8], theirs: &[u8]) {
    // HIP leaves the padding between arguments as it finds it; ours is zero.
    let mut expected = vec![0; theirs.len()];
    for argument in kernel.metadata().arguments() {
        let start = argument.offset() as usize;
        let bytes = start..start + argument.size() as usize;
        let (kind, hips) = (argument.kind_name(), &theirs[bytes.clone()]);
        let dimensions = [case.grid.dimensions(), 0];
        let value = match kind {
            // An unused slot is padding too.
            "hidden_none" => continue,
            // As in the packet.
            "hidden_grid_dims" => {
                assert_eq!(hips, [3, 0]);
                &dimensions
            }
            _ => hips,
        };
        assert_eq!(&ours[bytes.clone()], value, "{kind} at {start}");
        expected[bytes].copy_from_slice(value);
    }
    assert_eq!(ours, expected);
}
