//! Why a launch is refused.

/// What is wrong with a launch as a whole.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LaunchProblem {
    /// No grid was set.
    #[error("it has no grid; call `grid`")]
    NoGrid,
    /// The kernel was loaded on another GPU than the queue's.
    #[error("it was loaded on another GPU than the queue's; load it on that one too")]
    WrongGpu,
    /// There are too many or too few arguments.
    #[error("it takes {expected} arguments, but was given {given}")]
    #[non_exhaustive]
    ArgumentCount {
        /// How many the kernel has.
        expected: usize,
        /// How many the launch has.
        given: usize,
    },
    /// A packed block of arguments has the wrong size.
    #[error("its arguments take {expected} bytes, but the packed block has {given}")]
    #[non_exhaustive]
    PackedSize {
        /// Where the kernel's last explicit argument ends.
        expected: usize,
        /// The size of the block.
        given: usize,
    },
    /// A launch that is being recorded borrows a buffer.
    #[error(
        "a recording cannot borrow a buffer; give it to `Recording::keep`, and pass what that returns"
    )]
    NotKept,
    /// A recording's buffer was passed to a launch that is not recorded there.
    #[error(
        "it names a buffer that a recording keeps; `record` it there, or pass `Recording::get`'s result"
    )]
    KeptElsewhere,
    /// The work-group is larger than the kernel or the GPU allows.
    #[error("a work-group of {group:?} is over its limit of {limit} work-items")]
    #[non_exhaustive]
    GroupTooLarge {
        /// The size asked for.
        group: [u16; 3],
        /// The most work-items in a group.
        limit: u32,
    },
    /// The kernel was compiled for one work-group size.
    #[error("it requires a work-group of {required:?}, not {group:?}")]
    #[non_exhaustive]
    RequiredGroup {
        /// The size asked for.
        group: [u16; 3],
        /// The size compiled for.
        required: [u32; 3],
    },
    /// The kernel was compiled for whole work-groups.
    #[error(
        "it needs whole work-groups, but {group:?} does not divide {items:?}; use `Grid::covering`"
    )]
    #[non_exhaustive]
    PartialGroup {
        /// The grid's work-items.
        items: [u32; 3],
        /// The work-group's size.
        group: [u16; 3],
    },
    /// The grid is larger than the GPU allows.
    #[error("a grid of {items:?} is too large for this GPU; split the launch")]
    #[non_exhaustive]
    GridTooLarge {
        /// The grid's work-items.
        items: [u32; 3],
    },
    /// The kernel was compiled for fewer work-groups, with `amdgpu_max_num_work_groups`, or the GPU
    /// tells fewer apart: from gfx12 on, 65,536 in y and in z.
    #[error("it can run at most {limit:?} work-groups, not {groups:?}; split the launch")]
    #[non_exhaustive]
    TooManyGroups {
        /// The grid's work-groups along each axis, a partial one included.
        groups: [u32; 3],
        /// The most along each axis.
        limit: [u32; 3],
    },
    /// The kernel runs in clusters of work-groups, which need a packet that this crate does not send.
    #[error(
        "it runs in clusters of {dimensions:?} work-groups (.cluster_dims), which this crate \
         cannot launch; build it without them, or use `submit_packet`"
    )]
    #[non_exhaustive]
    Cluster {
        /// The work-groups in a cluster along each axis.
        dimensions: [u32; 3],
    },
    /// The kernel is [cooperative](crate::Kernel::cooperative), and more work-groups were asked for
    /// than can be resident at once.
    #[error(
        "only {limit} of its {groups} work-groups can be resident at once, as a cooperative launch needs; use fewer, and loop in the kernel"
    )]
    #[non_exhaustive]
    NotResident {
        /// The grid's work-groups.
        groups: u64,
        /// The most that fit, with this size and this much LDS.
        limit: u64,
    },
    /// The kernel is cooperative, and the queue may not use all compute units.
    #[error(
        "a cooperative launch needs the whole GPU; use a queue without a CU mask, and leave HSA_CU_MASK unset"
    )]
    MaskedQueue,
    /// The kernel is cooperative, and the driver gives the GPU no queue for that, or this crate does
    /// not know the GPU's resources. Or it was built for gfx11 with the hardware's barrier (GWS).
    #[error(
        "this GPU cannot launch it cooperatively; rebuild it with ROCm 6 or later, or split it into two kernels where it synchronises its grid"
    )]
    NotCooperative,
    /// The launch supplies the state of `grid.sync()`, which this kernel keeps in the hardware's
    /// barrier (GWS).
    #[error(
        "its grid.sync() uses the GPU's barrier, which this crate must set up; do not pass `Service::GridSync` to `service`"
    )]
    OwnGridSync,
    /// Fixed, dynamic and `__local` group memory together are more than the GPU has.
    #[error("it needs {needed} bytes of group memory (LDS), but the GPU has {limit}")]
    #[non_exhaustive]
    GroupMemory {
        /// The bytes needed.
        needed: usize,
        /// The bytes that a work-group can have.
        limit: usize,
    },
    /// The stack is larger than the GPU allows.
    #[error("it needs {needed} bytes of stack for each work-item, but the limit is {limit}")]
    #[non_exhaustive]
    Stack {
        /// The bytes needed.
        needed: usize,
        /// The bytes that a work-item can have.
        limit: usize,
    },
    /// The kernel's device library speaks the phase protocol of hostcalls, which no ROCm release uses.
    #[error(
        "its device library was built with USE_NEW_HOSTCALL_IMPL, whose phase protocol this crate \
         does not serve; link a released one, or pass your own buffer to `service`"
    )]
    PhaseHostcalls,
    /// The kernel declares hostcalls, which need atomics between the GPU and the host.
    #[error(
        "it takes hidden_hostcall_buffer, and the GPU's link to the host has no PCIe atomics; build \
         with -mprintf-kind=buffered, or if it never prints, asserts or allocates, pass \
         `Address::NULL` to `service`"
    )]
    NoAtomics,
    /// A buffer given to `reads` or `writes` is not mapped on the queue's GPU.
    #[error("the queue's GPU has no access to a buffer that it uses; call `allow_access`")]
    NoAccess,
    /// The code object does not describe the kernel well enough to launch it.
    #[error("its metadata is missing or contradicts itself; rebuild it, or use `submit_packet`")]
    BadMetadata,
}

