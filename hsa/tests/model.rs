//! Random sequences of everything that uses a buffer, compared with the same done to vectors.
//!
//! The comparison shows work that ran out of order, and the simulator's fence check shows work
//! that could have. Buffers are a few elements long, so that uses often meet.

mod support;

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, mpsc};
use std::time::Duration;

use anyhow::{Context, ensure};
use fastrand::Rng;
use hsa::{
    Agent, Buffer, Completion, Executable, Grid, HostBuffer, Kept, MemoryFlags, PinnedBuffer,
};
use hsa::{AnyArg, Queue, Recording, Rectangle, Slice, SliceMut};
use kfd_sim_control::Gate;
use support::*;

tests! {
    Alone(&[("KFD_SIM_GPUS", "gfx1030")]) => [
        random_work_matches_the_model,
        random_work_on_shared_queues_matches_the_model,
    ];
    Alone(&[("KFD_SIM_GPUS", "gfx1030,gfx90a")]) => [
        random_work_on_two_gpus_matches_the_model,
    ];
}

fn main() -> std::process::ExitCode {
    harness::main(&[TESTS])
}

const STEPS: usize = 800;
const MOST_TENSORS: usize = 8;

/// Without an emulator a kernel changes nothing, in the model too.
static KERNELS_RUN: LazyLock<bool> = LazyLock::new(support::harness::kernels_run);

fn random_work_matches_the_model() -> Outcome {
    (0..2).try_for_each(|_| Model::run(&[]))
}

fn random_work_on_two_gpus_matches_the_model() -> Outcome {
    if runtime().gpus().count() < 2 {
        return skip("there is one GPU");
    }
    random_work_matches_the_model()
}

fn random_work_on_shared_queues_matches_the_model() -> Outcome {
    let mut rng = Rng::new();
    let shared = [Stream::new(&mut rng)?, Stream::new(&mut rng)?];
    std::thread::scope(|scope| {
        let threads = [(); 3].map(|()| scope.spawn(|| Model::run(&shared)));
        (threads.into_iter()).try_for_each(|thread| thread.join().unwrap())
    })
}

/// A queue of any GPU, in order or not, with the kernels loaded there.
#[derive(Clone)]
struct Stream {
    queue: Arc<Queue>,
    gpu: usize,
}

static PROGRAMS: LazyLock<Vec<Executable>> = LazyLock::new(|| {
    let program = |gpu| load(gpu, kernels(gpu).executable().unwrap().bytes()).unwrap();
    runtime().gpus().map(program).collect()
});

impl Stream {
    fn new(rng: &mut Rng) -> Outcome<Self> {
        let gpu = rng.usize(..PROGRAMS.len());
        let builder = runtime().gpus().nth(gpu).unwrap().queue().size(64);
        let queue = builder
            .overlap(rng.bool())
            .profiling(rng.u8(..4) == 0)
            .build()?;
        Ok(Self {
            queue: Arc::new(queue),
            gpu,
        })
    }

