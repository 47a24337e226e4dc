//! Builds that workers finish.

use std::{fs, thread};

use comgr::{Cache, Stage};

use super::*;

pub fn results_are_those_of_this_process() {
    let text =
        |n| format!("#warning {n}\nkernel void k(global int *x) {{ x[get_global_id(0)] = {n}; }}");
    let workers = workers().count(2);
    thread::scope(|scope| {
        for n in 0..4 {
            let (theirs, source) = (opencl(&workers, &text(n)), Source::opencl("k.cl", text(n)));
            scope.spawn(move || {
                let ours = here(source);
                let (theirs, ours) = (theirs.executable().unwrap(), ours.executable().unwrap());
                assert_eq!((theirs.bytes(), theirs.log()), (ours.bytes(), ours.log()));
            });
        }
    });
}

pub fn llvm_options_do_not_reach_other_builds() {
    let text = "kernel void k(global float *x) { *x = x[get_global_id(0)] > 1 ? sin(*x) : x[7]; }";
    let build = |workers: &Workers, is_basic: bool| {
        let options = ["-mllvm", "-vgpr-regalloc=basic"].into_iter();
        let build = opencl(workers, text).options(options.filter(|_| is_basic));
        build.executable().unwrap().into_bytes()
    };
    let (first, second) = (workers().count(1), workers().count(1));
    let (basic, plain) = (build(&first, true), build(&second, false));
    assert_ne!(basic, plain);
    assert_eq!(build(&first, false), plain);
    assert_eq!(build(&second, true), basic);
}

pub fn errors_keep_their_types() {
    let workers = workers();
    let unknown = opencl(&workers, IDLE).target("gfx999".parse().unwrap());
    assert!(matches!(
        unknown.executable(),
        Err(Error::UnknownTarget { .. })
    ));
    let ancient = opencl(&workers, IDLE).code_object_version(1);
    assert!(matches!(
        ancient.executable(),
        Err(Error::Unsupported { .. })
    ));

    let inline = opencl(&workers, "kernel void k() { __asm(\"no_such_op\"); }");
    let Err(Error::Build(error)) = inline.executable() else {
        panic!("it built")
    };
    assert_eq!(error.stage(), Stage::Codegen);
    assert!(
        error.log().contains("no_such_op") && !error.log().contains("comgr-"),
        "{error}"
    );
}

pub fn sources_spread_over_workers_link_the_same() {
    let three = |workers: &Workers, last: &str| {
        opencl(
            workers,
            "#warning first\nint f(int); kernel void k(global int *x) { *x = f(*x); }",
        )
        .source(Source::opencl(
            "f.cl",
            "#warning second\nint f(int n) { return n * N; }",
        ))
        .source(Source::opencl("last.cl", last))
        .define("N", 3)
        .executable()
    };
    let (one, many) = (workers().count(1), workers().count(2));
    let (serial, spread) = (three(&one, IDLE).unwrap(), three(&many, IDLE).unwrap());
    assert_eq!(
        (spread.bytes(), spread.log()),
        (serial.bytes(), serial.log())
    );

    let (serial, spread) = (
        three(&one, "5").unwrap_err(),
        three(&many, "5").unwrap_err(),
    );
    assert_eq!(spread.to_string(), serial.to_string());
}

pub fn the_cache_sees_headers_that_workers_read() {
    let root = tempfile::tempdir().unwrap();
    let build = opencl(&workers().count(2), "#include \"a.h\"")
        .source(Source::opencl("other.cl", IDLE))
        .include_dir(root.path())
        .cache(&Cache::new(root.path().join("cache")));
    for text in ["kernel void a() {}", "kernel void b() {}"] {
        fs::write(root.path().join("a.h"), text).unwrap();
        assert!(!build.executable().unwrap().is_cached());
        assert!(build.executable().unwrap().is_cached());
    }
}
