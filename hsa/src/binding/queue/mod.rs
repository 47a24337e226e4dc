//! Hardware queues: rings of packets that a GPU reads.

mod hardware;
mod indices;
mod settings;
mod soft;
mod writer;

pub(super) use hardware::CREATING;
pub use hardware::HardwareQueue;
pub use indices::QueueIndices;
pub use settings::Priority;
pub use soft::SoftQueue;
pub use writer::PacketWriter;
