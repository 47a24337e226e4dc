//! Copies.

use std::ffi::c_void;

use hsa_sys::*;

use super::next::{replacements, session};
use crate::binding::address::Address;
use crate::binding::attribute;
use crate::binding::timing::Timestamps;
use crate::binding::tool::event::Transfer;
use crate::binding::tool::hooks::Watch;
use crate::binding::tool::session::Session;
use crate::binding::tool::track::Work;
use crate::common::lock;

/// The agents that a program names only pick the engine, so we ask whose the memory is.
fn describe(to: *const c_void, from: *const c_void, bytes: usize) -> Transfer {
    let [to, from] = [to, from]
        .map(Address::of)
        .map(|it| (it, Session::gpu_at(it)));
    Transfer { to, from, bytes }
}

/// Has `start` start a copy that completes a stand-in for `theirs`.
///
/// # Safety
///
/// The program has given `theirs` to the copy.
unsafe fn follow(
    copy: Transfer,
    theirs: hsa_signal_t,
    start: impl FnOnce(hsa_signal_t) -> hsa_status_t,
) -> hsa_status_t {
    let session = session();
    let (shared, track) = (session.watcher.shared, &session.copies);
    // ROCr refuses a copy without a signal, and never completes an empty one.
    let is_wanted = session.hooks().watches(Watch::COPIES) || track.is_relaying();
    let stand_in = (is_wanted && theirs.handle != 0 && copy.bytes > 0)
        .then(|| shared.stand_ins.take(true))
        .flatten();
    let Some(stand_in) = stand_in else {
        lock(&shared.copy_times).remove(&theirs);
        return start(theirs);
    };
    let status = start(stand_in.signal.as_raw());
    if status == HSA_STATUS_SUCCESS {
        // SAFETY: the program keeps a copy's signal until it is completed, or we see it destroyed.
        session.note_work(unsafe { track.follow(Work::Copy(copy), stand_in, theirs, false) });
    } else {
        shared.stand_ins.put_back(stand_in);
    }
    status
}

fn first_byte(place: &hsa_pitched_ptr_t, offset: &hsa_dim3_t) -> *const c_void {
    let steps = [
        (offset.x, 1),
        (offset.y, place.pitch),
        (offset.z, place.slice),
    ];
    let step = |at: *const c_void, (count, bytes): (u32, usize)| {
        at.wrapping_byte_add(bytes.wrapping_mul(count as usize))
    };
    steps.into_iter().fold(place.base.cast_const(), step)
}

replacements! { next:
    fn hsa_amd_memory_async_copy(
        to: *mut c_void,
        to_agent: hsa_agent_t,
        from: *const c_void,
        from_agent: hsa_agent_t,
        bytes: usize,
        count: u32,
        after: *const hsa_signal_t,
        theirs: hsa_signal_t,
    ) -> hsa_status_t {
        // SAFETY: the arguments are the program's, but for a signal that stands in for its own.
        unsafe {
            let start = |done| next(to, to_agent, from, from_agent, bytes, count, after, done);
            follow(describe(to, from, bytes), theirs, start)
        }
    }

    fn hsa_amd_memory_async_copy_on_engine(
        to: *mut c_void,
        to_agent: hsa_agent_t,
        from: *const c_void,
        from_agent: hsa_agent_t,
        bytes: usize,
        count: u32,
        after: *const hsa_signal_t,
        theirs: hsa_signal_t,
        engine: hsa_amd_sdma_engine_id_t,
        force: bool,
    ) -> hsa_status_t {
        // SAFETY: the arguments are the program's, but for a signal that stands in for its own.
        unsafe {
            follow(describe(to, from, bytes), theirs, |done| {
                next(to, to_agent, from, from_agent, bytes, count, after, done, engine, force)
            })
        }
    }

    fn hsa_amd_memory_async_copy_rect(
        to: *const hsa_pitched_ptr_t,
        to_offset: *const hsa_dim3_t,
        from: *const hsa_pitched_ptr_t,
        from_offset: *const hsa_dim3_t,
        size: *const hsa_dim3_t,
        gpu: hsa_agent_t,
        direction: hsa_amd_copy_direction_t,
        count: u32,
        after: *const hsa_signal_t,
        theirs: hsa_signal_t,
    ) -> hsa_status_t {
        // SAFETY: the arguments are the program's, but for a signal that stands in for its own. Each
        // pointer is null, which ROCr refuses, or valid.
        unsafe {
            let start = |done| {
                next(to, to_offset, from, from_offset, size, gpu, direction, count, after, done)
            };
            let copy = size.as_ref().and_then(|&hsa_dim3_t { x, y, z }| {
                let to = first_byte(to.as_ref()?, to_offset.as_ref()?);
                let from = first_byte(from.as_ref()?, from_offset.as_ref()?);
                Some(describe(to, from, (x as usize * y as usize).saturating_mul(z as usize)))
            });
            copy.map_or_else(|| start(theirs), |copy| follow(copy, theirs, start))
        }
    }

    fn hsa_memory_copy(to: *mut c_void, from: *const c_void, bytes: usize) -> hsa_status_t {
        let now = || attribute::of_system(HSA_SYSTEM_INFO_TIMESTAMP).unwrap_or(0);
        let (session, start) = (session(), now());
        // SAFETY: the arguments are the program's.
        let status = unsafe { next(to, from, bytes) };
        if status == HSA_STATUS_SUCCESS
            && bytes > 0
            && let Ok(times) = Timestamps::from_ticks(start, now())
        {
            let copy = Work::Copy(describe(to, from, bytes));
            session.note_work(session.copies.note_finished(copy, times));
        }
        status
    }

    fn hsa_amd_profiling_async_copy_enable(_enable: bool) -> hsa_status_t {
        // SAFETY: it is on already, so this changes nothing.
        unsafe { next(true) }
    }

    fn hsa_amd_profiling_get_async_copy_time(
        signal: hsa_signal_t,
        out: *mut hsa_amd_profiling_async_copy_time_t,
    ) -> hsa_status_t {
        let times = lock(&session().watcher.shared.copy_times).get(&signal).copied();
        // SAFETY: the arguments are the program's, and `out` is null or valid.
        unsafe {
            let Some(times) = times.filter(|_| !out.is_null()) else {
                return next(signal, out);
            };
            out.write(times);
        }
        HSA_STATUS_SUCCESS
    }
}
