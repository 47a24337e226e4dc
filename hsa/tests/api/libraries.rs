//! Files with several code objects, and C++ names.

#[allow(dead_code)]
#[path = "../../../code-object/tests/reader/elf_writer.rs"]
mod elf_writer;
#[allow(dead_code)]
#[path = "../../../code-object/tests/reader/forge.rs"]
mod forge;

use std::fs;

use comgr::Source;
use hsa::code_object::BundleWriter;
use hsa::{Error, Grid, TargetId};
use kfd_sim_control::Scope;

use crate::support::*;
use crate::{assert_fails, tests};

tests! {
    Gpu => [
        every_kernel_and_global_of_every_bundle_is_reached,
        kernels_are_found_by_their_cpp_names,
        a_code_object_that_cannot_load_fails_alone,
        a_librarys_code_is_found_in_its_kpack_archives,
        the_suggested_size_launches,
    ];
    Simulator => [a_code_object_loads_once_on_first_use];
}

/// A bundle, as HIP's compiler makes one for each source file.
fn bundle_for(target: &TargetId, source: Source) -> Outcome<Vec<u8>> {
    let build = comgr::Build::new(source).target(target.clone());
    let built = build.option("-Wl,--warn-unresolved-symbols").executable()?;
    let mut bundle = BundleWriter::new()
        .add(target.clone(), built.bytes())
        .to_vec();
    bundle.resize(bundle.len().next_multiple_of(4096), 0);
    Ok(bundle)
}

fn bundle(text: &str) -> Outcome<Vec<u8>> {
    bundle_for(&gpu().target()?, Source::hip("part.hip", text))
}

fn every_kernel_and_global_of_every_bundle_is_reached() -> Outcome {
    let part = |n| {
        bundle(&format!(
            r#"__device__ int repeated = {n}, own{n} = 1{n};
            extern "C" __global__ void only{n}() {{}}
            extern "C" __global__ void everywhere() {{ repeated += own{n}; }}"#
        ))
    };
    let foreign = Source::opencl("foreign.cl", "kernel void foreign() {}");
    let foreign = bundle_for(&"gfx803".parse()?, foreign)?;
    let library = load(gpu(), &[foreign, part(0)?, bundle("")?, part(1)?].concat())?;

    let names = Vec::from_iter(library.metadata().kernels().iter().map(|it| it.name()));
    assert_eq!(names, ["only0", "everywhere", "only1", "everywhere"]);
    assert_eq!(library.global("own1")?.read::<i32>()?, 11);
    assert_eq!(library.global("repeated")?.read::<i32>()?, 0);
    let (first, last) = (library.kernel("everywhere")?, library.kernel_at(3)?);
    assert_eq!(first.address(), library.kernel_at(1)?.address());
    assert_ne!(first.address(), last.address());
    assert_eq!(last.global("repeated")?.read::<i32>()?, 1);
    assert_fails!(
        last.global("own0"),
        Error::Code(hsa::CodeProblem::NoSuchGlobal { .. })
    );
    assert_fails!(
        library.kernel_at(4),
        Error::Code(hsa::CodeProblem::NoKernelAt { .. })
    );
    assert_fails!(
        library.kernel("foreign"),
        Error::Code(hsa::CodeProblem::NoSuchKernel { .. })
    );
    assert_eq!(
        library
            .symbols()?
            .filter(|it| it.name() == "everywhere.kd")
            .count(),
        2
    );

    let kernel = library.kernel("only1")?;
    drop((library, first, last));
    Ok(submit(queue().launch(&kernel).grid(Grid::SINGLE))?.wait()?)
}

fn kernels_are_found_by_their_cpp_names() -> Outcome {
    let scale = "namespace blas {
        template <class T, unsigned N> __global__ void scale(T *x) { *x *= N; }
        template __global__ void scale<float, 2>(float *); }";
    let more = "namespace blas { template __global__ void scale<double, 2>(double *); }
        __global__ void read(float *) {} __global__ void read(const float *) {}";
    let one = bundle(scale)?;
    assert_eq!(
        load(gpu(), &one.repeat(2))?.kernel("scale")?.name(),
        "_ZN4blas5scaleIfLj2EEEvPT_"
    );

    let library = load(gpu(), &[one, bundle(&[scale, more].concat())?].concat())?;
    let double = library.kernel("blas::scale<double, 2>")?;
    assert_eq!(double.name(), "_ZN4blas5scaleIdLj2EEEvPT_");
    assert_fails!(
        library.kernel("scale"),
        Error::AmbiguousKernel { .. },
        "2 kernels",
        "(double*)",
        "(float*)"
    );
    assert_fails!(
        library.kernel("scale<int, 2>"),
        Error::Code(hsa::CodeProblem::NoSuchKernel { .. }),
        "blas::scale<double, ",
        ", read;",
        "`name_expression`"
    );
    let Err(Error::AmbiguousKernel { candidates, .. }) = library.kernel("read") else {
        panic!("`read` is overloaded");
    };
    let found = candidates
        .iter()
        .map(|name| Ok(library.kernel(name)?.name().to_owned()));
    assert_eq!(
        found.collect::<Outcome<Vec<_>>>()?,
        ["_Z4readPKf", "_Z4readPf"]
    );
    Ok(())
}

