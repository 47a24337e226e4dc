//! Tracers, profilers and crash reporters, which ROCr loads into any program that uses it.
//!
//! A tool is a type that implements [`Tool`], and one line of [`tool!`](crate::tool!), in a `cdylib`:
//!
//! ```standalone_crate
//! use hsa::tool::{Dispatch, LoadError, Tool};
//! use hsa::{Runtime, Timestamps};
//!
//! struct Timer;
//!
//! impl Tool for Timer {
//!     fn load(_: &Runtime) -> Result<Self, LoadError> {
//!         Ok(Self)
//!     }
//!
//!     fn dispatch_finished(&self, dispatch: &Dispatch, times: Timestamps) {
//!         if let Some(kernel) = &dispatch.kernel {
//!             eprintln!("{} took {:?}", kernel.symbol(), times.elapsed());
//!         }
//!     }
//! }
//!
//! hsa::tool!(Timer);
//! ```
//!
//! Run a program with `HSA_TOOLS_LIB=path/to/libtimer.so`. The examples `trace` and `crash_report`
//! are whole tools, and the manual's page "Writing tools" says what a tool sees and what it costs.

mod code;
mod event;
mod hooks;
mod intercept;
mod load;
mod reporter;
mod ring;
mod session;
mod stand_in;
mod track;

pub use code::{Code, Kernel};
pub use event::{Dispatch, Memory, MemoryOrigin, QueueId, Submission, Transfer};
pub use hooks::{ApiTables, LoadError, Tool, Watch};
#[doc(hidden)]
pub use load::{on_load, on_unload};
pub use session::{code_at, kernel_at, live_memory};

/// Makes this library a [`Tool`](crate::tool::Tool), by exporting the `OnLoad` and `OnUnload` that
/// ROCr looks for. A library has at most one.
#[macro_export]
macro_rules! tool {
    ($tool:ty) => {
        const _: () = {
            #[unsafe(export_name = "OnLoad")]
            unsafe extern "C" fn on_load(
                table: *mut $crate::sys::HsaApiTable,
                _version: u64,
                _failed_count: u64,
                _failed_names: *const *const ::std::ffi::c_char,
            ) -> bool {
                // SAFETY: only ROCr can call this.
                unsafe { $crate::tool::on_load::<$tool>(table) };
                // At false, ROCr 5 goes on using a library that it has closed.
                true
            }

            #[unsafe(export_name = "OnUnload")]
            unsafe extern "C" fn on_unload() {
                // SAFETY: likewise.
                unsafe { $crate::tool::on_unload() }
            }
        };
    };
}
