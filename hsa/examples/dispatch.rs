//! The main job on the two bindings alone: Comgr's actions, an executable, a hardware queue, and
//! one AQL packet.
//!
//! `cargo run --no-default-features --example dispatch`

use anyhow::{Context, Result, ensure};
use comgr::{Action, Comgr, DataKind, Language, OPENCL_BASE_HEADER, TargetId};
use hsa::{Agent, Allocation, AllocationFlags, CodeObjectReader, Condition, HardwareQueue};
use hsa::{KernelDispatch, MemoryFlags, NativeExecutable, Packet, Runtime, Signal, bytemuck};

const SOURCE: &str = "
kernel void squares(global uint *out) {
    uint i = get_global_id(0);
    out[i] = i * i;
}";

const N: usize = 1024;

fn main() -> Result<()> {
    let runtime = Runtime::init()?;
    let gpu = runtime.gpus().next().context("no GPU")?;
    let isa = gpu.isas()?.next().context("no ISA")?.name()?;
    let code = compile(&isa.parse()?)?;

    let mut executable = NativeExecutable::new(gpu)?;
    // SAFETY: Comgr has just made the code object.
    unsafe { executable.load(gpu, CodeObjectReader::new(&code[..])?) }?;
    executable.freeze()?;
    let kernel = executable.symbol(gpu, "squares.kd")?.context("no kernel")?;
    let segments = kernel.kernel_segments()?.context("not a kernel")?;

    let vram = gpu
        .find_pool(MemoryFlags::COARSE_GRAINED)?
        .context("no VRAM")?;
    let out = vram.allocate(4 * N)?;
    let mut kernargs = allocate_kernargs(&runtime, gpu, segments.kernarg_size as usize)?;
    // In code object version 4, zero suits all of this kernel's hidden arguments.
    kernargs.fill(0)?;
    kernargs.write(0, &out.address().get().to_le_bytes())?;

    let queue = HardwareQueue::new(gpu, gpu.min_queue_size()?, |status| {
        eprintln!("the queue stopped: {status}");
        std::process::exit(1);
    })?;
    let done = Signal::new(1)?;
    let packet = Packet::from(KernelDispatch {
        kernel_object: kernel.address(),
        kernarg_address: kernargs.address(),
        dimensions: 1,
        grid_size: [N as u32, 1, 1],
        workgroup_size: [64, 1, 1],
        private_segment_size: segments.private_size,
        group_segment_size: segments.group_size,
    });
    // SAFETY: each work-item writes one element of `out`, and we keep everything until the wait ends.
    unsafe { queue.submit(packet.completing(&done)) }?;
    done.wait(Condition::Less(1))?;

    let mut squares = [0u32; N];
    out.read(0, bytemuck::cast_slice_mut(&mut squares))?;
    ensure!(
        (0..).zip(squares).all(|(i, square)| square == i * i),
        "wrong results"
    );
    println!(
        "All {N} squares from {isa} are right: {:?} and so on",
        &squares[..5]
    );
    Ok(())
}

fn allocate_kernargs(runtime: &Runtime, gpu: Agent, bytes: usize) -> Result<Allocation> {
    let cpu = gpu
        .nearest_cpu()
        .or(runtime.cpus().next())
        .context("no CPU")?;
    let pool = cpu
        .find_pool(MemoryFlags::KERNARG)?
        .context("no kernarg pool")?;
    // Some GPUs need to execute kernargs. Releases that refuse the flag let them execute anything.
    let executable = pool.allocate_with(bytes, AllocationFlags::EXECUTABLE);
    let mut memory = executable.or_else(|_| pool.allocate(bytes))?;
    memory.allow_access(&[gpu])?;
    Ok(memory)
}

fn compile(target: &TargetId) -> Result<Vec<u8>> {
    let comgr = Comgr::load()?;
    // Releases differ in their default version, and the device libraries must be for the same one.
    let options = ["-O3", "-mcode-object-version=4"];
    let builtins = ["-include", "base.h", "-Xclang", "-fdeclare-opencl-builtins"];
    let source = comgr.named_data(DataKind::Source, "squares.cl", SOURCE)?;
    let header = comgr.named_data(DataKind::Include, "base.h", OPENCL_BASE_HEADER)?;
    let sources = comgr.data_set_of([&source, &header])?;

    let mut info = comgr.action_info()?;
    info.set_isa_name(&target.isa_name())?;
    info.set_language(Language::OpenCl12)?;
    info.set_options(options.iter().chain(&builtins))?;
    let bitcode = if comgr.has_action(Action::AddDeviceLibraries) {
        let own = info.run(Action::CompileToBitcode, &sources)?;
        let wave64 = (!target.has_wave32()).then_some("wavefrontsize64");
        info.set_options(wave64.into_iter().chain(["code_object_v4"]))?;
        let all = info.run(Action::AddDeviceLibraries, &own)?;
        info.set_options([""; 0])?;
        info.run(Action::LinkBitcode, &all)?
    } else {
        info.run(Action::CompileWithDeviceLibraries, &sources)?
    };

    info.set_options(options)?;
    let objects = info.run(Action::CodegenToRelocatable, &bitcode)?;
    info.set_options(["-Wl,--no-undefined"])?;
    let linked = info.run(Action::LinkToExecutable, &objects)?;
    Ok(linked.get(DataKind::Executable, 0)?.to_vec()?)
}
