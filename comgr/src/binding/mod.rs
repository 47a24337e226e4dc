//! The C API made safe: one type for each handle, and one method for each call.

mod action;
mod action_info;
mod callback;
mod data;
mod data_kind;
mod data_set;
mod disassembler;
mod error;
mod exclusive;
mod frame;
mod handle;
mod instruction;
mod isa;
mod library;
mod llvm_options;
mod lookup;
mod metadata;
mod names;
mod release;
mod respell;
mod run;
mod status;
mod symbol;
mod symbolizer;
mod text;
mod version;

pub use action::{Action, Language};
pub use action_info::{ActionInfo, StringsSet};
pub use data::Data;
pub use data_kind::DataKind;
pub use data_set::DataSet;
pub use disassembler::Disassembler;
pub use error::{ArgumentError, BindingError};
pub use exclusive::with_large_stack;
pub use frame::Frame;
pub use handle::Borrowed;
pub use instruction::Instruction;
pub use library::Comgr;
pub use llvm_options::LlvmOption;
pub use lookup::FileLocation;
pub use metadata::{Metadata, MetadataKind};
pub use status::Status;
pub use symbol::{Symbol, SymbolKind};
pub use symbolizer::Symbolizer;
pub use version::Version;

/// A header of OpenCL's types and macros, to give a source as an [`Include`](DataKind::Include).
///
/// It stands in for [`Action::AddPrecompiledHeaders`], whose result works only on the machine that
/// built Comgr. Compile with `-include NAME -Xclang -fdeclare-opencl-builtins`.
pub const OPENCL_BASE_HEADER: &str = include_str!("opencl-c-base.h");
