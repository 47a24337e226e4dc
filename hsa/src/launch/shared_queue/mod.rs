//! ROCr's one cooperative queue of a GPU, which HIP fills too.
//!
//! We give it only what can run at once, so it never waits for work that waits for the program.

pub(crate) mod barrier_setup;

use std::sync::Mutex;
use std::sync::atomic::Ordering::{AcqRel, Acquire};
use std::time::{Duration, Instant};

use once_cell::sync::OnceCell;

use self::barrier_setup::BarrierSetup;
use crate::binding::{Address, Agent, Borrowed, Command, HardwareQueue, Packet, Signal};
use crate::common::lock;
use crate::launch::error::Result;
use crate::launch::pools::Pools;

/// After this long, another producer's last kernel is taken for a whole launch.
const PATIENCE: Duration = Duration::from_secs(10);

pub(crate) struct SharedQueue {
    pools: &'static Pools,
    gpu: Agent,
    queue: Borrowed<'static, HardwareQueue>,
    setup: OnceCell<BarrierSetup>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The write index after our last packets.
    end: u64,
    /// The write index at which we found another's launch half submitted, and since when.
    stalled: Option<(u64, Instant)>,
    /// What our packets name. The last signal of each pair is negative once they have passed.
    signals: Vec<[Signal; 2]>,
}

impl SharedQueue {
    pub(crate) fn new(pools: &'static Pools, gpu: Agent) -> Result<Self> {
        Ok(Self {
            pools,
            gpu,
            queue: HardwareQueue::cooperative(gpu)?,
            setup: OnceCell::new(),
            state: Mutex::default(),
        })
    }

    /// The packet that sets the hardware's barrier up for the launch that has this record.
    pub(crate) fn setup(&self, record: Address) -> Result<Packet> {
        let setup = self
            .setup
            .get_or_try_init(|| BarrierSetup::new(self.pools, self.gpu))?;
        Ok(setup.packet(record))
    }

    /// Keeps signals until the last is negative.
    pub(crate) fn keep(&self, signals: [Signal; 2]) {
        let kept = &mut lock(&self.state).signals;
        kept.retain(|[_, last]| last.load(Acquire).is_ok_and(|value| value >= 0));
        kept.push(signals);
    }

    /// Submits packets with nothing between them. Returns false if that must be tried again later.
    ///
    /// # Safety
    ///
    /// The packets are harmless to run, and what they name stays valid until they have ended.
    pub(crate) unsafe fn submit(&self, packets: [Packet; 2]) -> Result<bool> {
        let (queue, state) = (&self.queue, &mut *lock(&self.state));
        let (first, read) = (queue.write_index()?, queue.read_index()?);
        let end = first + packets.len() as u64;
        if end > read + u64::from(queue.size()) {
            return Ok(false);
        }
        if first != state.end && self.may_be_setup(first - 1, read)? {
            let stalled = state.stalled.filter(|it| it.0 == first);
            let (_, since) = state
                .stalled
                .insert(stalled.unwrap_or((first, Instant::now())));
            if since.elapsed() < PATIENCE {
                return Ok(false);
            }
        }
        // SAFETY: HIP moves the index atomically too, the slots are free, and the caller vouches
        // for the packets.
        unsafe {
            if queue.indices().compare_and_swap_write(first, end, AcqRel)? != first {
                return Ok(false);
            }
            state.end = end;
            for (index, packet) in (first..).zip(packets) {
                queue.write(index, packet);
            }
            queue.ring_doorbell(end - 1)?;
        }
        Ok(true)
    }

    /// HIP submits a launch's setup of the barrier, which has one work-item, and then the launch.
    /// Ours must not come between them.
    fn may_be_setup(&self, index: u64, read: u64) -> Result<bool> {
        // SAFETY: we write only under the lock, which the caller holds.
        let mut bytes = unsafe { self.queue.peek(index) }?.to_bytes();
        if index >= read && Packet::from_bytes(bytes).command() == Command::Invalid {
            return Ok(true);
        }
        // The GPU may have overwritten the type. A barrier has zeros where a dispatch has its size.
        bytes[0] = hsa_sys::HSA_PACKET_TYPE_KERNEL_DISPATCH.0 as u8;
        let command = Packet::from_bytes(bytes).command();
        Ok(
            matches!(command, Command::Dispatch(it) if it.workgroup_size == [1; 3] && it.grid_size == [1; 3]),
        )
    }
}
