use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use crate::processor::{self, Features};

const TRIPLE: &str = "amdgcn-amd-amdhsa";

/// A GPU processor and its feature settings, such as `gfx90a:sramecc+:xnack-`.
///
/// It describes both what code was built for and what a device is. Parsing ignores letter case and
/// the order of features, and a triple such as `amdgcn-amd-amdhsa--` or `amdgpu9.0a-amd-amdhsa--`
/// may come first. Any `gfx` name parses, since new processors keep coming.
///
/// ```
/// use amdgpu_code_object::TargetId;
///
/// let device: TargetId = "amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-".parse()?;
/// let code: TargetId = "GFX90A:xnack-".parse()?;
/// assert_eq!(code.to_string(), "gfx90a:xnack-");
/// assert!(code.runs_on(&device));
/// # Ok::<(), amdgpu_code_object::ParseTargetError>(())
/// ```
#[doc(alias = "gcnArchName", alias = "offload-arch")]
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TargetId {
    processor: Cow<'static, str>,
    sramecc: Option<bool>,
    xnack: Option<bool>,
}

impl TargetId {
    /// The processor's name in lower case, such as `gfx90a` or `gfx11-generic`.
    pub fn processor(&self) -> &str {
        &self.processor
    }

    /// Whether page faults are retried. `None`: either way, or the processor has no such setting.
    pub fn xnack(&self) -> Option<bool> {
        self.xnack
    }

    /// Whether SRAM has error correction. `None`: either way, or the processor has no such setting.
    pub fn sramecc(&self) -> Option<bool> {
        self.sramecc
    }

    /// The name that Comgr and HSA use, such as `amdgcn-amd-amdhsa--gfx90a:xnack-`.
    pub fn isa_name(&self) -> String {
        format!("{TRIPLE}--{self}")
    }

    /// Whether the processor stands for a whole family, as `gfx11-generic` does.
    pub fn is_generic(&self) -> bool {
        self.processor.ends_with("-generic")
    }

    /// Whether code built for `self` runs on `device`.
    ///
    /// The processor must be the device's or its family's generic one, and each feature that the
    /// code sets must be set the same way on the device.
    pub fn runs_on(&self, device: &TargetId) -> bool {
        let generic = || processor::by_name(&device.processor).and_then(|known| known.generic);
        let agrees = |code: Option<bool>, device| code.is_none() || code == device;
        (self.processor == device.processor || generic() == Some(self.processor()))
            && agrees(self.xnack, device.xnack)
            && agrees(self.sramecc, device.sramecc)
    }

