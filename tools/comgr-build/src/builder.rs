//! From source files to a bundle and its Rust.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{env, fs};

use amdgpu_code_object::{BundleWriter, CodeObject, TargetId};
use comgr::{Build, Built, Cache, Source};

use crate::function::{self, Function};
use crate::{Error, render, rerun};

/// The newest version that every ROCr from 5.2 on loads. Version 4 has no `malloc`.
const PORTABLE_VERSION: u8 = 5;
/// Generic targets exist only from this version on.
const GENERIC_VERSION: u8 = 6;

/// Room for a few precompiled headers and many builds.
const CACHE_BYTES: u64 = 64 << 20;

/// Sources and targets, ready to become a Rust module.
///
/// Setting something never fails: a mistake is reported by [`generate`](Self::generate) or
/// [`write`](Self::write). Relative paths start at the current folder, which Cargo sets to the
/// package's for build scripts and tests.
#[derive(Debug)]
#[must_use = "nothing is built until `generate` or `write` is called"]
pub struct Builder {
    build: comgr::Result<Build>,
    targets: Vec<String>,
    /// By their names in OpenCL.
    rust_types: BTreeMap<String, String>,
}

impl Builder {
    /// Starts from one source file, in any language that [`Source::file`] takes.
    pub fn new(source: impl Into<PathBuf>) -> Self {
        let build = Source::file(source).map(|source| {
            let mut build = Build::new(source).code_object_version(PORTABLE_VERSION);
            // The cache also finds out what the build depends on.
            if let Some(folder) = env::var_os("OUT_DIR") {
                let cache = Cache::new(Path::new(&folder).join("comgr-cache"));
                build = build.cache(&cache.max_bytes(CACHE_BYTES));
            }
            // Keeps the names of the arguments.
            build.option("-cl-kernel-arg-info")
        });
        Self {
            build,
            targets: Vec::new(),
            rust_types: BTreeMap::new(),
        }
    }

    /// Adds a source file, which is linked with the others.
    pub fn file(mut self, source: impl Into<PathBuf>) -> Self {
        self.build = (self.build).and_then(|build| Ok(build.source(Source::file(source)?)));
        self
    }

    /// Adds GPUs to build for, such as `gfx1100` or `gfx90a:xnack-`. At least one is needed.
    pub fn targets(mut self, targets: impl IntoIterator<Item: Into<String>>) -> Self {
        self.targets.extend(targets.into_iter().map(Into::into));
        self
    }

    /// Sets macros, header folders or any other option of the [`Build`].
    ///
    /// The code object version is 5, which ROCm 5.2 and later load, unless `change` sets another.
    /// A generic target always gets version 6.
    ///
    /// ```
    /// let builder = comgr_build::Builder::new("kernels/gemm.cl")
    ///     .configure(|build| build.standard("CL2.0").define("TILE", 16));
    /// ```
    pub fn configure(mut self, change: impl FnOnce(Build) -> Build) -> Self {
        self.build = self.build.map(change);
        self
    }

    /// Gives the Rust type for an OpenCL structure, `typedef` or built-in type, and so for the
    /// elements of pointers to it.
    ///
    /// `rust` is written into the generated code, so it must be a path that is valid there, to a
    /// type that is `bytemuck::Pod`. The compiler checks the size of one that is passed by value.
    /// Nothing checks its fields.
    ///
    /// ```
    /// let builder = comgr_build::Builder::new("kernels/nbody.cl")
    ///     .rust_type("real", "f32")
    ///     .rust_type("Particle", "crate::Particle");
    /// ```
    pub fn rust_type(mut self, opencl: &str, rust: &str) -> Self {
        let opencl = function::bare_type_name(opencl);
        self.rust_types.insert(opencl.into(), rust.into());
        self
    }

