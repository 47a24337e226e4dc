//! What the borrow checker rules out: data races with the GPU, and use after free.

use hsa::{Buffer, Condition, Executable, HostBuffer, Kernel, Launch, Queue, Signal};

fn kernel_writes_what_the_host_reads(launch: Launch<'_>, host: &mut HostBuffer<u32>) {
    let values = host.as_slice().unwrap();
    let _ = launch.arg(&mut *host);
    let _ = values.len();
}

fn copy_writes_what_the_host_reads(host: &mut HostBuffer<u32>, device: &Buffer<u32>) {
    let values = host.as_slice().unwrap();
    let _ = host.copy_from_async(device);
    let _ = values.len();
}

fn kernel_reads_what_the_host_writes(launch: Launch<'_>, host: &mut HostBuffer<u32>) {
    let values = host.as_mut_slice().unwrap();
    let _ = launch.arg(&*host);
    values.fill(0);
}

fn elements_outlive_their_buffer<'a>(host: HostBuffer<u32>) -> &'a [u32] {
    host.as_slice().unwrap()
}

fn copy_overlaps_itself(buffer: &mut Buffer<u32>) {
    let mut back = buffer.slice_mut(1..).unwrap();
    let _ = back.copy_from(buffer.slice(..3).unwrap());
}

fn buffer_is_dropped_before_its_launch(launch: Launch<'_>, buffer: Buffer<u32>) {
    let launch = launch.arg(&buffer);
    drop(buffer);
    let _ = unsafe { launch.submit() };
}

fn kernel_is_dropped_before_its_launch(queue: &Queue, kernel: Kernel) {
    let launch = queue.launch(&kernel);
    drop(kernel);
    let _ = unsafe { launch.submit() };
}

fn symbol_outlives_its_executable(program: Executable) {
    let symbol = program.symbols().unwrap().next();
    drop(program);
    drop(symbol);
}

fn symbol_escapes_its_closure(program: &Executable) {
    let mut kept = None;
    let _ = program.for_each_symbol(|symbol| kept = Some(symbol));
    drop(kept);
}

// A handler can run at any later time.
fn handler_borrows(signal: &Signal, count: &mut u32) {
    let _ = signal.notify(Condition::Equal(0), move |_| *count += 1);
}

fn metadata_node_escapes_its_closure(map: &comgr::Metadata) {
    let mut kept = None;
    let _ = map.for_each_entry(|_, value| kept = Some(value));
    drop(kept);
}

// A symbolizer reads the code object's bytes in place.
fn symbolizer_outlives_its_data(data: comgr::Data) {
    let symbolizer = data.symbolizer().unwrap();
    drop(data);
    let _ = symbolizer.code(0);
}

fn main() {}
