//! The lifetime and thread rules, pinned as doctests.
//!
//! Handles can move between threads and be shared:
//!
//! ```
//! fn shareable<T: Send + Sync + 'static>() {}
//! shareable::<(hsa::Agent, hsa::Signal, hsa::Queue, hsa::Completion, hsa::Error)>();
//! shareable::<(hsa::Executable, hsa::Kernel, hsa::Global, hsa::Loader, &hsa::Runtime)>();
//! shareable::<(hsa::Buffer<f32>, hsa::HostBuffer<u8>, hsa::PinnedBuffer<u8>)>();
//! shareable::<(hsa::Slice<'static, u8>, hsa::SliceMut<'static, u8>, hsa::Launch<'static>)>();
//! shareable::<(hsa::Recording, hsa::Kept<hsa::Buffer<u8>>, hsa::AnyArg<'static>)>();
//! ```
//!
//! Device memory is never a slice:
//!
//! ```compile_fail,E0599
//! fn peek(buffer: &hsa::Buffer<u32>) { buffer.as_slice(); }
//! ```
//!
//! A GPU can write any bits, so elements are plain data:
//!
//! ```compile_fail,E0277
//! fn flags(gpu: hsa::Agent) { gpu.zeroed::<bool>(1); }
//! ```
//!
//! Host memory that is borrowed cannot be given to a kernel or a copy to write:
//!
//! ```compile_fail,E0502
//! fn race(launch: hsa::Launch<'_>, host: &mut hsa::HostBuffer<u32>) {
//!     let values = host.as_slice().unwrap();
//!     let _ = launch.arg(&mut *host);
//!     values.len();
//! }
//! ```
//!
//! ```compile_fail,E0502
//! fn race(host: &mut hsa::HostBuffer<u32>, device: &hsa::Buffer<u32>) {
//!     let values = host.as_slice().unwrap();
//!     host.copy_from_async(device);
//!     values.len();
//! }
//! ```
//!
//! Nor can it be read by one while the host may write it:
//!
//! ```compile_fail,E0502
//! fn race(launch: hsa::Launch<'_>, host: &mut hsa::HostBuffer<u32>) {
//!     let values = host.as_mut_slice().unwrap();
//!     let _ = launch.arg(&*host);
//!     values.fill(0);
//! }
//! ```
//!
//! Nor does the borrow outlive its buffer:
//!
//! ```compile_fail,E0515
//! fn dangle<'a>(host: hsa::HostBuffer<u32>) -> &'a [u32] { host.as_slice().unwrap() }
//! ```
//!
//! A copy cannot overlap itself:
//!
//! ```compile_fail,E0502
//! fn shift(buffer: &mut hsa::Buffer<u32>) {
//!     buffer.slice_mut(1..).unwrap().copy_from(buffer.slice(..3).unwrap());
//! }
//! ```
//!
//! A launch borrows its buffers and its kernel until it is submitted:
//!
//! ```compile_fail,E0505
//! fn early(launch: hsa::Launch<'_>, buffer: hsa::Buffer<u32>) {
//!     let launch = launch.arg(&buffer);
//!     drop(buffer);
//!     unsafe { launch.submit() };
//! }
//! ```
//!
//! ```compile_fail,E0505
//! fn early(queue: &hsa::Queue, kernel: hsa::Kernel) {
//!     let launch = queue.launch(&kernel);
//!     drop(kernel);
//!     unsafe { launch.submit() };
//! }
//! ```
//!
//! A recording cannot write what it shares, and replaying is as unsafe as launching:
//!
//! ```compile_fail,E0277
//! fn race(shared: hsa::Kept<std::sync::Arc<hsa::Buffer<u32>>>) { shared.write(); }
//! ```
//!
//! ```compile_fail,E0133
//! fn run(queue: &hsa::Queue, recording: &mut hsa::Recording) { queue.replay(recording); }
//! ```
//!
//! A host reference is not an argument:
//!
//! ```compile_fail,E0277
//! fn pointer(launch: hsa::Launch<'_>, values: &[f32]) { launch.arg(values); }
//! ```
//!
//! A launch looks at each argument twice and trusts it not to change, so users define no kinds:
//!
//! ```compile_fail,E0277
//! struct Fickle;
//! impl hsa::KernelArg for Fickle {}
//! ```
//!
//! Loading and launching are unsafe:
//!
//! ```compile_fail,E0133
//! fn load(gpu: hsa::Agent) { gpu.load(&[]); }
//! ```
//!
//! ```compile_fail,E0133
//! fn run(launch: hsa::Launch<'_>) { launch.submit(); }
//! ```
//!
//! ```compile_fail,E0133
//! fn run(queue: &hsa::Queue, packet: hsa::Packet) { queue.submit_packet(packet); }
//! ```
//!
//! A symbol cannot outlive its executable, or escape the closure that it is lent to:
//!
//! ```compile_fail,E0505
//! fn stale(program: hsa::Executable) {
//!     let symbol = program.symbols().unwrap().next();
//!     drop(program);
//!     drop(symbol);
//! }
//! ```
//!
//! ```compile_fail,E0521
//! fn escape(program: &hsa::Executable) {
//!     let mut kept = None;
//!     program.for_each_symbol(|symbol| kept = Some(symbol));
//! }
//! ```
//!
//! A handler runs on another thread, at any later time:
//!
//! ```compile_fail,E0277
//! fn local(signal: &hsa::Signal, count: std::rc::Rc<u32>) {
//!     signal.notify(hsa::Condition::Equal(0), move |_| drop(count));
//! }
//! ```
//!
//! ```compile_fail,E0521
//! fn borrowed(signal: &hsa::Signal, count: &mut u32) {
//!     signal.notify(hsa::Condition::Equal(0), move |_| *count += 1);
//! }
//! ```
//!
//! A handle is a pointer that ROCr follows, so none can be made from a number:
//!
//! ```compile_fail,E0599
//! hsa::Signal::from_raw(hsa::sys::hsa_signal_t { handle: 1 });
//! ```
