//! Setting and reading the attributes of shared virtual memory.

use std::ops::Range;

use crate::driver::Driver;
use crate::errno::Errno;
use crate::memory::svm::{Attributes, NOWHERE};
use crate::memory::{PAGE_BYTES, present};

const PREFERRED: u32 = 0;
const PREFETCHED: u32 = 1;
const ACCESS: u32 = 2;
const ACCESS_IN_PLACE: u32 = 3;
const NO_ACCESS: u32 = 4;
const SET_FLAGS: u32 = 5;
const CLEAR_FLAGS: u32 = 6;
const GRANULARITY: u32 = 7;

/// `count` pairs of a type and a value follow it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Header {
    start: u64,
    len: u64,
    is_query: u32,
    pub count: u32,
}

pub fn serve(driver: &Driver, header: Header, pairs: &mut [[u32; 2]]) -> Result<(), Errno> {
    let Header { start, len, .. } = header;
    if len == 0 || !(start | len).is_multiple_of(PAGE_BYTES) {
        return Err(Errno::INVALID);
    }
    present(start, len)?;
    for &[kind, value] in &*pairs {
        let is_place = header.is_query == 0 && kind <= PREFETCHED && ![0, NOWHERE].contains(&value);
        if (ACCESS..=NO_ACCESS).contains(&kind) || is_place {
            driver.config.gpu_index(value)?;
        } else if kind > GRANULARITY {
            return Err(Errno::INVALID);
        }
    }
    if header.is_query == 0 {
        set(driver, start..start + len, pairs);
    } else {
        let parts = driver.memory.svm.within(start..start + len);
        pairs
            .iter_mut()
            .for_each(|pair| *pair = answer(driver, &parts, *pair));
    }
    Ok(())
}

fn bit(driver: &Driver, gpu_id: u32) -> u64 {
    driver.config.gpu_index(gpu_id).map_or(0, |gpu| 1 << gpu)
}

fn set(driver: &Driver, range: Range<u64>, pairs: &[[u32; 2]]) {
    driver.memory.svm.change(range, |it| {
        for &[kind, value] in pairs {
            match kind {
                PREFERRED => it.preferred = value,
                PREFETCHED => it.prefetched = value,
                SET_FLAGS => it.flags |= value,
                CLEAR_FLAGS => it.flags &= !value,
                GRANULARITY => it.granularity = value,
                _ => {
                    let gpu = bit(driver, value);
                    it.gpus = it.gpus & !gpu | (gpu * u64::from(kind != NO_ACCESS));
                    it.in_place = it.in_place & !gpu | (gpu * u64::from(kind == ACCESS_IN_PLACE));
                }
            }
        }
    });
}

/// What holds for all the parts.
fn answer(driver: &Driver, parts: &[Attributes], [kind, value]: [u32; 2]) -> [u32; 2] {
    let agreed = |field: fn(&Attributes) -> u32| {
        let first = field(&parts[0]);
        if parts.iter().all(|it| field(it) == first) {
            first
        } else {
            NOWHERE
        }
    };
    let gpu = bit(driver, value);
    match kind {
        PREFERRED => [kind, agreed(|it| it.preferred)],
        PREFETCHED => [kind, agreed(|it| it.prefetched)],
        SET_FLAGS => [kind, parts.iter().fold(!0, |all, it| all & it.flags)],
        CLEAR_FLAGS => [kind, parts.iter().fold(!0, |all, it| all & !it.flags)],
        GRANULARITY => [
            kind,
            parts.iter().fold(!0, |least, it| it.granularity.min(least)),
        ],
        _ if parts.iter().all(|it| it.in_place & gpu != 0) => [ACCESS_IN_PLACE, value],
        _ if parts.iter().all(|it| it.gpus & !it.in_place & gpu != 0) => [ACCESS, value],
        _ => [NO_ACCESS, value],
    }
}
