//! What becomes of a kernel launch: nothing, unless the emulator is attached.

use std::ffi::OsStr;
use std::mem::ManuallyDrop;

use kfd_sim_control::executor::{Executor, SYMBOL};
use libloading::Library;

use crate::errno::Errno;

/// Loads the emulator, or says why it cannot.
pub fn load(path: &OsStr) -> Result<&'static Executor, Errno> {
    // SAFETY: whoever sets the variable vouches for the library, and the symbol's name for its type.
    // The library is never unloaded, so the table stays valid.
    let table = unsafe {
        let library = Library::new(path).map(ManuallyDrop::new);
        library.and_then(|library| Ok(&**library.get::<*const Executor>(SYMBOL)?))
    };
    table.map_err(|error| {
        let cause = std::error::Error::source(&error).unwrap_or(&error);
        crate::report(format_args!(
            "KFD_SIM_EXECUTOR must name the libkfd_emulator.so that was built with this simulator: {cause}"
        ));
        Errno::INVALID
    })
}
