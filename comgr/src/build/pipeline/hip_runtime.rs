//! hipRTC's header: HIP's device headers as one text, in a library beside Comgr.

use std::collections::HashSet;
use std::ffi::{CStr, OsStr, c_char};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::{fs, io};

use super::arguments::labelled;
use super::lean::LeanHeader;
use crate::binding::Comgr;
use crate::build::error::{Error, InputError, Result};
use crate::build::job::{Stamp, scan};
use crate::build::quirks::Quirks;
use crate::build::text::into_text;

const STEM: &str = "hiprtc-builtins";

/// The headers under `hip/` that hipRTC's header can replace. Each comes with a word that is in the
/// text if this release has that header's contents.
const CONTENTS: [(&str, &str); 18] = [
    ("hip/hip_runtime.h", ""),
    ("hip/hip_runtime_api.h", ""),
    ("hip/hip_common.h", ""),
    ("hip/hip_version.h", ""),
    ("hip/hip_vector_types.h", ""),
    ("hip/hip_fp16.h", ""),
    ("hip/device_functions.h", ""),
    ("hip/math_functions.h", ""),
    ("hip/driver_types.h", ""),
    ("hip/channel_descriptor.h", ""),
    ("hip/surface_types.h", ""),
    ("hip/texture_types.h", ""),
    ("hip/hip_texture_types.h", ""),
    ("hip/hip_bfloat16.h", "struct hip_bfloat16"),
    ("hip/hip_complex.h", "hipFloatComplex"),
    (
        "hip/hip_cooperative_groups.h",
        "namespace cooperative_groups",
    ),
    ("hip/hip_math_constants.h", "HIP_PI_F"),
    ("hip/library_types.h", "hipDataType"),
];

pub(super) struct HipRuntime {
    pub(super) file: PathBuf,
    pub(super) stamp: Stamp,
    pub(super) version: [u32; 3],
    /// The header, ready to be included.
    pub(super) prelude: Vec<u8>,
    /// The names of the headers that it replaces.
    pub(super) headers: Vec<&'static str>,
    /// The macros that can change it. Finding them takes a while, and many builds define none.
    macros: OnceLock<HashSet<Vec<u8>>>,
    lean: OnceLock<Option<LeanHeader>>,
    /// Where the library's own text starts in the prelude.
    text_start: usize,
}

/// Whether a path may name one of HIP's own headers.
pub(super) fn is_hip_header(path: &Path) -> bool {
    let is_named_so = |name: &OsStr| name.as_encoded_bytes().starts_with(b"hip_");
    CONTENTS.iter().any(|(name, _)| path.ends_with(name))
        || (path.file_name().is_some_and(is_named_so) && path.with_file_name("").ends_with("hip"))
}

impl HipRuntime {
    /// The header that belongs to `comgr`. It is read again only if its file has changed.
    pub(super) fn of(comgr: Comgr, known: &Mutex<Option<Arc<Self>>>) -> Result<Arc<Self>> {
        let mut known = known.lock().unwrap_or_else(PoisonError::into_inner);
        match &*known {
            Some(known) if Stamp::of(&known.file).as_ref() == Some(&known.stamp) => {
                Ok(known.clone())
            }
            _ => Ok(known.insert(Arc::new(Self::read(comgr)?)).clone()),
        }
    }

    pub(super) fn depends_on(&self, macro_name: &str) -> bool {
        let scan = || scan::macros_of_interest(&self.prelude[self.text_start..]);
        self.macros
            .get_or_init(scan)
            .contains(macro_name.as_bytes())
    }

    pub(super) fn lean(&self) -> Option<&LeanHeader> {
        let make = || LeanHeader::of(str::from_utf8(&self.prelude).ok()?);
        self.lean.get_or_init(make).as_ref()
    }

    fn read(comgr: Comgr) -> Result<Self> {
        let (version, file, stamp) = find(comgr).ok_or_else(|| {
            let comgr = comgr
                .path()
                .unwrap_or("Comgr".as_ref())
                .display()
                .to_string();
            InputError::NoHipHeader { comgr }
        })?;
        let text = header_in(&file)
            .map_err(io::Error::other)
            .map_err(Error::io(format!(
                "read HIP's header from {}",
                file.display()
            )))?;
        let readable = into_text(text);
        let held = CONTENTS.iter().filter(|(_, word)| readable.contains(word));
        let [major, minor, patch] = version;
        let start = format!(
            "#pragma clang system_header\n#define __HIPCC_RTC__ 1\n\
             #define HIP_VERSION_MAJOR {major}\n#define HIP_VERSION_MINOR {minor}\n\
             #define HIP_VERSION_PATCH {patch}\n"
        );
        Ok(Self {
            headers: held.map(|(name, _)| *name).collect(),
            macros: OnceLock::new(),
            lean: OnceLock::new(),
            text_start: start.len(),
            prelude: [
                start.into_bytes(),
                labelled("hiprtc_runtime.h", readable.as_bytes()),
            ]
            .concat(),
            file,
            stamp,
            version,
        })
    }
}

