//! Code on a GPU.

mod loader;
mod native;
mod reader;
mod symbol;

pub use loader::{CodeSource, LoadedCodeObject, LoadedSegment, LoaderExtension};
pub use native::NativeExecutable;
pub use reader::{AlignedCode, CodeObjectReader};
pub use symbol::{KernelSegments, Symbol, SymbolKind};
