//! Requests about queues.

use kfd_sim_control::abi;

use crate::driver::Driver;
use crate::engine::Engine;
use crate::errno::Errno;
use crate::gpu::{Format, Ring};
use crate::topology::COMPUTE_UNITS;

const ALL_UNITS: u32 = (1 << COMPUTE_UNITS) - 1;
const PM4: u32 = 0;
const AQL: u32 = 2;

#[repr(C)]
pub struct Create {
    ring_base: u64,
    write_index_address: u64,
    read_index_address: u64,
    doorbell_offset: u64,
    ring_bytes: u32,
    gpu_id: u32,
    format: u32,
    percentage: u32,
    priority: u32,
    id: u32,
    end_of_pipe_buffer: [u64; 2],
    save_area: u64,
}

pub fn create(driver: &'static Driver, arguments: &mut Create) -> Result<(), Errno> {
    let gpu = driver.config.gpu_index(arguments.gpu_id)?;
    if arguments.format == PM4 || !arguments.ring_bytes.is_power_of_two() {
        return Err(Errno::INVALID);
    }
    let ring = Ring {
        format: match arguments.format {
            AQL => Format::Aql,
            _ => Format::Sdma,
        },
        base: arguments.ring_base,
        bytes: arguments.ring_bytes.into(),
        read_index_address: arguments.read_index_address,
        write_index_address: arguments.write_index_address,
        save_area: arguments.save_area,
    };
    let settings = abi::queue_settings(arguments.priority, ALL_UNITS);
    (arguments.id, arguments.doorbell_offset) = Engine::create_queue(driver, gpu, ring, settings)?;
    Ok(())
}

pub fn destroy(driver: &Driver, id: &mut u32) -> Result<(), Errno> {
    Engine::destroy_queue(driver, *id)
}

#[repr(C)]
pub struct Update {
    ring_base: u64,
    id: u32,
    ring_bytes: u32,
    /// The share of the GPU that the queue gets; 0 pauses it.
    percentage: u8,
    priority: u32,
}

pub fn update(driver: &Driver, arguments: &mut Update) -> Result<(), Errno> {
    let Update {
        id,
        percentage,
        priority,
        ..
    } = *arguments;
    driver.engine.change(id, |it| it.priority = priority)?;
    driver.engine.set_queue_active(id, percentage != 0)
}

#[repr(C)]
pub struct CuMask {
    id: u32,
    bits: u32,
    words: *const u32,
}

pub fn set_cu_mask(driver: &Driver, arguments: &mut CuMask) -> Result<(), Errno> {
    if arguments.bits == 0 || !arguments.bits.is_multiple_of(32) {
        return Err(Errno::INVALID);
    }
    // SAFETY: the caller of the request vouches for the words. No model has over 32 compute units.
    let mask = unsafe { arguments.words.read_unaligned() } & ALL_UNITS;
    driver.engine.change(arguments.id, |it| it.cu_mask = mask)
}

#[repr(C)]
pub struct Gws {
    id: u32,
    count: u32,
    first: u32,
}

pub fn allocate_gws(driver: &Driver, arguments: &mut Gws) -> Result<(), Errno> {
    arguments.first = 0;
    let is_cooperative = arguments.count > 0;
    driver
        .engine
        .change(arguments.id, |it| it.is_cooperative = is_cooperative)
}
