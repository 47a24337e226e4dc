//! Waits that spin, as HIP's do. Beside a GPU that costs a spare core, and here the emulator's.

use hsa_sys::*;

use crate::clock::{SYSTEM_HZ, system_ticks};
use crate::driver::Driver;
use crate::gpu::meets;

/// How long a thread spins before it gives way to a kernel.
const SPIN_TICKS: u64 = SYSTEM_HZ / 200_000;

macro_rules! waits {
    ($($name:ident),*) => {
        replacements! { driver, call: $(
            fn $name(
                signal: hsa_signal_t,
                condition: hsa_signal_condition_t,
                value: i64,
                timeout: u64,
                state: hsa_wait_state_t,
            ) -> i64 {
                if state != HSA_WAIT_STATE_ACTIVE || timeout <= SPIN_TICKS {
                    return call();
                }
                // The caller has most likely just rung a doorbell.
                driver.engine.wake();
                let deadline = system_ticks().saturating_add(timeout);
                loop {
                    // SAFETY: the arguments are the program's, but for the timeout.
                    let seen = unsafe { next!($name(signal, condition, value, SPIN_TICKS, state)) };
                    if meets(seen, condition.0, value) != Some(false) || system_ticks() >= deadline {
                        return seen;
                    }
                    driver.engine.give_way();
                }
            }
        )* }
    };
}

waits!(hsa_signal_wait_scacquire, hsa_signal_wait_relaxed);