    /// The position of the candidate that suits a device best, if any runs on it.
    ///
    /// `isas` are all the ISAs that the device reports. A specific processor beats a generic one,
    /// then more features set beat fewer, then the earlier candidate wins.
    pub fn best_match<'a>(
        candidates: impl IntoIterator<Item = &'a TargetId>,
        isas: &[TargetId],
    ) -> Option<usize> {
        let ranked = candidates.into_iter().enumerate();
        let ranked = ranked.filter_map(|(index, code)| Some((code.distance(isas)?, index)));
        ranked.min().map(|(_, index)| index)
    }

    /// How loosely this code fits a device: less is better, `None` does not run.
    pub(crate) fn distance(&self, isas: &[TargetId]) -> Option<(bool, u8)> {
        let unset = u8::from(self.xnack.is_none()) + u8::from(self.sramecc.is_none());
        let runs = isas.iter().any(|isa| self.runs_on(isa));
        runs.then_some((self.is_generic(), unset))
    }

    /// Decodes an ELF header's `e_flags`. `name` is called if the processor's number is unknown.
    pub(crate) fn from_flags(
        flags: u32,
        version: u32,
        name: impl FnOnce() -> Option<Self>,
    ) -> Self {
        let number = flags as u8;
        let known = processor::by_number(number);
        let processor = match known {
            Some(known) => known.name.into(),
            None => name().map_or_else(
                || format!("gfx-unknown-{number:#04x}").into(),
                |named| named.processor,
            ),
        };
        let (xnack, sramecc) = if version == 3 {
            // One bit each, so there is no "either way".
            let features = known.map_or(Features::Neither, |known| known.features);
            (
                (features != Features::Neither).then_some(flags & 0x100 != 0),
                (features == Features::Both).then_some(flags & 0x200 != 0),
            )
        } else {
            // Unsupported, either way, off, on.
            let setting = |bits: u32| (bits & 2 != 0).then_some(bits & 1 != 0);
            (setting(flags >> 8), setting(flags >> 10))
        };
        Self {
            processor,
            sramecc,
            xnack,
        }
        .without_fixed_xnack()
    }

    /// Drops the xnack setting for gfx12.5, where xnack cannot be turned off. Some compilers write
    /// "on" there while devices report no setting, and the two would not match.
    fn without_fixed_xnack(mut self) -> Self {
        if processor::by_name(&self.processor).is_some_and(|it| it.features == Features::Sramecc) {
            self.xnack = None;
        }
        self
    }

    fn set_feature(&mut self, name: &str, on: bool) -> Result<(), String> {
        let setting = match name {
            "xnack" => &mut self.xnack,
            "sramecc" | "sram-ecc" => &mut self.sramecc,
            _ => {
                return Err(format!(
                    "{name:?} is not a feature; there are xnack and sramecc"
                ));
            }
        };
        match setting.replace(on) {
            Some(earlier) if earlier != on => Err(format!("{name} is both on and off")),
            _ => Ok(()),
        }
    }

    fn parse_lower_case(text: &str) -> Result<Self, String> {
        let (version, text) = split_triple(text).unwrap_or(("", text));
        let mut parts = text.split(':');
        // Before ROCm 4 features were written "gfx906+xnack+sram-ecc".
        let mut old_parts = parts.next().unwrap_or_default().split('+');
        let mut target = Self {
            processor: match (
                old_parts.next().unwrap_or_default(),
                processor::by_subarchitecture(version),
            ) {
                ("", Some(implied)) => implied.name.into(),
                (name, _) => parse_processor(name)?,
            },
            sramecc: None,
            xnack: None,
        };
        for name in old_parts {
            target.set_feature(name, true)?;
        }
        for feature in parts {
            match (feature.strip_suffix('+'), feature.strip_suffix('-')) {
                (Some(name), _) => target.set_feature(name, true)?,
                (_, Some(name)) => target.set_feature(name, false)?,
                _ => {
                    return Err(format!(
                        "{feature:?} must end in + or -, as in gfx90a:xnack-"
                    ));
                }
            }
        }
        Ok(target.without_fixed_xnack())
    }
}

/// Splits off a triple. Gives what follows `amdgpu` in it, and the text after it.
fn split_triple(text: &str) -> Option<(&str, &str)> {
    let (architecture, rest) = text.split_once("-amd-amdhsa")?;
    let version =
        (architecture.strip_prefix("amdgpu")).or((architecture == "amdgcn").then_some(""))?;
    // The fourth part is empty, "unknown" or, in old bundles, absent.
    let mut separators = ["--", "-unknown-", "-unknown", "-"].into_iter();
    let rest = separators
        .find_map(|separator| rest.strip_prefix(separator))
        .or(rest.is_empty().then_some(""))?;
    Some((version, rest))
}

fn parse_processor(name: &str) -> Result<Cow<'static, str>, String> {
    if let Some(known) = processor::by_name(name) {
        return Ok(known.name.into());
    }
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(|c| c.is_ascii_alphanumeric());
    if name.starts_with("gfx") && (4..=64).contains(&name.len()) && name.split('-').all(is_word) {
        return Ok(name.to_owned().into());
    }
    let model = name.trim_start_matches(|c: char| !c.is_ascii_digit());
    Err(match processor::by_name(&format!("gfx{model}")) {
        Some(near) => format!("did you mean {}?", near.name),
        None => "expected one processor and its features, such as gfx1100 or gfx90a:xnack-".into(),
    })
}

impl FromStr for TargetId {
    type Err = ParseTargetError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::parse_lower_case(&text.trim().to_ascii_lowercase()).map_err(|problem| {
            let text = text.to_owned();
            ParseTargetError { text, problem }
        })
    }
}

impl fmt::Display for TargetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = self.processor.to_string();
        for (name, setting) in [(":sramecc", self.sramecc), (":xnack", self.xnack)] {
            if let Some(on) = setting {
                text.extend([name, if on { "+" } else { "-" }]);
            }
        }
        f.pad(&text)
    }
}

impl fmt::Debug for TargetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "TargetId({self})")
    }
}

/// The error of parsing a [`TargetId`].
///
/// The processor is not a `gfx` name, or a feature is unknown, lacks its `+` or `-`, or is set both
/// ways. The message says which.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error("{text:?} is not a GPU target: {problem}")]
#[non_exhaustive]
pub struct ParseTargetError {
    text: String,
    problem: String,
}

impl fmt::Debug for ParseTargetError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
