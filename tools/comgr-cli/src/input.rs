//! The file that `inspect`, `extract` and `disasm` read, and the code objects chosen from it.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use amdgpu_code_object::{Container, Content, Error, Image, KpackReference, Limits, TargetId};
use anyhow::{Context, Result, bail, ensure};
use memmap2::Mmap;
use serde::Serialize;

use crate::output::{self, counted, printable};

/// The most that is read from a pipe or a device, which cannot be mapped and may never end.
const MAX_STREAM: u64 = 1 << 30;

#[derive(clap::Args)]
pub struct Input {
    /// A code object, bundle or kpack archive, or a host program, library or object; - is standard input
    pub file: PathBuf,

    /// Only code that runs on this GPU, such as gfx1100 or gfx90a:xnack-
    #[arg(long, value_name = "T")]
    pub target: Option<TargetId>,

    /// The most that a compressed bundle or kpack archive may decompress to [default: 256 to 2048, by the file's size]
    #[arg(long, value_name = "MIB")]
    max_decompressed: Option<u64>,
}

/// An image that was chosen.
pub struct Found<'a> {
    /// Its number among all the images that were read.
    pub index: usize,
    pub image: &'a Image<'a>,
    /// The kpack archive that holds it, if the file only refers to one.
    pub archive: Option<&'a Path>,
}

pub fn is_bitcode(image: &Image<'_>) -> bool {
    image.bytes().starts_with(b"BC\xc0\xde")
}

/// GPU code that could not be read.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Unread {
    member: Option<String>,
    form: String,
}

impl Input {
    pub fn is_standard_input(&self) -> bool {
        self.file == Path::new("-")
    }

    pub fn name(&self) -> Cow<'_, str> {
        if self.is_standard_input() {
            "standard input".into()
        } else {
            self.file.to_string_lossy()
        }
    }

    /// Visits each chosen image.
    ///
    /// A damaged code object is reported and skipped, so that the others can still be seen, and the
    /// result is then an error. Code in an unreadable form is an error only if there is no other.
    pub fn for_each(&self, visit: impl FnMut(Found<'_>) -> Result<()>) -> Result<()> {
        self.walk(visit).0
    }

    /// [`for_each`](Self::for_each), and what it reported as unreadable.
    pub fn walk(
        &self,
        visit: impl FnMut(Found<'_>) -> Result<()>,
    ) -> (Result<()>, BTreeSet<Unread>) {
        let mut walk = Walk {
            input: self,
            visit,
            seen: 0,
            chosen: 0,
            damaged: 0,
            others: BTreeSet::new(),
            unread: BTreeSet::new(),
        };
        let bytes = if self.is_standard_input() {
            read_stream(io::stdin())
        } else {
            open(&self.file)
        };
        let outcome = (bytes.with_context(|| format!("cannot read {}", self.name())))
            .and_then(|bytes| walk.container(Container::new((*bytes).as_ref()), None))
            .and_then(|()| walk.finish());
        (outcome, walk.unread)
    }
}

struct Walk<'a, F> {
    input: &'a Input,
    visit: F,
    seen: usize,
    chosen: usize,
    damaged: usize,
    /// The targets that `--target` left out.
    others: BTreeSet<String>,
    unread: BTreeSet<Unread>,
}

