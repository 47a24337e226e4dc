//! Watch, hold and fail GPU work from a test that runs on `kfd-sim`, the simulated driver.
//!
//! The driver is a library preloaded into the process (`cargo xtask sim -- COMMAND`). This crate
//! only finds it and talks to it: linking it changes nothing in a program that runs without it.
//! It works under any user of the HSA runtime, HIP included.
//!
//! ```standalone_crate
//! use kfd_sim_control::{Scope, Simulator};
//! # let queue = samples::queue();
//! # let launch_saxpy = || samples::launch_saxpy(&queue);
//!
//! let simulator = Simulator::attach()?;
//! let gate = simulator.hold(Scope::kernel("saxpy"));
//! launch_saxpy();
//!
//! let held = gate.next()?;
//! let dispatch = held.dispatch().expect("the scope holds only kernels");
//! assert_eq!(dispatch.packet.grid_size, [1024, 1, 1]);
//! assert_eq!(dispatch.argument::<f32>(0), Some(2.0));
//! held.release();
//! # Ok::<(), kfd_sim_control::Error>(())
//! ```

#[doc(hidden)]
pub mod abi;
mod allocation;
mod error;
#[doc(hidden)]
pub mod executor;
mod gate;
mod recorder;
mod scope;
mod simulator;
mod watchers;
mod work;

pub use allocation::{Allocation, MemoryKind};
pub use error::Error;
pub use gate::{Gate, Held, QueueError};
pub use recorder::Recorder;
pub use scope::Scope;
pub use simulator::Simulator;
pub use work::{Barrier, BarrierKind, Dispatch, DispatchPacket, Transfer, Work};
