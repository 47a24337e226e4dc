//! Builds a source for each GPU and wave size, and runs its kernels.

use std::process::Command;
use std::{env, fmt};

use bytemuck::Pod;
use comgr::{Build, Cache, Source};
use hsa::{Agent, Arguments, Completion, Executable, Grid, Launch, Queue, Runtime};

pub struct Program {
    pub gpu: Agent,
    pub generation: u32,
    pub lanes: usize,
    pub queue: Queue,
    executable: Executable,
}

pub fn gpus() -> impl Iterator<Item = Agent> {
    let advice = "run these tests with `cargo xtask sim -- cargo test`";
    Runtime::get().expect(advice).gpus()
}

/// An OpenCL source, built for every GPU and wave size.
pub fn programs(source: &str, options: &[&str]) -> Vec<Program> {
    let for_gpu = |gpu: Agent| {
        let has_wave32 = gpu.target().unwrap().has_wave32();
        let sizes = has_wave32.then_some(32).into_iter().chain([64]);
        sizes.map(move |lanes| Program::new(gpu, lanes, source, options))
    };
    gpus().flat_map(for_gpu).collect()
}

impl Program {
    pub fn new(gpu: Agent, lanes: usize, source: &str, options: &[&str]) -> Self {
        let built = Build::new(Source::opencl("test.cl", source))
            .target(gpu.target().unwrap())
            .standard("CL2.0")
            .wavefront_size(lanes as u32)
            .define("GENERATION", generation(gpu))
            .define("LANES", lanes)
            .options(options.iter().copied())
            .cache(&Cache::new(concat!(
                env!("CARGO_TARGET_TMPDIR"),
                "/emulator"
            )))
            .executable()
            .unwrap_or_else(|error| panic!("{error}"));
        Self::load(gpu, lanes, built.bytes())
    }

    pub fn load(gpu: Agent, lanes: usize, code: &[u8]) -> Self {
        Self {
            gpu,
            generation: generation(gpu),
            lanes,
            queue: gpu.queue().build().unwrap(),
            // SAFETY: the tests load only their own kernels.
            executable: unsafe { gpu.load(code) }.unwrap(),
        }
    }

    pub fn kernel(&self, name: &str) -> hsa::Kernel {
        self.executable.kernel(name).unwrap()
    }

    /// Runs a kernel whose only argument is `data`, and returns what that then holds.
    pub fn try_run<T: Pod>(&self, name: &str, grid: Grid, data: &[T]) -> hsa::Result<Vec<T>> {
        let (kernel, mut data) = (self.kernel(name), self.gpu.upload(data)?);
        let launch = self.queue.launch(&kernel).grid(grid).arg(&mut data);
        submit(launch)?.wait()?;
        data.to_vec()
    }

    pub fn run<T: Pod>(&self, name: &str, grid: Grid, data: &[T]) -> Vec<T> {
        let outcome = self.try_run(name, grid, data);
        outcome.unwrap_or_else(|error| panic!("{name} on {self}: {error}"))
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {} lanes", name(self.gpu), self.lanes)
    }
}

pub fn name(gpu: Agent) -> String {
    gpu.name().unwrap().to_string()
}

fn generation(gpu: Agent) -> u32 {
    gpu.target().unwrap().generation().unwrap()
}

/// Runs one `part` of a test in a new process with more `variables`, and returns its standard
/// error. In that process it returns `None`.
pub fn in_own_process(
    test: &str,
    part: &str,
    variables: &[(&str, &str)],
    run: impl FnOnce(),
) -> Option<String> {
    const PART: &str = "EMULATOR_TEST_PART";
    if let Ok(chosen) = env::var(PART) {
        if chosen == part {
            run();
        }
        return None;
    }
    let mut child = Command::new(env::current_exe().unwrap());
    child.args(["--exact", test, "--nocapture"]);
    child.env(PART, part).env_remove("KFD_SIM_QUIET");
    let output = child.envs(variables.iter().copied()).output().unwrap();
    let text = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{text}");
    Some(text.into_owned())
}

pub fn submit(launch: Launch<'_, impl Arguments>) -> hsa::Result<Completion> {
    // SAFETY: the kernels stay within their buffers, or reach memory that the emulator refuses.
    unsafe { launch.submit() }
}

pub fn grid(items: usize, group: usize) -> Grid {
    Grid::exact(items, group).unwrap()
}
