use std::time::Duration;

/// Why the simulator could not do what was asked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No matching version of the simulated driver is in this process.
    #[error(
        "the simulated driver is not in this process, or is of another version: run the program \
         with `cargo xtask sim -- COMMAND`, or with libkfd_sim.so in LD_PRELOAD"
    )]
    NotPreloaded,
    /// No work reached a [`Gate`](crate::Gate) in time.
    #[error(
        "no work in the gate's scope reached the GPU within {0:?}: check the scope, and that \
         nothing ahead of it in its queue is held or waiting"
    )]
    NothingArrived(Duration),
    /// Part of a range of device addresses is in no live allocation.
    #[error("the {len} bytes at {address:#x} are not all in live GPU-visible allocations")]
    NotAllocated {
        /// The first byte asked for.
        address: u64,
        /// How many bytes were asked for.
        len: usize,
    },
}
