//! Loading code, and its symbols and globals.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};

use comgr::Source;
use hsa::code_object::{self, BundleWriter};
use hsa::{Error, SymbolKind};
use kfd_sim_control::Scope;

use crate::support::*;
use crate::{assert_fails, tests};

tests! {
    Gpu => [
        kernels_are_found_with_or_without_kd,
        ten_times_the_cpp_names_take_ten_times_the_work,
        the_callers_bytes_are_not_kept,
        damaged_objects_never_reach_the_loader,
        a_bundle_gives_its_best_match_or_names_both_targets,
        symbol_closures_can_call_back_stop_and_panic,
        globals_are_read_and_written_at_their_size,
        external_variables_are_defined_or_named,
        an_undefined_symbol_matters_only_if_a_relocation_uses_it,
    ];
    Simulator => [init_and_fini_kernels_run, a_global_waits_for_launches];
}

/// The demangler allocates, so the allocations count its work.
fn ten_times_the_cpp_names_take_ten_times_the_work() -> Outcome {
    let allocations = |count: usize| -> Outcome<_> {
        let mut source = String::from("template <int N> __global__ void tile() {}");
        source.extend((0..count).map(|n| format!("template __global__ void tile<{n}>();")));
        let program = load_build(build(gpu(), Source::hip("tiles.hip", source)))?;
        let before = allocator::allocations();
        for n in 0..count {
            let found = program.kernel(&format!("tile<{n}>"))?;
            assert_eq!(found.name(), format!("_Z4tileILi{n}EEvv"));
        }
        let spent = allocator::allocations() - before;
        assert_fails!(program.kernel("tile"), Error::AmbiguousKernel { .. });
        Ok(spent)
    };
    let (few, many) = (allocations(20)?, allocations(200)?);
    assert!(many < 12 * few, "{few} and {many} allocations");
    Ok(())
}

fn kernels_are_found_with_or_without_kd() -> Outcome {
    let program = kernel("add").executable().clone();
    let (plain, suffixed) = (program.kernel("add")?, program.kernel("add.kd")?);
    assert_eq!(
        (plain.address(), suffixed.name()),
        (suffixed.address(), "add")
    );
    assert_eq!(plain.metadata().explicit_arguments().count(), 4);
    assert_fails!(
        program.kernel("ad"),
        Error::Code(hsa::CodeProblem::NoSuchKernel { .. }),
        "`ad`",
        "store"
    );
    assert_fails!(
        program.kernel("add\0"),
        Error::Code(hsa::CodeProblem::NoSuchKernel { .. })
    );
    assert_fails!(
        program.kernel("counter"),
        Error::Code(hsa::CodeProblem::NoSuchKernel { .. })
    );
    Ok(())
}

fn the_callers_bytes_are_not_kept() -> Outcome {
    let mut misaligned = [&[0], code()].concat();
    let program = load(gpu(), &misaligned[1..])?;
    misaligned.fill(0xff);
    drop(misaligned);
    assert_eq!(program.global("table")?.to_vec::<i32>()?, [2, 3, 5, 7]);
    Ok(())
}

/// ROCr would take each of these at its word, and read past the end.
fn damaged_objects_never_reach_the_loader() -> Outcome {
    for len in [0, 3, 64, code().len() / 2, code().len() - 1] {
        assert_fails!(load(gpu(), &code()[..len]), Error::CodeObject(_));
    }
    let mut overlong = code().to_vec();
    let second_segments_file_size = 64 + 56 + 32;
    overlong[second_segments_file_size + 3] = 0x7f;
    assert_fails!(load(gpu(), &overlong), Error::CodeObject(_));
    Ok(())
}

fn a_bundle_gives_its_best_match_or_names_both_targets() -> Outcome {
    let (ours, other) = (gpu().target()?, "gfx803".parse::<hsa::TargetId>()?);
    let source = Source::opencl("other.cl", "kernel void other() {}");
    let foreign = build(gpu(), source).target(other.clone()).executable()?;
    let mut bundle = BundleWriter::new();
    bundle.add(other, foreign.bytes());
    for bytes in [foreign.bytes(), &bundle.to_vec()] {
        assert_fails!(
            load(gpu(), bytes),
            Error::CodeObject(code_object::Error::NoMatch { .. }),
            "gfx803",
            ours.processor(),
        );
    }
    let program = load(gpu(), &bundle.add(ours.clone(), code()).to_vec())?;
    assert_eq!(program.target(), &ours);
    Ok(())
}

