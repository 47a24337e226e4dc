//! Finds out what a build's options make Clang do, by compiling one division with them.
//!
//! Clang has many spellings for each choice, and lets options undo parts of one another. The device
//! libraries must suit the outcome.

use amdgpu_code_object::TargetId;

use super::arguments::{for_frontend, strings};
use super::bitcode::is_flushing;
use super::modes::Modes;
use super::reuse::Reuse;
use crate::binding::{Comgr, DataKind, Language};
use crate::build::job::{Options, environment};
use crate::build::quirks::Quirks;
use crate::build::text::into_text;

/// What compiled code assumes of the device libraries, and of the kernel that calls it.
#[derive(Clone, Copy)]
pub(super) struct Choices {
    pub(super) finite_only: bool,
    pub(super) unsafe_math: bool,
    pub(super) flush_denormals: bool,
    pub(super) exact_sqrt: bool,
    pub(super) modes: Modes,
}

impl Choices {
    /// Options that Clang rejects give its defaults, and the build itself then reports them.
    pub(super) fn of(
        comgr: Comgr,
        reuse: &Reuse<'_>,
        language: Language,
        target: &TargetId,
        options: &Options,
    ) -> Self {
        let mut compiler = without_pairs(&options.compiler, &["-mllvm"]);
        // Their reports would turn up in the build's log.
        compiler.retain(|it| !matches!(it.as_str(), "-v" | "-H" | "-ftime-report"));
        let frontend = without_pairs(&options.frontend, &["-include", "-imacros", "-x"]);
        let is_plain = compiler.iter().all(|option| is_neutral(option))
            && !frontend.iter().any(|option| option.starts_with("-X"))
            && environment::appended_options().is_empty();
        let with = |theirs: &[String]| {
            let key = (
                "probe",
                language == Language::Hip,
                target.to_string(),
                theirs,
            );
            let known = reuse.get(&key, |_| true).filter(|_| !options.is_opaque);
            let ir = known.or_else(|| Some(compile(comgr, language, target, theirs)?.into()))?;
            reuse.put_in_memory(&key, ir.clone());
            Some(into_text(ir.to_vec()))
        };
        let probed = (!is_plain).then(|| {
            // What is passed straight to the front end may need the build's own headers.
            with(&[&compiler[..], &frontend].concat()).or_else(|| with(&compiler))
        });
        let ir = probed.flatten();
        ir.and_then(|ir| Self::read(&ir, target)).unwrap_or(Self {
            finite_only: false,
            unsafe_math: false,
            // Where a target flushes by default, the module says so.
            flush_denormals: false,
            exact_sqrt: language == Language::Hip,
            modes: Modes::of_features("", target),
        })
    }

    fn read(ir: &str, target: &TargetId) -> Option<Self> {
        let division = ir.lines().find(|line| line.contains(" = fdiv "))?;
        let has = |flag| {
            division
                .split(' ')
                .any(|word| word == flag || word == "fast")
        };
        let attribute = |key| ir.split_once(&format!("\"{key}\"=\""))?.1.split('"').next();
        let denormals = attribute("denormal-fp-math-f32").or(attribute("denormal-fp-math"));
        Some(Self {
            finite_only: has("nnan") && has("ninf"),
            unsafe_math: has("reassoc") && has("nsz") && has("arcp"),
            // From LLVM 23 the mode is the attribute `denormal_fpenv`.
            flush_denormals: denormals.is_some_and(is_flushing) || ir.contains("preservesign"),
            exact_sqrt: !division.contains("!fpmath"),
            modes: Modes::of_features(attribute("target-features").unwrap_or_default(), target),
        })
    }

    /// What suits code of both kinds.
    pub(super) fn and(self, other: Self) -> Self {
        Self {
            finite_only: self.finite_only && other.finite_only,
            unsafe_math: self.unsafe_math && other.unsafe_math,
            flush_denormals: self.flush_denormals && other.flush_denormals,
            exact_sqrt: self.exact_sqrt || other.exact_sqrt,
            modes: self.modes,
        }
    }
}

/// Whether it is sure to change none of the choices.
fn is_neutral(option: &str) -> bool {
    let is_warning = option.starts_with("-W") && !option.contains(',');
    is_warning
        || option.starts_with("-g")
        || ["-O0", "-O1", "-O2", "-O3", "-w", "-cl-kernel-arg-info"].contains(&option)
}

fn without_pairs(options: &[String], flags: &[&str]) -> Vec<String> {
    let (mut kept, mut options) = (Vec::new(), options.iter());
    while let Some(option) = options.next() {
        if flags.contains(&option.as_str()) {
            options.next();
        } else {
            kept.push(option.clone());
            kept.extend(
                option
                    .starts_with("-X")
                    .then(|| options.next())
                    .flatten()
                    .cloned(),
            );
        }
    }
    kept
}

/// The division, as IR text.
fn compile(
    comgr: Comgr,
    language: Language,
    target: &TargetId,
    theirs: &[String],
) -> Option<Vec<u8>> {
    let is_hip = language == Language::Hip;
    let attribute = if is_hip {
        "__attribute__((device))"
    } else {
        ""
    };
    let text = format!("{attribute} float divide(float a, float b) {{ return a / b; }}");
    let source = comgr.named_data(DataKind::Source, "probe", text).ok()?;
    let ours = for_frontend(["-emit-llvm", "-disable-llvm-passes"]);
    let options = [&strings(["-w", "-nogpuinc", "-O1"]), theirs, &ours].concat();

    let (action, kind) = Quirks(comgr).single_run();
    let mut info = comgr.action_info().ok()?;
    info.set_isa_name(&target.isa_name()).ok()?;
    info.set_language(language).ok()?;
    info.set_options(options).ok()?;
    let output = info.run(action, &comgr.data_set_of([&source]).ok()?).ok()?;
    output.get(kind, 0).ok()?.to_vec().ok()
}