fn a_code_object_that_cannot_load_fails_alone() -> Outcome {
    let assembly = ".data\n.globl word\n.type word, @object\n.size word, 8\nword: .quad absent\n";
    let broken = bundle_for(&gpu().target()?, Source::assembly("word.s", assembly))?;
    let library = load(
        gpu(),
        &[bundle("__global__ void good() {}")?, broken].concat(),
    )?;
    assert_fails!(
        library.global("word"),
        Error::Code(hsa::CodeProblem::UndefinedSymbol { .. }),
        "`absent`"
    );
    assert_eq!(library.kernel("good")?.name(), "_Z4goodv");
    Ok(())
}

fn a_code_object_loads_once_on_first_use() -> Outcome {
    // An init kernel shows when its code object is loaded.
    let source = Source::opencl(
        "late.cl",
        "kernel void late_init() {} kernel void late() {}",
    );
    let assembly = build(gpu(), source).assembly()?.into_bytes();
    let assembly = String::from_utf8(assembly)?.replace(
        "    .name:           late_init",
        "    .kind: init\n    .name: late_init",
    );
    let late = bundle_for(&gpu().target()?, Source::assembly("late.s", assembly))?;
    let inits = simulator().record(Scope::kernel("late_init"));
    let library = load(
        gpu(),
        &[bundle("__global__ void early() {}")?, late].concat(),
    )?;
    library.kernel("early")?;
    assert_eq!(inits.count(), 0);
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| library.kernel("late").unwrap());
        }
    });
    assert_eq!(inits.count(), 1);
    Ok(())
}

fn a_librarys_code_is_found_in_its_kpack_archives() -> Outcome {
    let target = gpu().target()?;
    let code = |name: &str| {
        let source = Source::opencl("k.cl", format!("kernel void {name}() {{}}"));
        comgr::Build::new(source)
            .target(target.clone())
            .executable()
    };
    let (first, last, plain) = (code("first")?, code("last")?, target.processor());
    let reference = forge::kpack_reference("a.so", &["a_@GFXARCH@.kpack", "more.kpack"]);
    let section = elf_writer::Section::new(".rocm_kpack_ref", elf_writer::PROGBITS, reference);
    let (folder, library) = (tempfile::tempdir()?, elf_writer::write(62, &[section]));
    let path = |name: &str| folder.path().join(name);
    // SAFETY: we compiled all the code that is there.
    let load_file = || unsafe { gpu().load_file(path("a.so")) };

    assert_fails!(load_file(), Error::Code(hsa::CodeProblem::File { .. }));
    fs::write(path("a.so"), &library)?;
    fs::write(path("a_gfx803.kpack"), "never read")?;
    assert_fails!(
        load_file(),
        Error::Code(hsa::CodeProblem::NoKpackArchive { .. })
    );
    assert!(load(gpu(), &library).is_err_and(|error| error.to_string().contains("by its path")));

    let own = [
        ("b.so#0", plain, first.bytes()),
        ("a.so#10", plain, last.bytes()),
    ];
    fs::write(
        path(&format!("a_{plain}.kpack")),
        forge::kpack("zstd-per-kernel", &own),
    )?;
    let more = [
        ("a.so#2", plain, first.bytes()),
        ("a.so#10", plain, first.bytes()),
    ];
    fs::write(path("more.kpack"), forge::kpack("none", &more))?;
    let library = load_file()?;
    let names = Vec::from_iter(library.metadata().kernels().iter().map(|it| it.name()));
    assert_eq!(names, ["first", "last"]);
    Ok(submit(queue().launch(&library.kernel("last")?).grid(Grid::SINGLE))?.wait()?)
}

fn the_suggested_size_launches() -> Outcome {
    let kernel = load(gpu(), &bundle(r#"extern "C" __global__ void k() {}"#)?)?.kernel("k")?;
    // Only one work-group of 64 has room for its LDS.
    let size = kernel.suggested_workgroup_size(|size| size * 1024).unwrap();
    assert_eq!(
        (size, kernel.suggested_workgroup_size(|_| usize::MAX)),
        (64, None)
    );
    let occupancy = kernel.footprint().unwrap().occupancy(256, 0);
    assert_eq!(occupancy.waves_per_simd(), occupancy.max_waves_per_simd());
    let queue = queue();
    let launch = queue.launch(&kernel).dynamic_group_memory(size * 1024);
    Ok(submit(launch.grid(Grid::exact(size, size)?))?.wait()?)
}