/// ROCr holds the executable's lock, and on some releases the loader's, while it iterates.
fn symbol_closures_can_call_back_stop_and_panic() -> Outcome {
    let add = kernel("add");
    let (program, mut seen) = (add.executable(), Vec::new());
    program.for_each_symbol(|symbol| seen.push((symbol.name().to_owned(), symbol.kind())))?;
    assert!(
        seen.contains(&("add.kd".into(), SymbolKind::Kernel)),
        "{seen:?}"
    );
    assert!(
        seen.contains(&("counter".into(), SymbolKind::Variable)),
        "{seen:?}"
    );

    let found = program.try_for_each_symbol(|symbol| -> Outcome<_> {
        if symbol.name() != "add.kd" {
            return Ok(ControlFlow::Continue(()));
        }
        drop(load(gpu(), code())?);
        assert_eq!(program.kernel(symbol.name())?.address(), symbol.address());
        Ok(ControlFlow::Break(symbol.address()))
    })?;
    assert_eq!(found, Some(add.address()));

    let failed = program.try_for_each_symbol(|_| Err::<ControlFlow<()>, _>(Error::Timeout));
    assert_fails!(failed, Error::Timeout);
    let visit = || program.for_each_symbol(|_| std::panic::resume_unwind(Box::new(())));
    assert!(catch_unwind(AssertUnwindSafe(visit)).is_err());
    assert_eq!(program.symbols()?.count(), seen.len());
    Ok(())
}

fn globals_are_read_and_written_at_their_size() -> Outcome {
    let program = load(gpu(), code())?;
    let (counter, zeroes) = (program.global("counter")?, program.global("zeroes")?);
    assert_fails!(
        program.global("missing"),
        Error::Code(hsa::CodeProblem::NoSuchGlobal { .. }),
        "`missing`"
    );
    assert_fails!(
        program.global("add.kd"),
        Error::Code(hsa::CodeProblem::NoSuchGlobal { .. })
    );
    drop(program);
    assert_eq!((counter.size(), counter.read::<i32>()?), (4, 7));
    counter.write(&-1i32)?;
    assert_fails!(
        counter.write(&0u64),
        Error::Code(hsa::CodeProblem::GlobalSize { .. }),
        "`counter`",
        "4 bytes"
    );
    assert_fails!(
        counter.read::<u16>(),
        Error::Code(hsa::CodeProblem::GlobalSize { .. })
    );
    assert_fails!(
        counter.to_vec::<[u8; 3]>(),
        Error::Code(hsa::CodeProblem::GlobalSize { .. })
    );
    assert_fails!(
        counter.to_vec::<()>(),
        Error::Code(hsa::CodeProblem::GlobalSize { .. })
    );
    assert_eq!(counter.read::<i32>()?, -1);
    assert_eq!(zeroes.to_vec::<i32>()?, [0; 64]);
    zeroes.write_slice(&[3i32; 64])?;
    assert_eq!(zeroes.read::<[i32; 64]>()?, [3; 64]);
    Ok(())
}

fn external_variables_are_defined_or_named() -> Outcome {
    const ASSEMBLY: &str = "
        .data
        .globl pointer
        .protected pointer
        .type pointer, @object
        .size pointer, 8
        .p2align 3
        pointer: .quad weights
    ";
    let source = Source::assembly("pointer.s", ASSEMBLY);
    let built = build(gpu(), source)
        .option("-Wl,--warn-unresolved-symbols")
        .executable()?;
    assert_fails!(
        load(gpu(), built.bytes()),
        Error::Code(hsa::CodeProblem::UndefinedSymbol { .. }),
        "`weights`"
    );

    let weights = gpu().upload(&[0.5f32; 4])?;
    let address = weights.address();
    let loaders = [
        gpu().loader().define("weights", weights),
        gpu().loader().define_address("weights", address),
    ];
    // SAFETY: the code is ours, and has no kernel.
    let [owner, sharer] = loaders.map(|loader| unsafe { loader.load(built.bytes()) }.unwrap());
    assert_eq!(owner.global("pointer")?.read::<u64>()?, address.get());
    assert_eq!(sharer.global("pointer")?.read::<u64>()?, address.get());
    assert_eq!(owner.global("weights")?.read::<[f32; 4]>()?, [0.5; 4]);
    assert_fails!(
        sharer.global("weights"),
        Error::Code(hsa::CodeProblem::NoSuchGlobal { .. })
    );
    Ok(())
}

