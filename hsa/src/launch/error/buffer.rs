//! What a buffer can be unfit for.

/// Why a buffer, or a range of one, does not suit a call.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BufferProblem {
    /// The pool cannot hold this kind of buffer.
    #[error(
        "the pool cannot hold this buffer; it must allow allocation and, for a host buffer, be a CPU's and aligned enough"
    )]
    UnsuitablePool,
    /// The GPU has no link to the memory, so it cannot be given access to it.
    #[error("that GPU has no link to the buffer's memory; copy it to a buffer of that GPU's")]
    NoPeerAccess,
    /// The GPU that must use a buffer has not been given access to it.
    #[error("no suitable GPU has access to the buffers; call `allow_access`")]
    NoAccess,
    /// A range does not lie within a buffer.
    #[error("the range {start}..{end} is out of bounds for {len} elements")]
    #[non_exhaustive]
    OutOfBounds {
        /// The range's first index.
        start: usize,
        /// The index after the range.
        end: usize,
        /// The buffer's length.
        len: usize,
    },
    /// The two sides of a copy differ in length.
    #[error("cannot copy {from} elements into {to}; take a slice of the longer side")]
    #[non_exhaustive]
    LengthMismatch {
        /// The source's length.
        from: usize,
        /// The destination's length.
        to: usize,
    },
    /// A range of bytes has the wrong size or alignment for the element type that it is cast to.
    #[error(
        "the {bytes} bytes at {address:#x} cannot be elements of {size} bytes aligned to {align}; start and end the range at multiples of those"
    )]
    #[non_exhaustive]
    Cast {
        /// Where they start.
        address: u64,
        /// How many there are.
        bytes: usize,
        /// The size of the type.
        size: usize,
        /// Its alignment.
        align: usize,
    },
    /// Two buffers are not consecutive parts of one allocation.
    #[error(
        "cannot join the buffers; the second must start where the first ends, in the same allocation"
    )]
    NotAdjacent,
    /// Only a buffer that has never been split can be resized or exported.
    #[error("the buffer has been split; use `split_at_mut` and slices in place of `split_off`")]
    Split,
    /// A growable buffer has no addresses for that many elements.
    #[error("cannot grow to {len} elements, since only {capacity} were reserved; reserve more")]
    #[non_exhaustive]
    Capacity {
        /// The length asked for.
        len: usize,
        /// The most elements that it can have.
        capacity: usize,
    },
    /// The rows of a 2D copy would overlap.
    #[error("a pitch of {pitch} elements is less than the width of {width}")]
    #[non_exhaustive]
    Pitch {
        /// The distance between the starts of two rows.
        pitch: usize,
        /// The length of a row.
        width: usize,
    },
    /// The memory to adopt is not within one ROCr allocation that the GPU has mapped.
    #[error(
        "the {bytes} bytes at {address:#x} are not within one allocation of ROCr's that this GPU has mapped; check the length and the device"
    )]
    #[non_exhaustive]
    NotAdoptable {
        /// Where they start.
        address: u64,
        /// How many there are.
        bytes: usize,
    },
}