impl<F: FnMut(Found<'_>) -> Result<()>> Walk<'_, F> {
    fn container(&mut self, container: Container<'_>, archive: Option<&Path>) -> Result<()> {
        let name = archive.map_or_else(|| self.input.name(), Path::to_string_lossy);
        let raise =
            |mib: u64| Limits::default().with_decompressed_size(mib.saturating_mul(1 << 20));
        let limits = self
            .input
            .max_decompressed
            .map_or_else(Limits::default, raise);
        for content in container.with_limits(limits).contents() {
            match content.map_err(|error| explain(error, &name, limits))? {
                Content::Image(image) => self.image(&image, archive)?,
                Content::Kpack(reference) => self.follow(&reference)?,
                Content::Unreadable(code) => {
                    self.warn_unreadable(code.form().into(), code.member())
                }
                other => self.warn_unreadable(format!("{other:?}"), None),
            }
        }
        Ok(())
    }

    fn image(&mut self, image: &Image<'_>, archive: Option<&Path>) -> Result<()> {
        let index = self.seen;
        self.seen += 1;
        if !self.wants(image.target()) {
            return Ok(());
        }
        self.chosen += 1;
        let place = || {
            format!(
                "{}: code object {index} ({})",
                self.input.name(),
                image.target()
            )
        };
        match (self.visit)(Found {
            index,
            image,
            archive,
        }) {
            Err(error) if error.is::<io::Error>() => Err(error),
            Err(error) if error.is::<Error>() && image.bundle_index().is_some() => {
                output::print_error(&error.context(place()));
                self.damaged += 1;
                Ok(())
            }
            outcome => outcome.with_context(place),
        }
    }

    fn follow(&mut self, reference: &KpackReference) -> Result<()> {
        let before = (self.seen, self.others.len(), self.unread.len());
        let archives = reference.find_archives(&self.input.file, |target| self.wants(target));
        for archive in &archives {
            let bytes =
                open(archive).with_context(|| format!("cannot read {}", archive.display()))?;
            self.container(reference.container((*bytes).as_ref()), Some(archive))?;
        }
        if before == (self.seen, self.others.len(), self.unread.len()) {
            let (name, paths) = (reference.name(), reference.search_paths().join(" or "));
            let fault = if archives.is_empty() {
                "was found"
            } else {
                "lists it"
            };
            let advice = "name the archive in ROCM_KPACK_PATH";
            self.warn_unreadable(
                format!("{name:?} in {paths}, but no such kpack archive {fault}: {advice}"),
                None,
            );
        }
        Ok(())
    }

    fn wants(&mut self, target: &TargetId) -> bool {
        let is_wanted = self
            .input
            .target
            .as_ref()
            .is_none_or(|wanted| suits(target, wanted));
        if !is_wanted {
            self.others.insert(target.to_string());
        }
        is_wanted
    }

    fn warn_unreadable(&mut self, form: String, member: Option<&str>) {
        let place = member.map_or_else(String::new, |member| format!("({member})"));
        let warning = format!(
            "warning: {}{place}: GPU code that cannot be read: {form}",
            self.input.name()
        );
        let member = member.map(String::from);
        if self.unread.insert(Unread { member, form }) {
            output::print_stderr(&format!("{}\n", printable(&warning)));
        }
    }

    fn finish(&self) -> Result<()> {
        let name = self.input.name();
        let damaged = counted(self.damaged, "code object");
        ensure!(self.damaged == 0, "{name}: {damaged} could not be read");
        match &self.input.target {
            _ if self.chosen > 0 => Ok(()),
            Some(wanted) if !self.others.is_empty() => {
                let others = Vec::from_iter(self.others.iter().map(String::as_str)).join(", ");
                bail!("{name} has no code for {wanted}, only for {others}")
            }
            _ if self.unread.is_empty() => Ok(()),
            _ => bail!("{name} has GPU code, but none that can be read"),
        }
    }
}

/// Adds the file's name to an error, and the option to change if the limit on size was too low.
fn explain(error: Error, name: &str, limits: Limits) -> anyhow::Error {
    let context = match error {
        Error::LimitExceeded { limit, .. } if limit != u64::from(limits.nesting()) => {
            format!("{name} needs a higher --max-decompressed")
        }
        _ => name.into(),
    };
    anyhow::Error::new(error).context(context)
}

/// Maps the file, so that only the pages that are looked at are read.
fn open(path: &Path) -> Result<Box<dyn AsRef<[u8]>>> {
    let file = File::open(path)?;
    if !file.metadata()?.is_file() {
        return read_stream(file);
    }
    // SAFETY: the mapping is read-only and we never write to this file. Like any tool that maps
    // its input, we rely on no other process changing it during the run.
    Ok(Box::new(unsafe { Mmap::map(&file) }?))
}

fn read_stream(stream: impl Read) -> Result<Box<dyn AsRef<[u8]>>> {
    let mut bytes = Vec::new();
    stream.take(MAX_STREAM + 1).read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() as u64 <= MAX_STREAM,
        "a stream is limited to 1 GiB: save it to a file"
    );
    Ok(Box::new(bytes))
}

/// Whether `code` runs on some device that `wanted` describes: `gfx90a` picks both
/// `gfx90a:xnack+` and `gfx90a:xnack-`.
fn suits(code: &TargetId, wanted: &TargetId) -> bool {
    let agree = |ours: Option<bool>, theirs| ours.zip(theirs).is_none_or(|(a, b)| a == b);
    code.processor()
        .parse()
        .is_ok_and(|plain: TargetId| plain.runs_on(wanted))
        && agree(code.xnack(), wanted.xnack())
        && agree(code.sramecc(), wanted.sramecc())
}
