//! Runs a job as a sequence of Comgr actions. The stages are the same on every release.
//!
//! | Stage | From | To |
//! | --- | --- | --- |
//! | [`opencl`], [`hip`] | a source | bitcode, without the device libraries |
//! | [`modules`] | all the bitcode and IR | one module |
//! | [`codegen`] | that module, and a [`subset`] of the device libraries | an object |
//! | [`assembler`] | assembly | an object |
//! | [`linker`] | all the objects | the output |
//!
//! A stage reads the [`Settings`], which a [`probe`] of the options completes, and runs Comgr
//! through the [`Actions`], which keep the log.
//!
//! One action could compile and generate code together, and would save about 4 ms of a vector add's
//! 22. But it links the libraries before it optimises, unlike AMD's runtime. A `sin` and a `cos` then
//! never become one `sincos`, and some kernels come out three times as large.
//!
//! Reuse changes no code, because a first build takes the same route as later ones: it too goes
//! through a precompiled header and a subset. On Comgr 3 a subset enters by the same means as the
//! whole libraries. Any other would change the order in which LLVM keeps values' uses, and with it
//! the choice of registers.
//!
//! Users' names never reach Comgr's temporary folder, except for headers from memory, which are
//! checked. A source from memory gets a `#line` directive, and a file is included where it lies.

mod actions;
mod agreement;
mod arguments;
mod assembler;
mod bitcode;
mod bitstream;
mod call_graph;
mod calls;
mod codegen;
mod frontend;
mod hip;
mod hip_runtime;
mod kernels;
mod lean;
mod linker;
mod listing;
mod log;
mod modes;
mod modules;
mod opencl;
mod part;
mod probe;
mod reuse;
mod settings;
mod subset;

use actions::Actions;
pub(crate) use agreement::implied_version;
use frontend::Unit;
pub(crate) use log::without_temporary_paths;
use part::Part;
use reuse::Reuse;
use settings::Settings;

use crate::binding::{Comgr, with_large_stack};
use crate::build::error::{Result, Stage};
use crate::build::job::{
    BITCODE_MAGIC, ELF_MAGIC, Emit, Job, Kind, Output, environment, loaded_libraries,
};

pub(crate) fn run(comgr: Comgr, job: &Job) -> Result<Output> {
    with_large_stack(|| {
        let reuse = Reuse::new(comgr, job.store.as_ref());
        let settings = Settings::new(comgr, &reuse, job)?;
        let mut actions = Actions::new(comgr, &settings);
        let mut output = build(&mut actions, &settings, &reuse, job)?;
        output.log = actions.into_log();
        if let Some(name) = environment::changed_since_first_build() {
            output.reads.doubt = Some(format!("{name} changed after Comgr had read it"));
        }
        if job.store.is_some() {
            output.reads.libraries.extend(loaded_libraries(comgr));
        }
        Ok(output)
    })?
}

fn build(
    actions: &mut Actions,
    settings: &Settings,
    reuse: &Reuse<'_>,
    job: &Job,
) -> Result<Output> {
    let mut output = Output::default();
    let mut parts = Vec::new();
    for input in &job.inputs {
        let unit = Unit {
            input,
            headers: &job.headers,
        };
        let made = match input.kind {
            Kind::Assembly => assembler::assemble(actions, settings, unit)?,
            Kind::Hip if input.needs_compiling() => hip::compile(actions, settings, reuse, unit)?,
            _ if input.needs_compiling() => opencl::compile(actions, settings, unit)?,
            _ => Output {
                bytes: input.bytes().into(),
                ..Output::default()
            },
        };
        output.reads.merge(made.reads);
        output.lowered_names.extend(made.lowered_names);
        parts.push(Part {
            name: input.name.clone(),
            kind: input.kind,
            bytes: made.bytes,
        });
    }
    output.bytes = combine(actions, settings, reuse, parts)?;
    Ok(output)
}

/// Takes the parts through as many stages as the kind of output needs.
fn combine(
    actions: &mut Actions,
    settings: &Settings,
    reuse: &Reuse<'_>,
    parts: Vec<Part>,
) -> Result<Vec<u8>> {
    if settings.emit == Emit::Preprocessed {
        return Ok(parts.into_iter().flat_map(|part| part.bytes).collect());
    }
    let (mut objects, modules): (Vec<_>, _) =
        (parts.into_iter()).partition(|part| part.kind.is_machine_code());
    if !modules.is_empty() {
        let module = modules::link(actions, settings, modules)?;
        if settings.emit == Emit::Bitcode {
            check_format(actions, Stage::Compile, &module, (BITCODE_MAGIC, "bitcode"))?;
            return Ok(module.bytes);
        }
        let code = codegen::generate(actions, settings, reuse, module)?;
        if settings.emit == Emit::Assembly {
            return Ok(code.bytes);
        }
        check_format(actions, Stage::Codegen, &code, (ELF_MAGIC, "a code object"))?;
        objects.insert(0, code);
    }
    linker::link(actions, settings, &objects)
}

/// Fails unless the part has this format. An option such as `-S` or `-flto` makes a stage succeed
/// with another kind of output.
fn check_format(
    actions: &Actions,
    stage: Stage,
    part: &Part,
    (magic, format): (&[u8], &str),
) -> Result<()> {
    if part.bytes.starts_with(magic) {
        return Ok(());
    }
    let message = format!("the output is not {format}: drop options such as -S, -E or -flto");
    Err(actions.fail(stage, &message))
}