    fn launch(&self, name: &str, items: usize, args: &mut [AnyArg<'_>]) -> Outcome<Completion> {
        let (kernel, grid) = (PROGRAMS[self.gpu].kernel(name)?, Grid::exact(items, items)?);
        Ok(submit(self.queue.launch(&kernel).grid(grid).args(args))?)
    }
}

enum AnyBuffer {
    Device(Buffer<u32>),
    Host(HostBuffer<u32>),
    Pinned(PinnedBuffer<u32>),
}

/// Evaluates an expression for whichever kind of buffer it is. `$kind` wraps another of that kind.
macro_rules! with_buffer {
    ($any:expr, |$buffer:ident $(, $kind:ident)?| $body:expr) => {
        match $any {
            AnyBuffer::Device($buffer) => { $(let $kind = AnyBuffer::Device;)? $body }
            AnyBuffer::Host($buffer) => { $(let $kind = AnyBuffer::Host;)? $body }
            AnyBuffer::Pinned($buffer) => { $(let $kind = AnyBuffer::Pinned;)? $body }
        }
    };
}

/// A buffer, and what it should hold.
struct Tensor {
    buffer: AnyBuffer,
    values: Vec<u32>,
}

impl Tensor {
    fn new(rng: &mut Rng) -> Outcome<Self> {
        let gpu = runtime().gpus().nth(rng.usize(..PROGRAMS.len())).unwrap();
        let values = vec![0; rng.usize(2..=8)];
        let len = values.len();
        let mut buffer = match rng.u8(..7) {
            0 | 1 => AnyBuffer::Device(gpu.zeroed(len)?),
            2 => {
                let mut buffer = gpu.uncleared(len)?;
                buffer.fill_async(0)?;
                AnyBuffer::Device(buffer)
            }
            3 => {
                let mut owner = gpu.upload(&values)?;
                (runtime().gpus()).try_for_each(|gpu| owner.allow_access(gpu))?;
                // SAFETY: the owner keeps the memory, and is not used again.
                AnyBuffer::Device(unsafe { gpu.adopt(owner.address(), len, owner) }?)
            }
            4 => AnyBuffer::Host(gpu.host_zeroed(len)?),
            5 => AnyBuffer::Host(coarse_grained_host_buffer(len)?),
            _ => AnyBuffer::Pinned(gpu.pin(values.clone())?),
        };
        for gpu in runtime().gpus() {
            with_buffer!(&mut buffer, |buffer| buffer.allow_access(gpu))?;
        }
        Ok(Self { buffer, values })
    }

    fn slice(&self, range: &Range<usize>) -> Slice<'_, u32> {
        with_buffer!(&self.buffer, |buffer| buffer.slice(range.clone())).unwrap()
    }

    fn slice_mut(&mut self, range: &Range<usize>) -> SliceMut<'_, u32> {
        with_buffer!(&mut self.buffer, |buffer| buffer.slice_mut(range.clone())).unwrap()
    }

    fn whole(&self) -> Range<usize> {
        0..self.values.len()
    }

    /// Some `len` elements. The check sees a kernel use only its first, so most ranges start alike.
    fn range(&self, rng: &mut Rng, len: usize) -> Range<usize> {
        let start = if rng.bool() {
            0
        } else {
            rng.usize(..=self.values.len() - len)
        };
        start..start + len
    }

    fn any_range(&self, rng: &mut Rng) -> Range<usize> {
        let len = rng.usize(1..=self.values.len());
        self.range(rng, len)
    }

    fn check(&self, range: Range<usize>) -> Outcome {
        let (found, expected) = (self.slice(&range).to_vec()?, &self.values[range]);
        ensure!(found == expected, "found {found:?}, not {expected:?}");
        Ok(())
    }
}

/// Unlike other host memory, a GPU may cache this until a system-scope acquire.
fn coarse_grained_host_buffer(len: usize) -> Outcome<HostBuffer<u32>> {
    let cpu: Agent = runtime().cpus().next().unwrap();
    let mut pools = cpu.memory_pools()?;
    let pool = pools.find(|pool| pool.flags().unwrap().contains(MemoryFlags::COARSE_GRAINED));
    Ok(pool.unwrap().host_zeroed(len)?)
}

/// `b[0] = a[0]; a[0] = value`, for whichever buffers are put in the two places.
struct Exchange {
    recording: Recording,
    places: [Kept<Buffer<u32>>; 2],
}

impl Exchange {
    fn new(gpu: Agent, program: &Executable) -> Outcome<Self> {
        let (mut recording, queue) = (Recording::new(), gpu.queue().size(64).build()?);
        let places @ [a, b] = [gpu.zeroed(1)?, gpu.zeroed(1)?].map(|it| recording.keep(it));
        for (name, mut args) in [
            ("copy", [a.read(), b.write()]),
            ("store", [a.write(), AnyArg::value(0u32)]),
        ] {
            let kernel = program.kernel(name)?;
            let launch = queue.launch(&kernel).grid(Grid::SINGLE);
            launch.args(&mut args).record(&mut recording)?;
        }
        Ok(Self { recording, places })
    }

