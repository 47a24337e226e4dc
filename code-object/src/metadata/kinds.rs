//! The keywords that metadata uses as values.

use std::fmt;

/// Declares an enum of keywords, with an `Unknown` for those that later compilers add.
macro_rules! keywords {
    ($(#[$doc:meta])* $name:ident { $($(#[$about:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$about])* $variant,)*
            /// A keyword newer than this crate.
            Unknown,
        }

        impl $name {
            /// The keyword as metadata spells it.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)*
                    Self::Unknown => "unknown",
                }
            }

            #[inline]
            pub(super) fn from_word(word: &[u8]) -> Self {
                $(if word == $word.as_bytes() { return Self::$variant; })*
                Self::Unknown
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.as_str())
            }
        }
    };
}

keywords! {
    /// What a launcher must put in an [`Argument`](crate::Argument).
    ///
    /// The `Hidden` kinds are not in the kernel's signature: the launcher supplies them.
    ArgumentKind {
        /// A value, copied in.
        ByValue = "by_value",
        /// A pointer to global or constant memory.
        GlobalBuffer = "global_buffer",
        /// The offset of dynamic LDS that the launch allocates: an OpenCL `__local` pointer.
        DynamicSharedPointer = "dynamic_shared_pointer",
        /// A pointer to an OpenCL sampler.
        Sampler = "sampler",
        /// A pointer to an OpenCL image descriptor.
        Image = "image",
        /// A pointer to an OpenCL pipe.
        Pipe = "pipe",
        /// A pointer to an OpenCL device queue.
        Queue = "queue",
        /// The global offset in x.
        HiddenGlobalOffsetX = "hidden_global_offset_x",
        /// The global offset in y.
        HiddenGlobalOffsetY = "hidden_global_offset_y",
        /// The global offset in z.
        HiddenGlobalOffsetZ = "hidden_global_offset_z",
        /// The number of full work-groups in x.
        HiddenBlockCountX = "hidden_block_count_x",
        /// The number of full work-groups in y.
        HiddenBlockCountY = "hidden_block_count_y",
        /// The number of full work-groups in z.
        HiddenBlockCountZ = "hidden_block_count_z",
        /// The work-group size in x.
        HiddenGroupSizeX = "hidden_group_size_x",
        /// The work-group size in y.
        HiddenGroupSizeY = "hidden_group_size_y",
        /// The work-group size in z.
        HiddenGroupSizeZ = "hidden_group_size_z",
        /// The size of the last, partial work-group in x, or 0.
        HiddenRemainderX = "hidden_remainder_x",
        /// The size of the last, partial work-group in y, or 0.
        HiddenRemainderY = "hidden_remainder_y",
        /// The size of the last, partial work-group in z, or 0.
        HiddenRemainderZ = "hidden_remainder_z",
        /// The number of dimensions of the grid.
        HiddenGridDims = "hidden_grid_dims",
        /// An unused slot.
        HiddenNone = "hidden_none",
        /// A pointer to the buffer that OpenCL's `printf` writes.
        HiddenPrintfBuffer = "hidden_printf_buffer",
        /// A pointer to the buffer through which a host thread serves calls.
        HiddenHostcallBuffer = "hidden_hostcall_buffer",
        /// A pointer to the heap behind `malloc` on the device.
        HiddenHeapV1 = "hidden_heap_v1",
        /// A pointer to OpenCL's default device queue.
        HiddenDefaultQueue = "hidden_default_queue",
        /// A pointer that links enqueued kernels to their parent.
        HiddenCompletionAction = "hidden_completion_action",
        /// A pointer for synchronising a cooperative launch.
        HiddenMultigridSyncArg = "hidden_multigrid_sync_arg",
        /// The bytes of dynamic LDS.
        HiddenDynamicLdsSize = "hidden_dynamic_lds_size",
        /// The high half of the private (scratch) aperture's address.
        HiddenPrivateBase = "hidden_private_base",
        /// The high half of the group (LDS) aperture's address.
        HiddenSharedBase = "hidden_shared_base",
        /// A pointer to the queue that the kernel runs on.
        HiddenQueuePtr = "hidden_queue_ptr",
    }
}

keywords! {
    /// The memory that a pointer [`Argument`](crate::Argument) points into.
    AddressSpace {
        /// One work-item's memory.
        Private = "private",
        /// Device or host memory.
        Global = "global",
        /// Global memory that the kernel only reads.
        Constant = "constant",
        /// One work-group's memory (LDS).
        Local = "local",
        /// Private, local or global memory.
        Generic = "generic",
        /// The global data share (GDS).
        Region = "region",
    }
}

keywords! {
    /// How a kernel uses the memory behind an [`Argument`](crate::Argument).
    Access {
        /// It only reads.
        ReadOnly = "read_only",
        /// It only writes.
        WriteOnly = "write_only",
        /// It may do both.
        ReadWrite = "read_write",
    }
}

keywords! {
    /// When a [`Kernel`](crate::Kernel) is to be run.
    KernelKind {
        /// When the program launches it.
        Normal = "normal",
        /// Once after loading, before any other: it runs global constructors.
        Init = "init",
        /// Once before unloading: it runs global destructors.
        Fini = "fini",
    }
}
