//! Watch, hold and fail GPU work from a test that runs on `kfd-sim`, the simulated driver.
//!
//! The driver is a library that is preloaded into the process, as `cargo xtask sim -- COMMAND`
//! does. This crate only finds it and talks to it, so linking the crate changes nothing in a
//! program that runs without the driver. It works under any user of the HSA runtime, HIP included.
//!
//! Start with [`Simulator::attach`]. A [`Scope`] then says which work you mean.
//!
//! | To | Use |
//! | --- | --- |
//! | See the packets and kernargs that the GPU was given | [`Simulator::record`] |
//! | Keep a kernel or a copy running for as long as a test needs | [`Simulator::hold`] |
//! | Make it end in a memory fault or a queue error | [`Held::fault`], [`Held::fail`] |
//! | Expect a check to find a mistake | [`Simulator::expect_mistakes`] |
//! | Read or write memory as a kernel would | [`Simulator::read`], [`Simulator::write`] |
//! | Count packets, fences, bytes copied and waits for the GPU | [`Simulator::traffic`], [`Simulator::round_trips`] |
//! | Look for leaks and early frees | [`Simulator::allocations`], [`Simulator::queue_count`] |
//!
//! # Examples
//!
//! This holds a launch, checks its packet and its first argument, and lets it run:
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
//!
//! # Timing
//!
//! The simulated GPU is a thread that polls the doorbells, so it sees a packet some time after the
//! submitting call has returned. Before you assert anything about a packet, wait for it: for its
//! completion signal, or with [`Gate::next`].

#[doc(hidden)]
pub mod abi;
mod allocation;
mod error;
mod gate;
mod mistakes;
mod recorder;
mod scope;
mod settings;
mod simulator;
mod traffic;
mod watchers;
mod work;

pub use allocation::{Allocation, Caching, MemoryKind};
pub use error::Error;
pub use gate::{Gate, Held, QueueError};
pub use mistakes::{Mistake, Mistakes};
pub use recorder::Recorder;
pub use scope::Scope;
pub use settings::QueueSettings;
pub use simulator::Simulator;
pub use traffic::Traffic;
pub use work::{Barrier, BarrierKind, Dispatch, DispatchPacket, Transfer, Work};
