//! `__managed__` variables.
//!
//! Each is two symbols. `NAME.managed` has its size and first value, and `NAME` is a pointer that
//! kernels go through. As HIP does, we point that at a copy in managed memory.

use std::collections::{HashMap, HashSet};

use crate::binding::{Agent, NativeExecutable};
use crate::launch::context::Context;
use crate::launch::copy::place::Place;
use crate::launch::error::Result;
use crate::launch::memory::managed::ManagedBuffer;
use crate::launch::track::usage::Access;
use crate::launch::work::usage::Usage;

/// The memory of each variable, by name.
pub(super) type Variables = HashMap<String, ManagedBuffer<u8>>;

/// Gives memory to the variables among the `exports` of an executable that has yet to run.
pub(super) fn allocate(
    gpu: Agent,
    code: &NativeExecutable,
    exports: &HashSet<String>,
) -> Result<Variables> {
    let (staging, mut variables) = (Context::get()?.staging, Variables::new());
    for export in exports {
        let Some(name) = export.strip_suffix(".managed") else {
            continue;
        };
        let pointer = code
            .symbol(gpu, name)?
            .filter(|it| it.size() == size_of::<u64>());
        let Some((pointer, first)) = pointer.zip(code.symbol(gpu, export)?) else {
            continue;
        };
        let mut memory = gpu.managed::<u8>(first.size())?;
        let [from, to] = [first, pointer].map(|symbol| Place::on(gpu, symbol.address()));
        // SAFETY: each symbol has that many bytes, and no kernel runs yet.
        unsafe {
            staging.download(
                from,
                memory.as_mut_slice()?,
                &Usage::default(),
                Access::Read,
            )?;
            staging.upload(to, &memory.storage.block.place.device.get().to_le_bytes())?;
        }
        variables.insert(name.into(), memory);
    }
    Ok(variables)
}
