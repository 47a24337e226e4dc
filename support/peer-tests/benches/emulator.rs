//! A 256 by 256 matrix product: on the emulator, and as the same loops in scalar Rust. Then that and
//! two other kernels with all checks and with none, each in a process of its own.
//!
//! The emulator runs on one thread. Contenders take turns, and each is timed by the clock. If
//! Oclgrind is installed, it runs the product too, once and on one thread.

use std::hint::black_box;
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use comgr::{Build, Source};
use hsa::{Grid, Runtime};
use peer_tests::bench::{self, Times, wall_time};

const SOURCE: &str = include_str!("emulator.cl");

const N: usize = 256;
const ROUNDS: usize = 11;

fn multiply(a: &[f32], b: &[f32], c: &mut [f32], n: usize) {
    for row in 0..n {
        for column in 0..n {
            let mut sum = 0.0;
            for k in 0..n {
                sum += a[row * n + k] * b[k * n + column];
            }
            c[row * n + column] = sum;
        }
    }
}

/// `None` if Oclgrind is not installed. About a hundredth of its time goes to compiling.
fn oclgrind(a: &[f32], b: &[f32], expected: &[f32]) -> Result<Option<Times>> {
    let folder = tempfile::tempdir()?;
    let list = |matrix: &[f32]| matrix.iter().map(|it| format!("{it} ")).collect::<String>();
    let (a, b, buffer) = (
        list(a),
        list(b),
        format!("size={} float", size_of_val(expected)),
    );
    let launch = format!(
        "multiply.cl multiply {N} {N} 1 16 16 1
        <{buffer}> {a}\n<{buffer}> {b}\n<{buffer} fill=0 dump>\n<size=4 uint> {N}\n"
    );
    fs::write(folder.path().join("multiply.cl"), SOURCE)?;
    fs::write(folder.path().join("launch"), launch)?;

    let mut command = Command::new("oclgrind-kernel");
    command
        .args(["--num-threads", "1", "launch"])
        .current_dir(&folder);
    // It uses the machine's own libraries.
    command
        .env_remove("LD_PRELOAD")
        .env_remove("LD_LIBRARY_PATH");
    let start = Instant::now();
    let output = match command.output() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        output => String::from_utf8(output?.stdout)?,
    };
    let (first, median) = [start.elapsed().as_nanos() as f64; 2].into();
    let product = output
        .lines()
        .filter_map(|line| line.split_once(" = ")?.1.parse::<f32>().ok());
    ensure!(
        product.eq(expected.iter().copied()),
        "Oclgrind's product differs"
    );
    Ok(Some(Times { first, median }))
}

/// Small integers, so that every sum is exact whether or not it is fused.
fn matrices(n: usize) -> [Vec<f32>; 2] {
    [13, 7].map(|period| (0..n * n).map(|i| (i % period) as f32).collect())
}

/// Launches each kernel that is named on standard input, and prints its time.
fn serve() -> Result<()> {
    let gpu = Runtime::get()?.first_gpu()?;
    let build = Build::new(Source::opencl("multiply.cl", SOURCE)).target(gpu.target()?);
    // SAFETY: the code object is built from our own source.
    let executable = unsafe { gpu.load(build.executable()?.bytes()) }?;
    let queue = gpu.queue().build()?;
    for name in io::stdin().lines() {
        let name = name?;
        let n = if name == "add" { 4 * N } else { N };
        let [a, b] = matrices(n);
        let mut expected = Vec::from_iter(a.iter().zip(&b).map(|(a, b)| a + b));
        if name != "add" {
            multiply(&a, &b, &mut expected, n);
        }
        let (a, b, mut c) = (gpu.upload(&a)?, gpu.upload(&b)?, gpu.zeroed::<f32>(n * n)?);
        let (kernel, grid) = (executable.kernel(&name)?, Grid::exact([n, n], [16, 16])?);
        let time = wall_time(|| {
            let launch = queue.launch(&kernel).grid(grid).arg(&a).arg(&b);
            // SAFETY: each buffer has `n` rows of `n` elements.
            Ok(unsafe { launch.arg(&mut c).arg(n as u32).submit() }?.wait()?)
        })?;
        ensure!(c.to_vec()? == expected, "the result of {name} is wrong");
        println!("{time}");
    }
    Ok(())
}

/// Times kernels in a process in which the `allowed` checks are off. That ends with its input.
fn server(allowed: &str) -> Result<impl FnMut(&str) -> Result<f64> + use<>> {
    let mut command = Command::new(env::current_exe()?);
    command.arg("--serve").env("KFD_SIM_ALLOW", allowed);
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let (mut input, output) = child
        .stdin
        .take()
        .zip(child.stdout.take())
        .context("no pipes")?;
    let mut times = BufReader::new(output).lines();
    Ok(move |kernel: &str| {
        writeln!(input, "{kernel}")?;
        Ok(times.next().context("the launch failed")??.parse()?)
    })
}

fn main() -> Result<()> {
    if env::args().any(|it| it == "--serve") {
        return serve();
    }
    let (mut unchecked, mut checked) = (server("all")?, server("")?);
    let ([a, b], mut c) = (matrices(N), vec![0.0; N * N]);
    let mut peer = |_| {
        wall_time(|| {
            let (a, b, c, n) = black_box((&a, &b, &mut c, N));
            multiply(a, b, c, n);
            Ok(())
        })
    };
    let [ours, peer] = bench::compare(1, ROUNDS, [&mut |_| unchecked("multiply"), &mut peer])?;
    bench::report("emulator", ours, peer);
    for (suffix, kernel) in [("", "multiply"), ("-tiled", "tiled"), ("-add", "add")] {
        let [with, without] = bench::compare(
            1,
            ROUNDS,
            [&mut |_| checked(kernel), &mut |_| unchecked(kernel)],
        )?;
        bench::report(&format!("emulator-checked{suffix}"), with, without);
    }
    match oclgrind(&a, &b, &c)? {
        Some(oclgrind) => bench::report("emulator-vs-oclgrind", ours, oclgrind),
        None => eprintln!("Install oclgrind to get its time too"),
    }
    Ok(())
}
