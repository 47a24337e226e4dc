//! A buffer's memory, which outlives the buffer while work uses it.

use std::fmt;

use super::block::Block;
use crate::launch::context::Context;
use crate::launch::track::usage::Access;
use crate::launch::work::usage::Usage;

/// An allocation, and the unfinished work that uses it.
pub(crate) struct Storage {
    pub(crate) block: Block,
    pub(crate) usage: Usage,
}

impl Storage {
    pub(crate) fn new(block: Block) -> Self {
        let usage = Usage::default();
        Self { block, usage }
    }
}

impl fmt::Debug for Storage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = &self.block.place;
        f.debug_struct("Storage")
            .field("address", &format_args!("{:#x}", place.device.get()))
            .field("agent", &place.owner)
            .finish_non_exhaustive()
    }
}

/// Never blocks. If work still uses the memory, the end of that work frees it.
///
/// Nothing else frees the memory, so a launch needs no reference count on its buffers: forgetting a
/// buffer only leaks it.
impl Drop for Storage {
    fn drop(&mut self) {
        // In a forked child this fails, and the block's own destructor does nothing.
        let users = self.usage.pending(Access::Write).unwrap_or_default();
        if let (false, Ok(context)) = (users.is_empty(), Context::get()) {
            let owner = self.block.place.owner;
            context.frees.defer(
                owner,
                users,
                std::mem::replace(&mut self.block, Block::empty(owner)),
            );
        }
    }
}
