//! Sets of GPUs.

use crate::binding::{Agent, DeviceKind};

/// A set of GPUs. The driver numbers at most 128 of them.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct GpuSet(u128);

impl GpuSet {
    pub(crate) const ALL: Self = Self(u128::MAX);

    /// The set that holds only `agent`, which is empty unless that is a GPU.
    #[inline]
    pub(crate) fn of(agent: Agent) -> Self {
        Self(u128::from(agent.kind() == DeviceKind::Gpu) << (agent.ordinal() % 128))
    }

    #[inline]
    pub(crate) fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub(crate) fn contains(self, agent: Agent) -> bool {
        self.intersects(Self::of(agent))
    }

    pub(crate) fn with(self, agent: Agent) -> Self {
        Self(self.0 | Self::of(agent).0)
    }
}