    fn swap(&mut self, buffers: [&mut Buffer<u32>; 2]) -> Outcome {
        for (place, buffer) in self.places.into_iter().zip(buffers) {
            std::mem::swap(self.recording.get_mut(place)?, buffer);
        }
        Ok(())
    }
}

struct Model {
    rng: Rng,
    tensors: Vec<Tensor>,
    streams: Vec<Stream>,
    /// By GPU.
    exchanges: Vec<Exchange>,
    latest: Option<Completion>,
    /// Takes gates to a thread that opens each after a moment.
    opener: mpsc::Sender<Gate>,
}

type Step = fn(&mut Model) -> Outcome;

/// Each step, with how often it is taken.
const CHOICES: &[(usize, &str, Step)] = &[
    (6, "store", Model::store),
    (8, "copy by kernel", |model| model.copy(true)),
    (3, "copy", |model| model.copy(false)),
    (3, "use both sides", Model::use_both_sides),
    (1, "copy within", Model::copy_within),
    (1, "copy a rectangle", Model::copy_rectangle),
    (2, "fill", Model::fill),
    (2, "write", Model::write),
    (3, "read", Model::read),
    (4, "replay", Model::replay),
    (1, "split", Model::split),
    (2, "join", Model::join),
    (1, "replace a buffer", Model::replace_tensor),
    (1, "wait", Model::wait),
    (2, "stall or replace a queue", Model::disturb_queue),
];

impl Model {
    /// `TEST_SEED` repeats a sequence, though not its timing.
    fn run(shared: &[Stream]) -> Outcome {
        static RUNS: AtomicU64 = AtomicU64::new(0);
        let first =
            std::env::var("TEST_SEED").map_or(Ok(fastrand::u64(..1 << 32)), |it| it.parse())?;
        let seed = first + RUNS.fetch_add(1, Ordering::Relaxed);
        eprintln!("seed {seed}");
        let (mut rng, (opener, gates)) = (Rng::with_seed(seed), mpsc::channel());
        std::thread::spawn(move || {
            for _gate in gates {
                std::thread::sleep(Duration::from_millis(1));
            }
        });
        let own = (0..3).map(|_| Stream::new(&mut rng));
        let streams = own
            .chain(shared.iter().cloned().map(Ok))
            .collect::<Outcome<_>>()?;
        let exchanges = runtime().gpus().zip(&*PROGRAMS);
        let mut model = Self {
            tensors: (0..4)
                .map(|_| Tensor::new(&mut rng))
                .collect::<Outcome<_>>()?,
            exchanges: exchanges
                .map(|(gpu, program)| Exchange::new(gpu, program))
                .collect::<Outcome<_>>()?,
            latest: None,
            rng,
            streams,
            opener,
        };
        let choices = CHOICES.iter();
        let choices: Vec<_> = choices
            .flat_map(|it| std::iter::repeat_n(it, it.0))
            .collect();
        for index in 0..STEPS {
            // Steps work on the first tensors and the first stream.
            model.rng.shuffle(&mut model.tensors);
            if model.rng.u8(..3) == 0 {
                model.rng.shuffle(&mut model.streams);
            }
            let (_, name, step) = model.rng.choice(&choices).unwrap();
            step(&mut model).with_context(|| format!("step {index}, {name}, of seed {seed}"))?;
        }
        (model.tensors.iter()).try_for_each(|tensor| tensor.check(tensor.whole()))
    }

    fn store(&mut self) -> Outcome {
        let (tensor, value) = (&mut self.tensors[0], self.rng.u32(..));
        let range = tensor.any_range(&mut self.rng);
        let args = &mut [tensor.slice_mut(&range).into(), AnyArg::value(value)];
        self.latest = Some(self.streams[0].launch("store", range.len(), args)?);
        if *KERNELS_RUN {
            tensor.values[range].fill(value);
        }
        Ok(())
    }

