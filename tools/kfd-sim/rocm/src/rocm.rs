//! A ROCm on disk, and running a program on it.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow};

use crate::cache;
use crate::fetch::{self, Recipe};
use crate::process::{CommandExt, which};
use crate::release::{DEFAULT, DISTRIBUTION, NEWEST, Release};

/// The GPUs that the simulator plays and the emulator runs, in order of preference.
pub static PROCESSORS: [&str; 7] = [
    "gfx1100", "gfx1030", "gfx90a", "gfx942", "gfx1201", "gfx950", "gfx1151",
];

/// A ROCm on disk.
#[derive(Clone, Debug)]
pub struct Rocm {
    pub name: &'static str,
    /// Whether it may be a release that the bindings were not generated from.
    pub has_moved: bool,
    pub comgr: Option<PathBuf>,
    pub hsa: Option<PathBuf>,
    pub hip: Option<PathBuf>,
    /// AMD's OpenCL runtime.
    pub opencl: Option<PathBuf>,
    pub rocminfo: Option<PathBuf>,
    pub include: Option<PathBuf>,
    /// The folder of the C library that it needs in place of the machine's.
    pub c_library: Option<PathBuf>,
    /// Those of [`PROCESSORS`] that its ROCr knows.
    pub processors: Vec<&'static str>,
}

impl Rocm {
    pub fn named(name: &str) -> Result<Self> {
        if name.trim().eq_ignore_ascii_case("installed") {
            return Self::installed();
        }
        Self::fetch(Release::named(name)?)
    }

    /// The installed ROCm, or else whichever can be fetched.
    pub fn installed_or_fetched() -> Result<Self> {
        let is_set = |variable| env::var_os(variable).is_some_and(|value| !value.is_empty());
        match Self::installed() {
            // These variables are final, here as everywhere.
            Err(_) if !is_set("COMGR_LIBRARY") && !is_set("HSA_LIBRARY") => {
                Self::fetched_or_installed()
            }
            installed => installed,
        }
    }

    /// The default release, or whichever else can be had.
    pub fn fetched_or_installed() -> Result<Self> {
        Self::fetch(DEFAULT).or_else(|error| {
            let other = (Self::installed())
                .or_else(|_| Self::named("sid"))
                .or_else(|_| Self::fetch(&DISTRIBUTION))
                .map_err(|last| anyhow!("{error:#}\n{last:#}"))
                .context("no ROCm is installed, and none could be fetched")?;
            eprintln!("{error:#}\nUsing the {} release instead", other.name);
            Ok(other)
        })
    }

    /// Fetches the release, unless it is in the cache already.
    pub fn fetch(release: &Release) -> Result<Self> {
        let root = release.recipe.fetch(release.name)?;
        if let Recipe::Wheel(wheel) = &release.recipe {
            let hsa = root.join(wheel.rocr);
            return Ok(Self {
                name: release.name,
                has_moved: true,
                processors: known_processors(&hsa),
                hsa: Some(hsa),
                // These are linked to the other release's ROCr.
                hip: None,
                opencl: None,
                rocminfo: None,
                ..Self::fetch(NEWEST)?
            });
        }
        let is_debian = matches!(release.recipe, Recipe::Debian(..));
        let (prefix, libraries) = if is_debian {
            (root.join("usr"), fetch::library_folder(&root))
        } else {
            (root.clone(), root.join("lib"))
        };
        let has_moved = is_debian
            && !(fetch::has_package(&root, "libhsa-runtime-dev", release.versions.rocr)?
                && fetch::has_package(&root, "libamd-comgr-dev", release.versions.comgr)?);
        let existing = |path: PathBuf| path.exists().then_some(path);
        let hsa = existing(libraries.join("libhsa-runtime64.so.1")).filter(|_| release.complete);
        Ok(Self {
            name: release.name,
            has_moved,
            processors: hsa.as_deref().map(known_processors).unwrap_or_default(),
            comgr: library(&libraries, "amd_comgr"),
            hsa,
            hip: library(&libraries, "amdhip64"),
            opencl: library(&libraries, "amdocl64"),
            rocminfo: existing(prefix.join("bin/rocminfo")),
            include: existing(prefix.join("include")),
            c_library: release.moves().then_some(libraries),
        })
    }

