//! What safe code cannot call.

use hsa::{Address, Agent, Launch, Packet, Queue, Recording};

fn load(gpu: Agent) {
    let _ = gpu.load(&[]);
    let _ = gpu.load_file("saxpy.co");
}

fn run(launch: Launch<'_>, queue: &Queue, packet: Packet, recording: &mut Recording) {
    let _ = launch.submit();
    let _ = queue.submit_packet(packet);
    let _ = queue.replay(recording);
}

fn adopt(gpu: Agent) {
    let _ = gpu.adopt::<u8>(Address::NULL, 0, ());
}

fn main() {}
