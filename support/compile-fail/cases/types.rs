//! What the types of `hsa` rule out.

use std::sync::Arc;

use hsa::{Agent, Buffer, Kept, KernelArg, Launch, Signal};

fn device_memory_is_borrowed(buffer: &Buffer<u32>) {
    let _ = buffer.as_slice();
}

// A GPU can write any bits, so a type such as `bool` cannot be an element.
fn element_is_not_plain_data<T: Copy + 'static>(gpu: Agent) {
    let _ = gpu.zeroed::<T>(1);
}

fn recording_writes_a_shared_buffer(shared: Kept<Arc<Buffer<u32>>>) {
    let _ = shared.write();
}

fn host_reference_is_an_argument(launch: Launch<'_>, values: &[f32]) {
    let _ = launch.arg(values);
}

// A launch looks at each argument twice and relies on it not to change, so the trait is sealed.
struct Fickle;
impl KernelArg for Fickle {}

// A handle is a pointer that ROCr follows.
fn handle_is_made_from_a_number() {
    let _ = Signal::from_raw(hsa::sys::hsa_signal_t { handle: 1 });
}

fn main() {}