/// The newest library that suits Comgr, in its folder or in the one that a link to it leads to.
fn find(comgr: Comgr) -> Option<([u32; 3], PathBuf, Stamp)> {
    let files = [comgr.path()?.into(), comgr.path()?.canonicalize().ok()?];
    let folders = files.iter().filter_map(|file: &PathBuf| file.parent());
    let entries = folders.flat_map(fs::read_dir).flatten().flatten();
    let named = entries.filter(|entry| entry.file_name().to_string_lossy().contains(STEM));
    let versioned = named.filter_map(|entry| {
        let file = entry.path().canonicalize().ok()?;
        let named = version_in(file.file_name()?.to_str()?)?;
        Some((completed(named, &file).unwrap_or(named), file))
    });
    let suits = |(version, _): &([u32; 3], _)| Quirks(comgr).suits_hip(version[0]);
    let (version, file) = versioned.filter(suits).max()?;
    Some((version, file.clone(), Stamp::of(file)?))
}

/// HIP's version, from `libhiprtc-builtins.so.6.3.42134` or `hiprtc-builtins0603.dll`.
fn version_in(file_name: &str) -> Option<[u32; 3]> {
    let (_, rest) = file_name.split_once(STEM)?;
    if let Some(digits) = rest.strip_suffix(".dll") {
        let number: u32 = digits.parse().ok()?;
        return Some([number / 100, number % 100, 0]);
    }
    let mut numbers = rest.strip_prefix(".so.")?.split(['.', '-']).map(str::parse);
    let major = numbers.next()?.ok()?;
    let mut next = || numbers.next().and_then(Result::ok).unwrap_or(0);
    Some([major, next(), next()])
}

/// The whole version of a library that has only its soname, as in AMD's wheels, from the
/// installation's `hip_version.h`.
fn completed(named: [u32; 3], library: &Path) -> Option<[u32; 3]> {
    if named[1..] != [0, 0] {
        return None;
    }
    let prefix = library.parent()?.parent()?;
    let text = fs::read_to_string(prefix.join("include/hip/hip_version.h")).ok()?;
    let [major, minor, patch] = ["MAJOR", "MINOR", "PATCH"].map(|part| {
        let (_, rest) = text.split_once(&format!("#define HIP_VERSION_{part}"))?;
        rest.split_whitespace().next()?.parse().ok()
    });
    Some([major?, minor?, patch?]).filter(|stated| stated[0] == named[0])
}

fn header_in(file: &Path) -> Result<Vec<u8>, libloading::Error> {
    // SAFETY: the library is of the installation that Comgr came from, and holds only data: the
    // text, and straight after it its size, whose last byte is 0. The text is copied while the
    // library is loaded.
    unsafe {
        let library = libloading::Library::new(file)?;
        let start = *library.get::<*const c_char>("__hipRTC_header")?;
        let size = library.get::<*const u32>("__hipRTC_header_size")?;
        let text = CStr::from_ptr(start).to_bytes();
        // conda shortens paths within the text of 6.0.2, which moves the size away and leaves 0.
        let length = match size.read_unaligned() {
            0 => text
                .iter()
                .rposition(|&byte| byte == b'\n')
                .map_or(0, |last| last + 1),
            size => text.len().min(size as usize),
        };
        Ok(text[..length].into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_version_is_in_the_files_name() {
        for (name, version) in [
            (
                "libhiprtc-builtins.so.6.3.42134-9a63ab0",
                Some([6, 3, 42134]),
            ),
            ("libhiprtc-builtins.so.7", Some([7, 0, 0])),
            ("hiprtc-builtins0604.dll", Some([6, 4, 0])),
            ("libhiprtc-builtins.a", None),
        ] {
            assert_eq!(version_in(name), version, "{name}");
        }
    }
}
