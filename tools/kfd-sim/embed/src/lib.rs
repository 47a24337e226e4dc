//! Puts `kfd-sim`'s shared library into its executable, since `cargo install` installs nothing else.

use std::path::Path;

use proc_macro::TokenStream;

/// The bytes of `libkfd_sim.so`, or none where the executable is only being checked.
///
/// Cargo builds a package's library before its executables, in each of its crate types. Stable Cargo
/// tells nobody but the compiler where the files are, so this reads the compiler's arguments.
#[proc_macro]
pub fn library(_: TokenStream) -> TokenStream {
    let rlib = std::env::args().find_map(|argument| {
        let path = argument.strip_prefix("kfd_sim=")?;
        path.ends_with(".rlib").then(|| path.to_owned())
    });
    let bytes = rlib.map_or("&[]".into(), |rlib| {
        format!(
            "include_bytes!({:?})",
            Path::new(&rlib).with_extension("so")
        )
    });
    bytes.parse().expect("it is an expression")
}
