//! The builder, with its pipeline, cache and workers. It reaches C only through the binding.
//!
//! Each module imports only those below it in this table.
//!
//! | Module | Job |
//! | --- | --- |
//! | [`builder`], [`built`], [`source`], [`option_string`] | what a user sets up, and gets back |
//! | [`workers`], [`cache`] | run a job in a child process, or find it done |
//! | [`pipeline`], [`quirks`] | run a job as Comgr's actions |
//! | [`job`] | a build as plain data |
//! | [`error`], [`diagnostic`], [`store`], [`text`] | what all of those share |
//!
//! What outlasts a build belongs to a pool of workers, or to the pipeline's memory of one library.
//! No lock of either is held while another is taken, or across an action.

mod builder;
mod built;
mod cache;
mod diagnostic;
mod error;
mod job;
mod option_string;
mod pipeline;
mod quirks;
mod source;
mod store;
mod text;
mod workers;

pub use builder::Build;
pub use built::Built;
pub use cache::{Cache, Dependencies};
pub use diagnostic::{Diagnostic, Severity};
pub use error::{
    BuildError, Error, InputError, OptionFault, Result, SourceFault, Stage, WorkerError,
};
pub use source::Source;
pub use workers::Workers;
