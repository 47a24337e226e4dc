//! Hardware queues: rings of packets that a GPU reads.

mod hardware;
mod settings;
mod writer;

pub use hardware::HardwareQueue;
pub use settings::Priority;
pub use writer::PacketWriter;