    /// The ROCm that the bindings find by themselves.
    pub fn installed() -> Result<Self> {
        let comgr = rocm_loader::COMGR.find()?.path().to_owned();
        let hsa = rocm_loader::HSA.find()?.path().to_owned();
        let nearby = |name| {
            hsa.ancestors()
                .map(|up| up.join(name))
                .find(|path| path.exists())
        };
        Ok(Self {
            name: "installed",
            has_moved: true,
            hip: None,
            opencl: None,
            rocminfo: nearby("bin/rocminfo"),
            include: nearby("include/hsa").and_then(|hsa| Some(hsa.parent()?.into())),
            c_library: None,
            processors: known_processors(&hsa),
            comgr: Some(comgr),
            hsa: Some(hsa),
        })
    }

    /// The GPU to simulate when none is asked for.
    pub fn default_gpu(&self) -> &'static str {
        self.processors.first().unwrap_or(&PROCESSORS[0])
    }

    /// A command that runs `program`, a path or a name on `PATH`, on this release.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Result<Command> {
        let program = program.as_ref();
        let file = if program == "rocminfo" && self.rocminfo.is_none() {
            // The oldest runs on every later runtime.
            Self::named("5.2.3")?.rocminfo
        } else if program == "rocminfo" {
            self.rocminfo.clone()
        } else {
            which(program)
        };
        let file = file.with_context(|| format!("no program {}", program.display()))?;
        let mut command = Command::new(self.runnable(&file)?);
        self.select_for(&mut command);
        Ok(command)
    }

    /// Sets the variables that make `comgr` and `hsa` load this release.
    pub fn select_for(&self, command: &mut Command) {
        for (variable, path) in [("COMGR_LIBRARY", &self.comgr), ("HSA_LIBRARY", &self.hsa)] {
            match path {
                Some(path) => command.env(variable, path),
                None => command.env_remove(variable),
            };
        }
    }

    /// `program` itself or, where the release has its own C library, a copy that uses that.
    ///
    /// Starting the program through that library's `ld.so` would spare the copy, but then
    /// `current_exe()` would name `ld.so`.
    pub fn runnable(&self, program: &Path) -> Result<PathBuf> {
        let Some(libraries) = &self.c_library else {
            return Ok(program.into());
        };
        let (original, kind) = (program.canonicalize()?, format!("on-{}", self.name));
        if original.starts_with(cache::folder()?.join(&kind)) {
            return Ok(program.into());
        }
        if let Some(copy) = cache::already_derived(&kind, &original)? {
            return Ok(copy);
        }
        let print = |option| fetch::patchelf()?.arg(option).arg(&original).read();
        // A script or a static program has no interpreter, and runs as it is.
        let interpreter = PathBuf::from(print("--print-interpreter").unwrap_or_default().trim());
        let Some(name) = interpreter
            .file_name()
            .filter(|_| !interpreter.starts_with(libraries))
        else {
            return Ok(program.into());
        };
        cache::derived(&kind, &original, "", |copy| {
            let origin = original.parent().context("not a file")?.to_string_lossy();
            let own_search = print("--print-rpath")?.trim().replace("$ORIGIN", &origin);
            let mut search = OsString::from(libraries);
            if !own_search.is_empty() {
                search.push(format!(":{own_search}"));
            }
            // Only patchelf opens the copy for writing. A descriptor of ours could be inherited by
            // another thread's child, and starting the copy would then fail as "text file busy".
            let mut patchelf = fetch::patchelf()?;
            patchelf.arg("--set-interpreter").arg(libraries.join(name));
            patchelf.args(["--force-rpath", "--set-rpath"]).arg(search);
            patchelf
                .arg("--output")
                .args([copy, &original])
                .read()
                .map(drop)
        })
    }
}

/// The shortest of a library's names. Without its development package, they all have a version.
fn library(folder: &Path, stem: &str) -> Option<PathBuf> {
    let start = format!("lib{stem}.so");
    (folder.read_dir().ok()?.flatten())
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(&start))
        .map(|entry| entry.path())
        .min()
}

/// The processors whose names occur in this ROCr. It ignores any other GPU without a word.
fn known_processors(hsa: &Path) -> Vec<&'static str> {
    let mut grep = Command::new("grep");
    grep.args(["--text", "--only-matching", "--fixed-strings"]);
    let found = grep.arg(PROCESSORS.join("\n")).arg(hsa).read();
    let found = found.unwrap_or_default();
    Vec::from_iter(PROCESSORS.into_iter().filter(|it| found.contains(it)))
}
