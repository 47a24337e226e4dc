//! A caching allocator: it takes large blocks from the GPU once, and hands out parts of them.

use bytemuck::Pod;
use hsa::{Agent, Buffer, Result};

const BLOCK_BYTES: usize = 1 << 20;
/// Parts start at multiples of this, so that any type can live there.
const ALIGN: usize = 256;

pub struct Allocator {
    gpu: Agent,
    /// The free parts, by rising address.
    unused: Vec<Buffer<u8>>,
    pub blocks: usize,
}

impl Allocator {
    pub fn new(gpu: Agent) -> Self {
        Self {
            gpu,
            unused: Vec::new(),
            blocks: 0,
        }
    }

    /// Allocates `len` elements, without clearing them.
    pub fn allocate<T: Pod>(&mut self, len: usize) -> Result<Buffer<T>> {
        let bytes = len * size_of::<T>();
        let padding = |part: &Buffer<u8>| (part.address().get() as usize).wrapping_neg() % ALIGN;
        let fits = |part: &Buffer<u8>| padding(part) + bytes <= part.len();
        let mut before = match self.unused.iter().position(fits) {
            Some(index) => self.unused.remove(index),
            None => {
                self.blocks += 1;
                self.gpu.uncleared(bytes.max(BLOCK_BYTES))?
            }
        };
        let mut part = before.split_off(padding(&before))?;
        let after = part.split_off(bytes)?;
        self.free(before)?;
        self.free(after)?;
        Ok(part.cast()?)
    }

    /// Takes a part back, even if kernels still use it: its next user will run after them.
    pub fn free<T: Pod>(&mut self, part: Buffer<T>) -> Result<()> {
        if part.is_empty() {
            return Ok(());
        }
        let index = (self.unused).partition_point(|other| other.address() < part.address());
        self.unused.insert(index, part.cast()?);
        self.join_to_previous(index + 1);
        self.join_to_previous(index);
        Ok(())
    }

    fn join_to_previous(&mut self, index: usize) {
        if (1..self.unused.len()).contains(&index) {
            let part = self.unused.remove(index);
            if let Err(refused) = self.unused[index - 1].unsplit(part) {
                self.unused.insert(index, refused.into_buffer());
            }
        }
    }
}
