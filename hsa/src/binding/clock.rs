//! The runtime's clock, on which timestamps and timeouts are counted.

use std::time::Duration;

use once_cell::sync::OnceCell;

use super::attribute;
use super::error::Result;

fn ticks_per_second() -> Result<u64> {
    static FREQUENCY: OnceCell<u64> = OnceCell::new();
    let read = || attribute::of_system(hsa_sys::HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY);
    Ok((*FREQUENCY.get_or_try_init(read)?).max(1))
}

pub(super) fn duration(ticks: u64) -> Result<Duration> {
    let frequency = ticks_per_second()?;
    let nanos = u128::from(ticks % frequency) * 1_000_000_000 / u128::from(frequency);
    Ok(Duration::new(ticks / frequency, nanos as u32))
}

pub(super) fn ticks(duration: Duration) -> Result<u64> {
    Ok((duration.as_secs_f64() * ticks_per_second()? as f64) as u64)
}