    fn copy(&mut self, by_kernel: bool) -> Outcome {
        let [from, to, ..] = &mut self.tensors[..] else {
            unreachable!()
        };
        let len = self.rng.usize(1..=from.values.len().min(to.values.len()));
        let (source, destination) = (from.range(&mut self.rng, len), to.range(&mut self.rng, len));
        let (reader, mut writer) = (from.slice(&source), to.slice_mut(&destination));
        self.latest = Some(if by_kernel {
            self.streams[0].launch("copy", len, &mut [reader.into(), writer.into()])?
        } else {
            writer.copy_from_async(reader)?
        });
        if *KERNELS_RUN || !by_kernel {
            to.values[destination].copy_from_slice(&from.values[source]);
        }
        Ok(())
    }

    /// One queue copies the first element across a split, and another overwrites one side.
    fn use_both_sides(&mut self) -> Outcome {
        let (tensor, value) = (&mut self.tensors[0], self.rng.u32(..));
        let whole @ Range { end: 2.., .. } = tensor.whole() else {
            return Ok(());
        };
        let mid = self.rng.usize(1..whole.end);
        let (mut front, mut back) = tensor.slice_mut(&whole).split_at_mut(mid)?;
        let args = &mut [front.slice(..)?.into(), back.slice_mut(..)?.into()];
        self.streams[0].launch("copy", 1, args)?;
        let (side, start) = if self.rng.bool() {
            (&mut front, 0)
        } else {
            (&mut back, mid)
        };
        let args = &mut [side.slice_mut(..)?.into(), AnyArg::value(value)];
        self.streams[self.rng.usize(..2)].launch("store", 1, args)?;
        if *KERNELS_RUN {
            tensor.values[mid] = tensor.values[0];
            tensor.values[start] = value;
        }
        Ok(())
    }

    fn copy_within(&mut self) -> Outcome {
        let tensor = &mut self.tensors[0];
        let source = tensor.any_range(&mut self.rng);
        let destination = tensor.range(&mut self.rng, source.len()).start;
        (tensor.slice_mut(&tensor.whole())).copy_within_async(source.clone(), destination)?;
        tensor.values.copy_within(source, destination);
        Ok(())
    }

    /// Copies two rows of bytes, with pitches that a copy engine may or may not take.
    fn copy_rectangle(&mut self) -> Outcome {
        let [from, to, ..] = &mut self.tensors[..] else {
            unreachable!()
        };
        let width = self.rng.usize(1..=2);
        let [from_pitch, to_pitch] = [&*from, &*to].map(|tensor| match tensor.values.len() {
            2.. if self.rng.bool() => 4,
            _ => 2,
        });
        let shape = Rectangle::new(width, 2)
            .source_pitch(from_pitch)
            .destination_pitch(to_pitch);
        let source = from.slice(&from.whole()).cast::<u8>()?;
        (to.slice_mut(&to.whole()).cast()?).copy_2d_from_async(source, shape)?;
        let [from, to] = [from, to].map(|it| bytemuck::cast_slice_mut::<_, u8>(&mut it.values));
        for row in 0..2 {
            to[row * to_pitch..][..width].copy_from_slice(&from[row * from_pitch..][..width]);
        }
        Ok(())
    }

    fn fill(&mut self) -> Outcome {
        let (tensor, value) = (&mut self.tensors[0], self.rng.u32(..));
        let range = tensor.any_range(&mut self.rng);
        match self.rng.u8(..4) {
            0 => tensor.slice_mut(&range).fill(value)?,
            _ => self.latest = Some(tensor.slice_mut(&range).fill_async(value)?),
        }
        tensor.values[range].fill(value);
        Ok(())
    }

    fn write(&mut self) -> Outcome {
        let tensor = &mut self.tensors[0];
        let range = tensor.any_range(&mut self.rng);
        let values: Vec<_> = range.clone().map(|_| self.rng.u32(..)).collect();
        match &mut tensor.buffer {
            AnyBuffer::Host(host) => host.as_mut_slice()?[range.clone()].copy_from_slice(&values),
            _ => tensor.slice_mut(&range).write(&values)?,
        }
        tensor.values[range].copy_from_slice(&values);
        Ok(())
    }

