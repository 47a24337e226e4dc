//! The one sequence of actions that every release takes.
//!
//! Sources are compiled without the device libraries, their bitcode is linked, the libraries are
//! linked if it needs them, and the machine code joins the other objects.

use super::agreement::{self, Module};
use super::frontend::strings;
use super::source::Kind;
use super::steps::Steps;
use super::{Emit, Job, Output, Stage};
use crate::data::{BITCODE_MAGIC, ELF_MAGIC};
use crate::exclusive::on_large_stack;
use crate::{Action, Comgr, Data, DataKind, DataSet, Result};

/// Has a code generation action write its module out as it is, rather than compile it.
pub(super) const KEEP_AS_IR: [&str; 3] = ["-emit-llvm", "-Xclang", "-disable-llvm-passes"];

pub(crate) fn run(comgr: Comgr, job: &Job) -> Result<Output> {
    on_large_stack(|| {
        let mut steps = Steps::new(comgr, job)?;
        let bytes = steps.output()?;
        steps.warn_of_no_kernels(&bytes);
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
            let bytes = module.to_vec()?;
            return self.check_format(&bytes).map(|()| bytes);
        }
        let code = self.codegen(module)?;
        match job.emit {
            Emit::Assembly => code.to_vec(),
            _ => {
                self.check_format(&code.to_vec()?)?;
                self.link(Some(code))
            }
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
        let (mut parts, mut has_foreign) = (Vec::new(), false);
        for (index, input) in self.job.inputs.iter().enumerate() {
            let is_foreign = matches!(input.kind, Kind::LlvmIr | Kind::Bitcode);
            has_foreign |= is_foreign;
            if input.needs_compiling() {
                parts.push((index, self.compile(input)?));
            } else if is_foreign && input.bytes().is_empty() {
                return Err(self.fail(Stage::LinkBitcode, &format!("{} is empty", input.name)));
            } else if input.kind == Kind::LlvmIr {
                let text = self.input(index, DataKind::Bitcode, input.bytes())?;
                parts.push((index, self.parse_ir(&text)?.to_vec()?));
            } else if !input.kind.is_machine_code() {
                parts.push((index, input.bytes().into()));
            }
        }
        let mut modules = Vec::new();
        for (index, bitcode) in &parts {
            modules.push(self.input(*index, DataKind::Bitcode, bitcode)?);
        }
        if has_foreign || (!parts.is_empty() && !self.is_whole_program()) {
            let settings = self.check_parts(&parts);
            let settings = settings.map_err(|message| self.fail(Stage::LinkBitcode, &message))?;
            if let Some(ir) = settings.filter(|_| self.job.emit != Emit::Bitcode) {
                // It has no data layout, which LLVM lets pass only in the first module.
                modules.insert(0, self.comgr.data(DataKind::Bitcode, ir)?);
            }
        }
        // Linking also verifies: code generation hangs on invalid IR.
        if modules.len() < 2 && !has_foreign {
            return Ok(modules.pop());
        }
        self.link_bitcode(&self.set(&modules)?).map(Some)
    }

    /// Checks that the modules suit the build and each other, and gives the IR of their settings.
    fn check_parts(&self, parts: &[(usize, Vec<u8>)]) -> Result<Option<String>, String> {
        let build = (&self.target, self.modes, self.code_object_version);
        let mut modules = Vec::new();
        for (index, bitcode) in parts {
            let name = &self.job.inputs[*index].name;
            let module = Module::checked(name, bitcode, build);
            modules.push(module.map_err(|fault| format!("cannot link {name}: {fault}"))?);
        }
        agreement::check_calls(&modules)?;
        let (version, is_whole) = (self.code_object_version, self.is_whole_program());
        Ok(agreement::settings_ir(&modules, version, is_whole))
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
        // Frames are recorded for the check of calls between objects.
        options.extend((!self.is_whole_program()).then(|| "-fstack-size-section".into()));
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
