//! Checks that each file in `cases/` fails to compile, with the errors in its `.stderr` file.
//!
//! A file holds one kind of error, because an error of an early compiler pass can hide those of
//! later passes. After changing a case, run this with `TRYBUILD=overwrite` and read the new errors.

#[test]
fn misuse_does_not_compile() {
    trybuild::TestCases::new().compile_fail("cases/*.rs");
}

/// The counterpart of `cases/threads.rs`: these types can move between threads and be shared.
const _: () = {
    use hsa::*;

    const fn shareable<T: Send + Sync + 'static>() {}
    shareable::<(Agent, Signal, Queue, Completion, Error)>();
    shareable::<(Executable, Kernel, Global, Loader, &Runtime)>();
    shareable::<(Buffer<f32>, HostBuffer<u8>, PinnedBuffer<u8>)>();
    shareable::<(Slice<'static, u8>, SliceMut<'static, u8>, Launch<'static>)>();
    shareable::<(Recording, Kept<Buffer<u8>>, AnyArg<'static>)>();
    shareable::<(Image, Sampler)>();
};