    /// In a build script, builds the kernels and writes the module `file` into `OUT_DIR`.
    ///
    /// It prints Cargo's instructions to standard output: the compiler's warnings, and to run the
    /// script again when anything that the kernels [depend on](Built::dependencies) changes. If that
    /// cannot be known, as with `.include` or `__DATE__`, the script runs at every build.
    ///
    /// # Errors
    ///
    /// [`Error::NoOutDir`] outside a build script, and those of [`write`](Self::write).
    pub fn generate(self, file: impl AsRef<Path>) -> Result<(), Error> {
        let folder = PathBuf::from(env::var_os("OUT_DIR").ok_or(Error::NoOutDir)?);
        let module = folder.join(file);
        let built = self.build_into(&module)?;
        rerun::print(&built, &module.with_extension("absent"));
        let mut seen = BTreeSet::new();
        let warnings = built.iter().flat_map(Built::diagnostics);
        for warning in warnings.map(ToString::to_string) {
            if seen.insert(warning.clone()) {
                println!("cargo::warning={}", warning.replace('\n', " "));
            }
        }
        Ok(())
    }

    /// Builds the kernels and writes the module to `path`, for a crate to commit. It prints nothing.
    ///
    /// The bundle goes beside the module, with `.hsaco` in place of `.rs`. One Comgr writes the
    /// same files in any checkout, if the sources' paths are relative and `-g` is off.
    ///
    /// # Errors
    ///
    /// - [`Error::Comgr`] if Comgr is missing or a source does not build.
    /// - [`Error::NoTargets`], [`Error::Target`], [`Error::UnusedType`] or [`Error::FileName`] for a
    ///   mistake in the settings.
    /// - [`Error::NoKernels`], [`Error::TargetsDiffer`] or [`Error::NameClash`] if the kernels cannot
    ///   become Rust functions.
    /// - [`Error::Write`]. After any other error, the files are as they were.
    pub fn write(self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.build_into(path.as_ref()).map(drop)
    }

    fn build_into(self, module: &Path) -> Result<Vec<Built>, Error> {
        let bundle_name = (module.file_name())
            .and_then(|name| Some(format!("{}.hsaco", name.to_str()?.strip_suffix(".rs")?)))
            .ok_or_else(|| Error::FileName(module.into()))?;
        let mut targets = Vec::new();
        for target in &self.targets {
            let target = target.parse()?;
            if !targets.contains(&target) {
                targets.push(target);
            }
        }

        let build = self.build?;
        let built = targets.iter().map(|target| build_for(&build, target));
        let built = built.collect::<comgr::Result<Vec<_>>>()?;
        let functions = common_functions(&targets, &built, &self.rust_types)?;
        let rust = render::module(&functions, &targets, &bundle_name);

        let mut bundle = BundleWriter::new();
        for (target, built) in targets.iter().zip(&built) {
            bundle.add(target.clone(), built.bytes());
        }
        write_file(&module.with_file_name(bundle_name), &bundle.to_vec())?;
        write_file(module, rust.as_bytes())?;
        Ok(built)
    }
}

fn build_for(build: &Build, target: &TargetId) -> comgr::Result<Built> {
    let build = build.clone().target(target.clone());
    if target.is_generic() {
        build.code_object_version(GENERIC_VERSION).executable()
    } else {
        build.executable()
    }
}

/// The kernels, which every target must agree on.
fn common_functions(
    targets: &[TargetId],
    built: &[Built],
    rust_types: &BTreeMap<String, String>,
) -> Result<Vec<Function>, Error> {
    let read = |built: &Built| {
        function::read_all(&CodeObject::parse(built.bytes())?.metadata()?, rust_types)
    };
    let first = read(built.first().ok_or(Error::NoTargets)?)?;
    for (target, built) in targets.iter().zip(built).skip(1) {
        if let Some(odd) = first.symmetric_difference(&read(built)?).next() {
            return Err(Error::TargetsDiffer {
                kernel: odd.symbol.clone(),
                targets: Box::new([targets[0].clone(), target.clone()]),
            });
        }
    }
    Ok(first.into_iter().collect())
}

fn write_file(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
    (folder.and_then(|()| fs::write(path, bytes))).map_err(|source| Error::Write {
        path: path.into(),
        source,
    })
}