/// What is wrong with one argument of a launch.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ArgumentProblem {
    /// A value has the wrong size.
    #[error("it takes {expected} bytes, but was given {given}")]
    #[non_exhaustive]
    Size {
        /// The size in the kernel.
        expected: usize,
        /// The size passed.
        given: usize,
    },
    /// A value or a buffer's elements have the wrong type.
    #[error("it takes {expected}, but was given {given}")]
    #[non_exhaustive]
    Type {
        /// The Rust type that stands for the kernel's or for its lanes, such as `f32`.
        expected: &'static str,
        /// The type passed.
        given: &'static str,
    },
    /// A value was passed for a pointer, or the like.
    #[error("it takes {expected}, but was given {given}")]
    #[non_exhaustive]
    Kind {
        /// What the kernel takes.
        expected: &'static str,
        /// What was passed.
        given: &'static str,
    },
    /// A shared borrow was passed where the kernel may write.
    #[error("the kernel may write it; pass the buffer as `&mut`, or declare the pointer `const`")]
    NotMutable,
    /// The kernel writes an image whose format it can only read.
    #[error("the kernel writes it, and kernels can only read its format")]
    ReadOnlyFormat,
    /// The buffer is not mapped on the queue's GPU.
    #[error("the queue's GPU has no access to the buffer; call `allow_access`")]
    NoAccess,
}
