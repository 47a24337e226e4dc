//! Hardware queues: rings of packets that a GPU reads.

mod hardware;
mod settings;
mod writer;

pub(super) use hardware::CREATING;
pub use hardware::HardwareQueue;
pub use settings::Priority;
pub use writer::PacketWriter;