    fn read(&mut self) -> Outcome {
        let tensor = &self.tensors[0];
        tensor.check(tensor.any_range(&mut self.rng))
    }

    fn replay(&mut self) -> Outcome {
        let mut on_device = self.tensors.iter_mut().filter_map(|tensor| match tensor {
            Tensor {
                buffer: AnyBuffer::Device(buffer),
                values,
            } => Some((buffer, values)),
            _ => None,
        });
        let (Some(a), Some(b)) = (on_device.next(), on_device.next()) else {
            return self.replace_tensor();
        };
        let stream = &self.streams[0];
        let exchange = &mut self.exchanges[stream.gpu];
        exchange.swap([a.0, b.0])?;
        for _ in 0..self.rng.u8(1..=2) {
            let value = self.rng.u32(..);
            exchange.recording.set_arg(1, 1, value)?;
            // SAFETY: each kernel touches the first element of buffers that have one.
            self.latest = Some(unsafe { stream.queue.replay(&mut exchange.recording) }?);
            if *KERNELS_RUN {
                b.1[0] = std::mem::replace(&mut a.1[0], value);
            }
        }
        exchange.swap([a.0, b.0])
    }

    fn split(&mut self) -> Outcome {
        let has_room = self.tensors.len() < MOST_TENSORS;
        let tensor = &mut self.tensors[0];
        if has_room && tensor.values.len() > 1 {
            let at = self.rng.usize(1..tensor.values.len());
            let buffer = with_buffer!(&mut tensor.buffer, |buffer, kind| kind(
                buffer.split_off(at)?
            ));
            let values = tensor.values.split_off(at);
            self.tensors.push(Tensor { buffer, values });
        }
        Ok(())
    }

    /// Offers the last tensor to each of the others.
    fn join(&mut self) -> Outcome {
        use AnyBuffer::{Device, Host, Pinned};
        if self.tensors.len() == 2 {
            return Ok(());
        }
        let Tensor { mut buffer, values } = self.tensors.pop().unwrap();
        for tensor in &mut self.tensors {
            let joined = match (&mut tensor.buffer, buffer) {
                (Device(a), Device(b)) => a.unsplit(b).map_err(|it| Device(it.into_buffer())),
                (Host(a), Host(b)) => a.unsplit(b).map_err(|it| Host(it.into_buffer())),
                (Pinned(a), Pinned(b)) => a.unsplit(b).map_err(|it| Pinned(it.into_buffer())),
                (_, other) => Err(other),
            };
            let Err(refused) = joined else {
                tensor.values.extend(values);
                return Ok(());
            };
            buffer = refused;
        }
        self.tensors.push(Tensor { buffer, values });
        Ok(())
    }

    /// Drops a buffer, perhaps in use. The next may well get its memory.
    fn replace_tensor(&mut self) -> Outcome {
        self.tensors.swap_remove(0);
        while self.tensors.len() < 4 {
            self.tensors.push(Tensor::new(&mut self.rng)?);
        }
        Ok(())
    }

    fn wait(&mut self) -> Outcome {
        let Some(latest) = self.latest.take() else {
            return Ok(());
        };
        match self.rng.u8(..5) {
            0 => latest.wait()?,
            1 => pollster::block_on(latest)?,
            2 => drop(latest.is_done()?),
            3 => drop(self.streams[0].queue.barrier_and([&latest])?),
            _ => self.streams[0].queue.synchronize()?,
        }
        Ok(())
    }

    /// Holding a queue back lets work that fails to wait for it run first.
    fn disturb_queue(&mut self) -> Outcome {
        match self.rng.u8(..4) {
            0 => self.streams[0] = Stream::new(&mut self.rng)?,
            _ if harness::is_real() => {}
            _ => self.opener.send(hold(&self.streams[0].queue)).unwrap(),
        }
        Ok(())
    }
}