/// rocRAND and hipBLASLt have such symbols, and HIP loads them.
fn an_undefined_symbol_matters_only_if_a_relocation_uses_it() -> Outcome {
    let built = |declaration: &str, value: &str| -> Outcome<Vec<u8>> {
        let assembly = format!(
            "{declaration}\n.data\n.globl word\n.protected word\n.type word, @object\n\
             .size word, 8\n.p2align 3\nword: .quad {value}\n"
        );
        let build = build(gpu(), Source::assembly("word.s", assembly));
        let built = build.option("-Wl,--warn-unresolved-symbols").executable()?;
        let symbols = code_object::CodeObject::parse(built.bytes())?.dynamic_symbols()?;
        assert!(symbols.iter().any(|symbol| symbol.name() == "absent"));
        Ok(built.into_bytes())
    };
    let untyped = [".globl absent", ".weak absent"];
    let typed = [
        ".globl absent\n.type absent, @function",
        ".globl absent\n.type absent, @object",
    ];
    for declaration in untyped.into_iter().chain([typed[0]]) {
        let program = load(gpu(), &built(declaration, "5")?)?;
        assert_eq!(program.global("word")?.read::<u64>()?, 5);
        assert_fails!(
            program.global("absent"),
            Error::Code(hsa::CodeProblem::NoSuchGlobal { .. })
        );
    }
    // ROCr would crash.
    let loaded = load(gpu(), &built(typed[1], "5")?);
    assert_fails!(loaded, Error::CodeObject(_), "absent", "no section");
    // ROCr would load each of these, and write a wrong address.
    for declaration in untyped {
        let loaded = load(gpu(), &built(declaration, "absent + 8")?);
        assert_fails!(
            loaded,
            Error::Code(hsa::CodeProblem::UndefinedSymbol { .. }),
            "`absent`"
        );
    }
    for declaration in typed {
        let loader = gpu().loader().define("absent", gpu().zeroed::<u64>(1)?);
        // SAFETY: the code is ours, and has no kernel.
        let loaded = unsafe { loader.load(&built(declaration, "absent")?) };
        assert_fails!(loaded, Error::CodeObject(_), "absent", "link it in");
    }
    Ok(())
}

pub const WITH_CONSTRUCTOR: &str = r#"
    __attribute__((visibility("protected"))) global volatile int state;
    __attribute__((constructor)) void set_up() { state = 1; }
    __attribute__((destructor)) void tear_down() { state = 2; }
    kernel void between() {}
"#;

fn init_and_fini_kernels_run() -> Outcome {
    let [init, fini] = ["amdgcn.device.init", "amdgcn.device.fini"]
        .map(|name| simulator().record(Scope::kernel(name)));
    let program =
        load_build(build(gpu(), Source::opencl("init.cl", WITH_CONSTRUCTOR)).standard("CL2.0"))?;
    let packet = init.dispatches().pop().unwrap().packet;
    assert_eq!(
        (init.count(), packet.grid_size, packet.workgroup_size),
        (1, [1; 3], [1; 3])
    );

    let queue = queue();
    let gate = hold(&queue);
    let last = submit(
        queue
            .launch(&program.kernel("between")?)
            .grid(hsa::Grid::SINGLE),
    )?;
    drop(program);
    assert_pending(&last);
    assert_eq!(fini.count(), 0);
    drop(gate);
    eventually(|| fini.count() == 1);
    Ok(())
}

fn a_global_waits_for_launches() -> Outcome {
    let (program, queue) = (load(gpu(), code())?, queue());
    let (gate, counter) = (hold(&queue), program.global("counter")?);
    submit(
        queue
            .launch(&program.kernel("count")?)
            .grid(hsa::Grid::SINGLE),
    )?;
    let (held, address) = (gate.next()?, counter.address());
    let reader = std::thread::spawn(move || counter.read::<u32>());
    std::thread::sleep(MOMENT);
    play_store(address, 14)?;
    held.release();
    assert_eq!(reader.join().unwrap()?, 14);
    Ok(())
}
