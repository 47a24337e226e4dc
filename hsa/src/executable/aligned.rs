//! An aligned copy of a code object.

use std::sync::Arc;

/// A copy of a code object, aligned because ROCr casts it to ELF structures.
#[derive(Clone)]
pub(super) struct AlignedCode {
    words: Arc<Vec<u64>>,
    len: usize,
}

impl AlignedCode {
    pub(super) fn new(bytes: &[u8]) -> Self {
        let (mut words, len) = (vec![0u64; bytes.len().div_ceil(8)], bytes.len());
        bytemuck::cast_slice_mut(&mut words)[..len].copy_from_slice(bytes);
        let words = Arc::new(words);
        Self { words, len }
    }

    pub(super) fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.len]
    }
}
