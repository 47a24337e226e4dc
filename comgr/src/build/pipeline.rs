//! The one sequence of actions that every release takes.
//!
//! Sources are compiled without the device libraries, their bitcode is linked, the libraries are
//! linked if it needs them, and the machine code joins the other objects.

use super::frontend::strings;
use super::source::Kind;
use super::steps::Steps;
use super::{Emit, Job, Output, Stage, bitcode};
use crate::data::{BITCODE_MAGIC, ELF_MAGIC};
use crate::exclusive::on_large_stack;
use crate::{Action, Comgr, Data, DataKind, DataSet, Result};

/// Has a code generation action write its module out as it is, rather than compile it.
pub(super) const KEEP_AS_IR: [&str; 3] = ["-emit-llvm", "-Xclang", "-disable-llvm-passes"];

pub(crate) fn run(comgr: Comgr, job: &Job) -> Result<Output> {
    on_large_stack(|| {
        let mut steps = Steps::new(comgr, job)?;
        let bytes = steps.output()?;
        steps.check_format(&bytes)?;
        let reads = steps.take_reads();
        let log = steps.log;
        Ok(Output { bytes, log, reads })
    })
}

impl Steps<'_> {
    fn output(&mut self) -> Result<Vec<u8>> {
        let job = self.job;
        if job.emit == Emit::Preprocessed {
            let texts: Result<Vec<_>> = job.inputs.iter().map(|i| self.preprocess(i)).collect();
            return Ok(texts?.concat());
        }
        let Some(module) = self.module()? else {
            return self.link(None);
        };
        if job.emit == Emit::Bitcode {
            return module.to_vec();
        }
        let code = self.codegen(module)?;
        match job.emit {
            Emit::Assembly => code.to_vec(),
            _ => self.link(Some(code)),
        }
    }

    /// An option such as `-S` or `-flto` has a stage succeed with another kind of output.
    fn check_format(&self, output: &[u8]) -> Result<()> {
        let (stage, magic, format) = match self.job.emit {
            Emit::Executable | Emit::Relocatable => (Stage::Codegen, ELF_MAGIC, "a code object"),
            Emit::Bitcode => (Stage::Compile, BITCODE_MAGIC, "bitcode"),
            Emit::Assembly | Emit::Preprocessed => return Ok(()),
        };
        if output.starts_with(magic) {
            return Ok(());
        }
        let message = format!("the output is not {format}: drop options such as -S, -E or -flto");
        Err(self.fail(stage, &message))
    }

    /// All the inputs that are not yet machine code, as one module of bitcode.
    fn module(&mut self) -> Result<Option<Data>> {
        let mut modules = Vec::new();
        let mut has_foreign = false;
        for (index, input) in self.job.inputs.iter().enumerate() {
            let is_foreign = matches!(input.kind, Kind::LlvmIr | Kind::Bitcode);
            has_foreign |= is_foreign;
            if input.needs_compiling() {
                let bitcode = self.compile(input)?;
                modules.push(self.input(index, DataKind::Bitcode, &bitcode)?);
            } else if is_foreign && input.bytes().is_empty() {
                return Err(self.fail(Stage::LinkBitcode, &format!("{} is empty", input.name)));
            } else if input.kind == Kind::LlvmIr {
                let text = self.input(index, DataKind::Bitcode, input.bytes())?;
                let bitcode = self.parse_ir(&text)?.to_vec()?;
                modules.push(self.input(index, DataKind::Bitcode, &bitcode)?);
            } else if !input.kind.is_machine_code() {
                modules.push(self.input(index, DataKind::Bitcode, input.bytes())?);
            }
        }
        // Linking also verifies: code generation hangs on invalid IR.
        if modules.len() < 2 && !has_foreign {
            return Ok(modules.pop());
        }
        let module = self.link_bitcode(&self.set(&modules)?)?;
        if has_foreign {
            self.check_subtargets(&module)?;
        }
        Ok(Some(module))
    }

    /// Linking reads IR text too, but gives no line for an error.
    pub(super) fn parse_ir(&mut self, text: &Data) -> Result<Data> {
        let (info, set) = (self.info(KEEP_AS_IR)?, self.set([text])?);
        self.run(
            Stage::Compile,
            Action::CodegenToRelocatable,
            &info,
            &set,
            DataKind::Relocatable,
        )
    }

    pub(super) fn link_bitcode(&mut self, modules: &DataSet) -> Result<Data> {
        let (action, info) = (Action::LinkBitcode, self.info([""; 0])?);
        self.run(
            Stage::LinkBitcode,
            action,
            &info,
            modules,
            DataKind::Bitcode,
        )
    }

    /// LLVM would silently compile each function for the processor and wavefront that it names.
    fn check_subtargets(&self, module: &Data) -> Result<()> {
        let ours = self.target.processor();
        let lanes = |is_wave64| if is_wave64 { 64 } else { 32 };
        for theirs in bitcode::subtargets(&module.to_vec()?).unwrap_or_default() {
            let mismatch = if theirs.processor != ours && !theirs.processor.is_empty() {
                format!("{}, not for {ours}", theirs.processor)
            } else if self.target.has_wave32() && theirs.names_wave64 != self.is_wave64 {
                format!(
                    "{} lanes, not for {}",
                    lanes(theirs.names_wave64),
                    lanes(self.is_wave64)
                )
            } else {
                continue;
            };
            let message = format!("some of the bitcode was compiled for {mismatch}");
            return Err(self.fail(Stage::LinkBitcode, &message));
        }
        Ok(())
    }

    /// Whether the module is the whole program, so that all but its kernels can be hidden,
    /// inlined and dropped.
    pub(super) fn is_whole_program(&self) -> bool {
        let has_objects = (self.job.inputs.iter()).any(|input| input.kind.is_machine_code());
        self.job.emit != Emit::Relocatable && !has_objects
    }

    pub(super) fn codegen_options(&self) -> Vec<String> {
        // Releases differ in when they hide symbols by themselves.
        let hide = format!("-amdgpu-internalize-symbols={}", self.is_whole_program());
        let mut options = strings(["-Qunused-arguments", "-mllvm", &hide]);
        options.extend(self.compiler_options());
        options.extend(self.math_options());
        options
    }

    fn codegen(&mut self, module: Data) -> Result<Data> {
        let mut info = self.info(self.codegen_options())?;
        let module = self.with_device_libraries(module, &mut info)?;
        let (action, kind) = match self.job.emit {
            Emit::Assembly => (Action::CodegenToAssembly, DataKind::Source),
            _ => (Action::CodegenToRelocatable, DataKind::Relocatable),
        };
        self.run(Stage::Codegen, action, &info, &self.set([&module])?, kind)
    }
}
