use std::ops::Sub;

/// Counts of what the process has had its GPUs do, the runtime's own work included.
///
/// [`Simulator::traffic`](crate::Simulator::traffic) gives the totals so far. Subtract two to count
/// a stretch of a program. Work is counted before its completion signal fires.
///
/// # Examples
///
/// ```standalone_crate
/// let simulator = kfd_sim_control::Simulator::attach()?;
/// # let gpu = samples::gpu();
/// let before = simulator.traffic();
/// let buffer = gpu.upload(&[7u8; 1000])?;
/// buffer.to_vec()?;
/// assert_eq!((simulator.traffic() - before).bytes_downloaded, 1000);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[repr(C)]
pub struct Traffic {
    /// AQL packets of every kind.
    pub packets: u64,
    /// Acquire fences at system scope, on those packets.
    pub system_acquires: u64,
    /// Release fences at system scope, on those packets.
    pub system_releases: u64,
    /// Copy packets that a copy engine ran. The runtime's copy kernels count as `packets`.
    pub engine_copies: u64,
    /// Bytes copied from the host's memory to a GPU's.
    pub bytes_uploaded: u64,
    /// Bytes copied from a GPU's memory to the host's.
    pub bytes_downloaded: u64,
    /// Bytes copied in any direction, those two included.
    pub bytes_copied: u64,
    /// Bytes written by the runtime's fill kernel.
    pub bytes_filled: u64,
}

impl Sub for Traffic {
    type Output = Self;

    fn sub(self, earlier: Self) -> Self {
        Self {
            packets: self.packets - earlier.packets,
            system_acquires: self.system_acquires - earlier.system_acquires,
            system_releases: self.system_releases - earlier.system_releases,
            engine_copies: self.engine_copies - earlier.engine_copies,
            bytes_uploaded: self.bytes_uploaded - earlier.bytes_uploaded,
            bytes_downloaded: self.bytes_downloaded - earlier.bytes_downloaded,
            bytes_copied: self.bytes_copied - earlier.bytes_copied,
            bytes_filled: self.bytes_filled - earlier.bytes_filled,
        }
    }
}
