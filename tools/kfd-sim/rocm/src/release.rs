//! The ROCm releases that are tested, and where each comes from.

use anyhow::{Result, bail};

use crate::fetch::{Recipe, Suite, Wheel};

/// A release that can be fetched.
#[derive(Debug)]
pub struct Release {
    pub name: &'static str,
    /// Other names that select it.
    aliases: &'static [&'static str],
    pub recipe: Recipe,
    /// False for a release on which only Comgr's low-level API is supported.
    pub complete: bool,
    /// The ROCm versions of its Comgr and its ROCr, as the bindings were generated from them.
    pub versions: Versions,
}

#[derive(Clone, Copy, Debug)]
pub struct Versions {
    pub comgr: &'static str,
    pub rocr: &'static str,
}

const fn release(version: &'static str, recipe: Recipe) -> Release {
    Release {
        name: version,
        aliases: &[],
        recipe,
        complete: true,
        versions: Versions {
            comgr: version,
            rocr: version,
        },
    }
}

macro_rules! conda_forge {
    ($version:literal) => {
        release(
            $version,
            Recipe::CondaForge(&[
                concat!("rocm-comgr=", $version),
                concat!("rocr-runtime=", $version),
                concat!("hip-runtime-amd=", $version),
            ]),
        )
    };
}

/// The oldest first.
pub static RELEASES: [Release; 8] = [
    Release {
        complete: false,
        ..release("2.7.0", Recipe::CondaForge(&["rocm-comgr=2.7.0"]))
    },
    release("5.2.3", Recipe::Debian(Suite::Bookworm, BOOKWORM_PACKAGES)),
    conda_forge!("6.0.2"),
    conda_forge!("6.1.0"),
    conda_forge!("6.3.3"),
    Release {
        aliases: &["7"],
        versions: Versions {
            comgr: "7.0.2",
            rocr: "6.4.3",
        },
        ..release("sid", Recipe::Debian(Suite::Sid, SID_PACKAGES))
    },
    Release {
        name: "7.2",
        ..release(
            "7.2.4",
            Recipe::Debian(Suite::Experimental, EXPERIMENTAL_PACKAGES),
        )
    },
    release("7.15", Recipe::Wheel(AMDS_ROCR)),
];

/// AMD's own build of ROCr: the nightly 7.15.0a20260717, of rocm-systems at feead2b1. AMD's ROCm
/// wheels are not on PyPI, but this one, of github.com/ROCm/hrx-demos, carries a copy.
const AMDS_ROCR: Wheel = Wheel {
    requirement: "hrx-demos==0.2.0",
    sha256: "7b3c593b524d1eb38d338e5a9013ad9d8f58528f9b854f14be75cc4a5905db48",
    rocr: "hrx_demos/_native/lib/libhsa-runtime64.so.1",
};

/// The release for when none is asked for.
pub static DEFAULT: &Release = &RELEASES[4];

pub static SID: &Release = &RELEASES[5];

/// The newest that has more than ROCr, and the only one with AMD's OpenCL runtime.
pub static NEWEST: &Release = &RELEASES[6];

/// Whichever release the machine's own apt sources have, as on Ubuntu.
pub static DISTRIBUTION: Release = release(
    "distribution",
    Recipe::Debian(Suite::Own, &["libamd-comgr-dev", "libhsa-runtime-dev"]),
);

const BOOKWORM_PACKAGES: &[&str] = &[
    "libamd-comgr-dev",
    "libhsa-runtime-dev",
    "rocminfo",
    "libamdhip64-5",
    "libhiprtc-builtins5",
];

const SID_PACKAGES: &[&str] = &[
    "libamd-comgr-dev",
    "libhsa-runtime-dev",
    "rocminfo",
    // HIP's packages have its major version in their names, and sid moves on.
    r#"?name("^lib(amdhip64-|hiprtc|hiprtc-builtins)[6-9]$")"#,
];

const EXPERIMENTAL_PACKAGES: &[&str] = &[
    "libamd-comgr-dev",
    "libhsa-runtime-dev",
    "rocminfo",
    "libamdhip64-7",
    "libhiprtc7",
    "libhiprtc-builtins7",
    "rocm-opencl-icd",
];

impl Release {
    /// The release with this name, or the only one whose version starts so, as `6.1` does.
    pub fn named(name: &str) -> Result<&'static Self> {
        let wanted = name.trim().to_lowercase();
        let is_named = |it: &&Self| it.name == wanted || it.aliases.contains(&wanted.as_str());
        if let Some(release) = RELEASES.iter().chain([&DISTRIBUTION]).find(is_named) {
            return Ok(release);
        }
        let starts = |version: &str| format!("{version}.").starts_with(&format!("{wanted}."));
        let mut found =
            (RELEASES.iter()).filter(|it| starts(it.versions.comgr) || starts(it.versions.rocr));
        match (found.next(), found.next()) {
            (Some(release), None) => Ok(release),
            _ => bail!(
                "`{name}` does not name one release; choose from {} (sid is ROCr 6.4 with Comgr 7.0)",
                RELEASES.each_ref().map(|release| release.name).join(", ")
            ),
        }
    }

    /// Whether it is ROCr alone, with no headers. It borrows the Comgr of [`NEWEST`].
    pub fn is_rocr_alone(&self) -> bool {
        matches!(self.recipe, Recipe::Wheel(_))
    }

    /// Whether its packages change under the same name. Those also need their own C library.
    pub fn moves(&self) -> bool {
        matches!(
            self.recipe,
            Recipe::Debian(Suite::Sid | Suite::Experimental, _)
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn releases_answer_to_their_versions() {
        for (typed, name) in [
            ("6.3.3", "6.3.3"),
            ("6.1", "6.1.0"),
            ("5", "5.2.3"),
            ("6.4", "sid"),
            ("6.4.3", "sid"),
            ("7", "sid"),
            ("7.0", "sid"),
            ("7.2", "7.2"),
            ("distribution", "distribution"),
            ("7.2.4", "7.2"),
            ("7.15", "7.15"),
            (" Sid", "sid"),
        ] {
            assert_eq!(Release::named(typed).unwrap().name, name);
        }
        for unclear in ["6", "6.2", "6.3.33", ""] {
            assert!(Release::named(unclear).is_err(), "{unclear}");
        }
    }
}
