//! Kernel dispatch packets.

use bytemuck::{Pod, Zeroable};
use kfd_emulator::{Argument, Check, Launch};
use kfd_sim_control::{DispatchPacket, QueueError};

use super::blit::Blit;
use super::execution::Execution;
use super::work::{Subject, Work};
use super::{Gpu, Kernels, Ring, Stall, queue};
use crate::driver::Driver;
use crate::memory::{Cause, Fault};
use crate::mistakes::Mistake;
use crate::model::{MAX_WORKGROUP_ITEMS, RESIDENT_WAVES};

pub const PROPERTY_WAVE32: u16 = 1 << 10;

/// What `kernel_object` points to.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Descriptor {
    group_bytes: u32,
    private_bytes: u32,
    pub kernarg_bytes: u32,
    reserved0: u32,
    pub entry_offset: i64,
    reserved1: [u32; 5],
    resources3: u32,
    pub resources1: u32,
    pub resources2: u32,
    pub properties: u16,
    reserved2: [u16; 3],
}

pub enum Started {
    Running(Execution),
    Done(Work),
}

pub fn start(
    gpu: Gpu<'_>,
    ring: &Ring,
    kernels: &mut Kernels,
    packet_address: u64,
    packet: &DispatchPacket,
) -> Result<Started, Stall> {
    validate(gpu, packet)?;
    let descriptor: Descriptor = gpu.read(packet.kernel_object)?;
    let entry = packet
        .kernel_object
        .wrapping_add_signed(descriptor.entry_offset);
    if let Some(blit) = Blit::recognise(packet, &descriptor) {
        return blit.run(gpu, packet.kernarg_address).map(Started::Done);
    }

    let wave32 = descriptor.properties & PROPERTY_WAVE32 != 0;
    queue::require_scratch(gpu, ring, packet.private_segment_size, wave32)?;

    let kernel = kernels.find(gpu, packet.kernel_object);
    let kernarg_bytes = match descriptor.kernarg_bytes {
        0 => kernel.kernarg_bytes,
        stated => stated,
    };
    let arguments = gpu.read_bytes(packet.kernarg_address, kernarg_bytes.into())?;
    check_executable(gpu, packet.kernarg_address)?;
    let (config, pointers) = (gpu.driver.config, kernel.addresses(&arguments));
    let checks = config.allowed.checks(Some(&kernel.name));
    let mut labelled = Vec::new();
    if !checks.is_empty() {
        labelled = kernel.labelled(&arguments);
        (gpu.driver.loans).grant(
            (packet.kernarg_address, &arguments),
            &mut labelled,
            &gpu.driver.allocations,
        );
    }
    // Unless its accesses are checked as it runs, the code is taken to use every pointer it is given.
    let guessed = (!config.runs_kernels).then(|| kernel.guess_touches(&arguments));
    let probe_memory = || {
        gpu.probe(entry, 4)?;
        gpu.probe(packet.kernarg_address, kernarg_bytes.into())?;
        (guessed.iter().flatten()).try_for_each(|touch| gpu.probe(touch.bytes.start, 1))
    };
    let mut work = Work::new(Subject::Launch {
        queue: queue::address(ring),
        packet: *packet,
        kernel: kernel.name.clone(),
        arguments,
        pointers,
    });
    probe_memory()?;
    gpu.admit(work.subject.operation())?;
    // Again, since a test may have freed something and released its hold just after the first look.
    probe_memory()?;
    if let Some(touches) = guessed {
        // The fence check still learns what the host has written so far.
        gpu.driver.as_kernel(|| ());
        work.touches = touches;
        if checks.has(Check::Bounds) {
            work.mistake = labelled.iter().find_map(|it| freed(gpu, &kernel.name, it));
        }
        return Ok(Started::Done(work));
    }
    let launch = Launch {
        name: kernel.name.clone(),
        packet: *packet,
        descriptor: bytemuck::cast(descriptor),
        packet_address,
        queue_address: queue::address(ring),
        dispatch_id: gpu.position,
        instruction_limit: gpu.driver.config.instruction_limit,
        target_version: gpu.model().target_version as u32,
        resident_waves: RESIDENT_WAVES,
        threads: gpu.driver.config.threads(),
        checks,
        is_tracked: config.checks(Check::Uninitialised),
        allocator: kernel.allocator(entry),
        arguments: labelled,
    };
    Ok(Started::Running(Execution::start(gpu, launch, work)))
}

fn freed(
    gpu: Gpu<'_>,
    kernel: &str,
    Argument { label, address, .. }: &Argument,
) -> Option<Mistake> {
    let record = gpu.driver.allocations.holding(*address)?;
    record.allocation.is_freed().then(|| {
        let report = format!("{label} points to an allocation that was freed\n    kernel {kernel}");
        Mistake::new(Check::Bounds, report)
    })
}

/// Some packet processors prefetch kernargs as they do code.
fn check_executable(gpu: Gpu<'_>, address: u64) -> Result<(), Fault> {
    let Driver { config, memory, .. } = gpu.driver;
    if config.executable_kernargs && memory.request_at(address).is_some_and(|it| !it.executable) {
        let cause = Cause::NotExecutable;
        return Err(Fault { address, cause });
    }
    Ok(())
}

fn validate(gpu: Gpu<'_>, packet: &DispatchPacket) -> Result<(), QueueError> {
    let items: u64 = packet.workgroup_size.map(u64::from).iter().product();
    if packet.setup & 3 == 0 || items == 0 || packet.grid_size.contains(&0) {
        Err(QueueError::InvalidDimensions)
    } else if items > MAX_WORKGROUP_ITEMS {
        Err(QueueError::WorkgroupTooLarge)
    } else if packet.group_segment_size > gpu.model().group_memory_bytes {
        Err(QueueError::GroupMemoryTooLarge)
    } else if packet.kernel_object == 0 {
        Err(QueueError::InvalidKernel)
    } else {
        Ok(())
    }
}
