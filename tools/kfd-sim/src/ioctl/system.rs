//! Requests about the machine as a whole.

use super::Array;
use crate::driver::Driver;
use crate::errno::Errno;
use crate::{clock, config};

#[repr(C)]
pub struct Version {
    major: u32,
    minor: u32,
}

pub fn version(out: &mut Version) -> Result<(), Errno> {
    (out.major, out.minor) = (1, 17);
    Ok(())
}

#[repr(C)]
pub struct Clocks {
    gpu: u64,
    cpu: u64,
    system: u64,
    system_hz: u64,
}

pub fn clocks(out: &mut Clocks) -> Result<(), Errno> {
    let now = clock::system_ticks();
    *out = Clocks {
        gpu: clock::to_gpu_ticks(now),
        cpu: now,
        system: now,
        system_hz: clock::SYSTEM_HZ,
    };
    Ok(())
}

#[repr(C)]
pub struct TileConfig {
    tables: [u64; 2],
    table_lengths: [u32; 2],
    gpu_id: u32,
    address_config: u32,
    banks: u32,
    ranks: u32,
}

/// ROCr's image code lays out images from this. GPUs from gfx9 on have no tables of tile modes.
pub fn tile_config(driver: &Driver, arguments: &mut TileConfig) -> Result<(), Errno> {
    let gpu = driver.config.gpu_index(arguments.gpu_id)?;
    arguments.address_config = driver.config.gpus[gpu].address_config;
    (arguments.table_lengths, arguments.banks, arguments.ranks) = ([0; 2], 0, 0);
    Ok(())
}

/// A GPU's address ranges, each as its first and last byte.
#[repr(C)]
pub struct Apertures {
    group: [u64; 2],
    scratch: [u64; 2],
    global: [u64; 2],
    gpu_id: u32,
}

#[repr(C)]
pub struct ApertureList(Array<Apertures>);

pub fn apertures(driver: &Driver, ApertureList(list): &mut ApertureList) -> Result<(), Errno> {
    let gpus = driver.config.gpus.len();
    for (gpu, entry) in list.items().iter_mut().enumerate().take(gpus) {
        *entry = Apertures {
            group: [1 << 48, (1 << 48) + 0xffff_ffff],
            scratch: [2 << 48, (2 << 48) + 0xffff_ffff],
            global: [0x1_0000, (1 << 47) - 1],
            gpu_id: config::gpu_id(gpu),
        };
    }
    // A list with no room asks only for the count.
    list.len = match list.len {
        0 => gpus as u32,
        room => room.min(gpus as u32),
    };
    Ok(())
}

/// A negative mode is a query. Retrying after page faults is always off.
pub fn xnack(mode: &mut i32) -> Result<(), Errno> {
    if *mode > 0 {
        return Err(Errno(libc::EPERM));
    }
    *mode = 0;
    Ok(())
}

#[repr(C)]
pub struct EnableRuntime {
    debugger_link: u64,
    mode: u32,
    capabilities: u32,
}

/// Linux claims no capability, so ROCr itself tries to dump a core when a queue fails.
pub fn enable_runtime(arguments: &mut EnableRuntime) -> Result<(), Errno> {
    arguments.capabilities = 0;
    Ok(())
}
