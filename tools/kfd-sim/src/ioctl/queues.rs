//! Requests about queues.

use crate::driver::Driver;
use crate::engine::Engine;
use crate::errno::Errno;
use crate::gpu::{Format, Ring};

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
    (arguments.id, arguments.doorbell_offset) = Engine::create_queue(driver, gpu, ring)?;
    Ok(())
}

pub fn destroy(driver: &Driver, id: &mut u32) -> Result<(), Errno> {
    driver.engine.destroy_queue(*id)
}

#[repr(C)]
pub struct Update {
    ring_base: u64,
    id: u32,
    ring_bytes: u32,
    /// The share of the GPU that the queue gets; 0 pauses it.
    percentage: u8,
}

pub fn update(driver: &Driver, arguments: &mut Update) -> Result<(), Errno> {
    let active = arguments.percentage != 0;
    driver.engine.set_queue_active(arguments.id, active)
}
