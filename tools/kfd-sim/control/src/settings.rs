/// What the driver has been told about a queue, from
/// [`Simulator::queue_settings`](crate::Simulator::queue_settings). None of it changes how work runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[repr(C)]
pub struct QueueSettings {
    /// From 0 to 15. A new queue has 7.
    pub priority: u32,
    /// A bit for each compute unit that its kernels may use.
    pub cu_mask: u32,
    /// Whether it has the GPU's hardware barriers (GWS).
    pub is_cooperative: bool,
}
