//! Assembling, and the final link.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};

use amdgpu_code_object::CodeObject;

use super::frontend::strings;
use super::source::{Input, Kind};
use super::steps::Steps;
use super::{Emit, Stage, agreement, calls};
use crate::action::MAX_LINKED;
use crate::cache::has_hidden_inputs;
use crate::error::found;
use crate::{Action, Data, DataKind, DataSet, Result, Status};

impl Steps<'_> {
    /// Links the code that was generated, if any, with the assembly and objects among the inputs.
    pub(super) fn link(&mut self, generated: Option<Data>) -> Result<Vec<u8>> {
        let (mut objects, mut parts) = (Vec::new(), Vec::new());
        if let Some(code) = generated {
            let (name, code) = ("__compiled.o", code.to_vec()?);
            objects.push((self.comgr).named_data(DataKind::Relocatable, name, &code)?);
            self.renames.push((name.into(), self.compiled_names()));
            parts.push((self.compiled_names(), code));
        }
        for (index, input) in self.job.inputs.iter().enumerate() {
            let bytes = match input.kind {
                Kind::Assembly => self.assemble(index, input)?,
                Kind::Relocatable => input.bytes().into(),
                _ => continue,
            };
            objects.push(self.input(index, DataKind::Relocatable, &bytes)?);
            parts.push((input.name.clone(), bytes));
        }
        if !self.is_whole_program() {
            self.check_objects(&parts)?;
        }

        let (action, kind, mut options) = match (self.job.emit, objects.as_slice()) {
            (Emit::Relocatable, [only]) => return self.with_printf_checked(only),
            (Emit::Relocatable, _) => (Action::LinkToRelocatable, DataKind::Relocatable, vec![]),
            // Comgr 2.4 would leave undefined symbols for the loader to fail on.
            _ => (
                Action::LinkToExecutable,
                DataKind::Executable,
                strings(["-Wl,--no-undefined"]),
            ),
        };
        if kind == DataKind::Executable && !self.options.linker.is_empty() {
            options.extend(self.options.linker.iter().cloned());
            options.push(format!("-Wl,-L{}", never_seen()));
        }
        let (info, set) = (self.info(options)?, self.few_enough(&objects)?);
        let linked = self.run(Stage::Link, action, &info, &set, kind)?;
        if objects.len() > 1 {
            self.check_kernels_kept(&objects, &linked)?;
        }
        self.with_printf_checked(&linked)
    }

    /// The objects as a set that one action can link, merged in batches if there are too many.
    fn few_enough(&mut self, objects: &[Data]) -> Result<DataSet> {
        if objects.len() <= MAX_LINKED {
            return self.set(objects);
        }
        let (action, kind) = (Action::LinkToRelocatable, DataKind::Relocatable);
        let (info, mut merged) = (self.info([""; 0])?, Vec::new());
        for batch in objects.chunks(MAX_LINKED) {
            let object = self.run(Stage::Link, action, &info, &self.set(batch)?, kind)?;
            // Comgr gives each result the same name.
            merged.push(self.comgr.data(kind, object.to_vec()?)?);
        }
        self.few_enough(&merged)
    }

    /// Each source numbers its `printf` formats from 1, so two would print each other's text.
    fn with_printf_checked(&self, object: &Data) -> Result<Vec<u8>> {
        let bytes = object.to_vec()?;
        if let Ok(metadata) = CodeObject::parse(&bytes).and_then(|object| object.metadata()) {
            let mut numbers = HashSet::new();
            // HIP's buffered formats all have the number 0, and go by their hashes.
            let mut formats = metadata.printf_formats().filter(|f| !f.starts_with("0:0:"));
            if !formats.all(|format| numbers.insert(format.split(':').next())) {
                let message = "more than one source calls printf: include them into a single one";
                return Err(self.fail(Stage::Link, message));
            }
        }
        Ok(bytes)
    }

    fn compiled_names(&self) -> String {
        let inputs = self.job.inputs.iter().filter(|i| !i.kind.is_machine_code());
        let names: Vec<_> = inputs.map(|input| input.name.as_str()).collect();
        names.join(" + ")
    }

    fn assemble(&mut self, index: usize, input: &Input) -> Result<Vec<u8>> {
        let mut options = strings(["-Qunused-arguments"]);
        options.extend(self.compiler_options());
        let beside = input.folder().map(|folder| folder.to_string_lossy().into());
        let folders = beside.iter().chain(&self.options.include_dirs);
        options.extend(folders.map(|folder| format!("-I{folder}")));

        let mut set = self.headers(|_, text| text.into())?;
        let mut text = input.bytes().to_vec();
        if has_hidden_inputs(&text) {
            text.extend(format!("\n; {}\n", never_seen()).bytes());
        }
        set.add(&self.input(index, DataKind::Source, &text)?)?;
        let info = self.info(options)?;
        self.run(
            Stage::Assemble,
            Action::Assemble,
            &info,
            &set,
            DataKind::Relocatable,
        )?
        .to_vec()
    }

    /// Checks that the objects, each with its name, suit the build and each other.
    fn check_objects(&mut self, parts: &[(String, Vec<u8>)]) -> Result<()> {
        let (mut objects, mut version) =
            (Vec::new(), self.options.code_object_version.map(u32::from));
        for (name, bytes) in parts {
            let object = relocatable(bytes).and_then(|object| {
                agreement::check_target(object.target(), &self.target)?;
                let version = *version.get_or_insert(object.version());
                agreement::check_version(object.version(), version)?;
                Ok(object)
            });
            let refuse = |fault| self.fail(Stage::Link, &format!("cannot link {name}: {fault}"));
            objects.push((name.as_str(), object.map_err(refuse)?));
        }
        let findings = calls::check(self.comgr, &objects)?;
        findings.warnings.iter().for_each(|each| self.warn(each));
        match findings.errors.is_empty() {
            true => Ok(()),
            false => Err(self.fail(Stage::Link, &findings.errors.join("\nerror: "))),
        }
    }

    /// A kernel can vanish behind an `#if`, or be a template that nothing instantiates.
    pub(super) fn warn_of_no_kernels(&mut self, output: &[u8]) {
        if self.job.emit == Emit::Executable
            && let Ok(symbols) = CodeObject::parse(output).and_then(|object| object.symbols())
            && !symbols.iter().any(|symbol| symbol.name().ends_with(".kd"))
        {
            self.warn("the executable has no kernels");
        }
    }

    /// The linker only strings the objects' metadata together. Comgr, and so AMD's runtimes,
    /// then skip any that they cannot merge, as when two objects call `printf`.
    fn check_kernels_kept(&self, objects: &[Data], linked: &Data) -> Result<()> {
        let kept: HashSet<_> = kernels(linked)?.into_iter().collect();
        for object in objects {
            if let Some(lost) = kernels(object)?.iter().find(|name| !kept.contains(*name)) {
                let message = format!(
                    "linking lost the kernel {lost}: at most one object may call printf, and all \
                     must be of one code object version"
                );
                return Err(self.fail(Stage::Link, &message));
            }
        }
        Ok(())
    }
}

/// Comgr 3 has a cache of its own, which overlooks the files that assembly includes and that
/// linker options name. A word that changes nothing, but is new each time, makes it miss.
fn never_seen() -> String {
    format!("{:016x}", RandomState::new().hash_one(()))
}

/// LLD exits the process on a truncated object.
fn relocatable(bytes: &[u8]) -> Result<CodeObject<'_>, String> {
    let checked = CodeObject::parse(bytes).and_then(|object| {
        object.symbols()?;
        object.code_sections()?;
        Ok(object)
    });
    match checked.map_err(|error| error.to_string())? {
        object if object.is_executable() => Err("it is an executable, not a relocatable".into()),
        object => Ok(object),
    }
}

/// The kernels that Comgr sees in an object.
fn kernels(object: &Data) -> Result<Vec<String>> {
    let root = found(object.metadata(), Status::INVALID_ARGUMENT)?;
    let Some(list) = root.and_then(|root| root.get("amdhsa.kernels").transpose()) else {
        return Ok(Vec::new());
    };
    let mut names = Vec::new();
    for kernel in list?.items()? {
        names.extend(kernel?.get(".name")?.map(|name| name.text()).transpose()?);
    }
    Ok(names)
}
