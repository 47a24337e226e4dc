//! Builds, beside Comgr's plain sequences. Prints `NAME OURS_NS PEER_NS` for each.
//!
//! Ours and every sequence take turns. Each figure is a median of wall time, and the peer is
//! whichever sequence has the lowest.

mod plain;
mod programs;

use std::fmt::Display;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use std::{env, thread};

use comgr::code_object::CodeObject;
use comgr::{Build, Cache, Source, Workers};
use plain::Sequence;

/// Set in a new process to have it time its first build: a number for the source, a space, and
/// either a sequence's index or the folder of our cache.
const FIRST_BUILD: &str = "BENCH_FIRST_BUILD";

fn main() {
    if let Ok(request) = env::var(FIRST_BUILD) {
        return println!("{}", first_build(&request).as_nanos());
    }
    let source = |program: fn(usize) -> String| program(new_number());
    let folder = tempfile::tempdir().unwrap();
    let cache = Cache::new(folder.path());

    for (name, program) in [
        ("build-small", programs::vector_add as _),
        ("build-math", programs::math as _),
    ] {
        compare(
            name,
            31,
            || time(|| ours(Build::new, &source(program), None)),
            |_, sequence| time(|| plain::build(sequence, &source(program))),
        );
    }
    compare(
        "build-first",
        21,
        || in_new_process(tempfile::tempdir().unwrap().path().display()),
        |index, _| in_new_process(index),
    );
    compare(
        "build-next-process",
        21,
        || in_new_process(folder.path().display()),
        |index, _| in_new_process(index),
    );
    compare(
        "cache-hit",
        21,
        || time(|| ours(Build::new, &programs::vector_add(0), Some(&cache))),
        |_, sequence| time(|| plain::build(sequence, &programs::vector_add(0))),
    );

    let workers = Workers::new().unwrap().count(2);
    let sixteen = || [(); 16].map(|()| source(programs::mid_sized));
    compare(
        "parallel",
        3,
        || {
            let (sources, start) = (sixteen(), Instant::now());
            thread::scope(|scope| {
                for text in &sources {
                    scope.spawn(|| time(|| ours(|source| workers.build(source), text, None)));
                }
            });
            start.elapsed()
        },
        |_, sequence| {
            sixteen()
                .iter()
                .map(|text| time(|| plain::build(sequence, text)))
                .sum()
        },
    );
}

/// A number that no source has had.
fn new_number() -> usize {
    static NEXT: AtomicUsize = AtomicUsize::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

fn ours(start: impl Fn(Source) -> Build, text: &str, cache: Option<&Cache>) -> Vec<u8> {
    let build = start(Source::opencl("k.cl", text)).target("gfx1030".parse().unwrap());
    let build = cache.iter().fold(build, |build, cache| build.cache(cache));
    build.executable().unwrap().into_bytes()
}

/// Times a build, and then checks that it gave kernels.
fn time(build: impl FnOnce() -> Vec<u8>) -> Duration {
    let start = Instant::now();
    let bytes = build();
    let elapsed = start.elapsed();
    let object = CodeObject::parse(&bytes).unwrap();
    assert!(!object.metadata().unwrap().kernels().is_empty());
    elapsed
}

/// From before Comgr is loaded to the end of one build.
fn first_build(request: &str) -> Duration {
    let (number, route) = request.split_once(' ').unwrap();
    let text = programs::vector_add(number.parse().unwrap());
    time(|| match route.parse::<usize>() {
        Ok(index) => plain::build(plain::sequences()[index], &text),
        Err(_) => ours(Build::new, &text, Some(&Cache::new(route))),
    })
}

fn in_new_process(route: impl Display) -> Duration {
    let output = Command::new(env::current_exe().unwrap())
        .env(FIRST_BUILD, format!("{} {route}", new_number()))
        .output();
    let nanos = String::from_utf8(output.unwrap().stdout).unwrap();
    Duration::from_nanos(nanos.trim().parse().unwrap())
}

fn compare(
    name: &str,
    rounds: usize,
    ours: impl Fn() -> Duration,
    peer: impl Fn(usize, Sequence) -> Duration,
) {
    let mut filters = env::args().skip(1).filter(|word| !word.starts_with('-'));
    if filters.next().is_some_and(|filter| !name.contains(&filter)) {
        return;
    }
    let round = || {
        let peers = plain::sequences().iter().enumerate();
        let peers = peers.map(|(index, &sequence)| peer(index, sequence));
        [ours()].into_iter().chain(peers).collect::<Vec<_>>()
    };
    // The first round warms both sides, and is not counted.
    let rounds: Vec<_> = (0..=rounds).map(|_| round()).skip(1).collect();
    let median = |column: usize| {
        let mut times: Vec<_> = rounds.iter().map(|round| round[column]).collect();
        times.sort();
        times[times.len() / 2]
    };
    let peers: Vec<_> = plain::sequences().iter().zip((1..).map(median)).collect();
    eprintln!("{name}: ours {:.2?}, plain {peers:.2?}", median(0));
    let fastest = peers.iter().map(|(_, time)| time).min().unwrap();
    println!("{name} {} {}", median(0).as_nanos(), fastest.as_nanos());
}
