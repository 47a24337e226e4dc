//! The machine to play, from `KFD_SIM_*` environment variables.

use std::ffi::OsString;
use std::sync::LazyLock;

use kfd_emulator::Check;

use crate::allow::{self, Allowed};
use crate::errno::Errno;
use crate::model::{MODELS, Model};

pub const MAX_GPUS: usize = 16;
/// Each thread's work is compared with every other's.
const MAX_THREADS: u32 = 32;
const FIRST_GPU_ID: u32 = 1000;
const FIRST_RENDER_MINOR: usize = 128;

#[derive(Debug, PartialEq, Eq)]
pub struct Config {
    pub gpus: Vec<&'static Model>,
    large_bar: bool,
    pub peer_access: bool,
    pub atomics: bool,
    /// Whether gfx12 honours a request for uncached memory, as it does from Linux 6.14 on.
    pub uncached: bool,
    pub executable_kernargs: bool,
    pub svm: bool,
    /// Whether the driver has the requests for IPC that only AMD's own kernel module adds to Linux.
    pub ipc_handles: bool,
    pub vram_bytes: u64,
    pub device: DeviceNode,
    pub runs_kernels: bool,
    pub instruction_limit: u64,
    threads: Option<u32>,
    pub quiet: bool,
    pub allowed: Allowed,
}

/// The state of `/dev/kfd`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeviceNode {
    Present,
    Missing,
    Denied,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
enum BadSetting {
    #[error("{variable} cannot be {value:?}: expected {expected}")]
    Value {
        variable: &'static str,
        value: String,
        expected: String,
    },
    #[error("{variable}: {0}", variable = allow::VARIABLE)]
    Allow(#[from] allow::BadEntry),
}

impl Config {
    /// The settings of this process. A bad one is reported once, and fails each use of the driver.
    pub fn get() -> Result<&'static Self, Errno> {
        static CONFIG: LazyLock<Option<Config>> = LazyLock::new(|| {
            let config = Config::parse(&Settings(&|name| std::env::var_os(name)));
            config.map_err(crate::report).ok()
        });
        CONFIG.as_ref().ok_or(Errno::INVALID)
    }

    fn parse(settings: &Settings<'_>) -> Result<Self, BadSetting> {
        use DeviceNode::{Denied, Missing, Present};
        let on_first = [("on", true), ("off", false)];
        let large_bar = settings.choice("KFD_SIM_BAR", &[("large", true), ("small", false)])?;
        let nodes = [
            ("present", Present),
            ("missing", Missing),
            ("denied", Denied),
        ];
        Ok(Self {
            gpus: settings.gpus()?,
            large_bar,
            peer_access: settings.choice("KFD_SIM_PEERS", &on_first)?,
            atomics: settings.choice("KFD_SIM_ATOMICS", &on_first)?,
            uncached: settings.choice("KFD_SIM_UNCACHED", &on_first)?,
            executable_kernargs: settings
                .choice("KFD_SIM_KERNARGS", &[("any", false), ("executable", true)])?,
            svm: settings.choice("KFD_SIM_SVM", &[("off", false), ("on", true)])?,
            ipc_handles: settings
                .choice("KFD_SIM_MODULE", &[("amd", true), ("mainline", false)])?,
            vram_bytes: settings.vram_mib()? << 20,
            device: settings.choice("KFD_SIM_DEVICE", &nodes)?,
            runs_kernels: settings.choice("KFD_SIM_KERNELS", &[("run", true), ("skip", false)])?,
            instruction_limit: settings.instruction_limit()?,
            threads: settings.threads()?,
            quiet: settings.choice("KFD_SIM_QUIET", &[("0", false), ("1", true)])?,
            allowed: settings.allowed()?,
        })
    }

    /// Whether a check is on, but perhaps for some kernels.
    pub fn checks(&self, check: Check) -> bool {
        self.allowed.checks(None).has(check)
    }

    pub fn checks_anything(&self) -> bool {
        !self.allowed.checks(None).is_empty()
    }

    /// An APU's is the host's own memory, so it needs no BAR.
    pub fn host_reaches_vram(&self, gpu: usize) -> bool {
        self.large_bar || self.gpus[gpu].is_integrated
    }

    /// How many threads may run a launch's work-groups.
    pub fn threads(&self) -> u32 {
        static CORES: LazyLock<usize> =
            LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
        (self.threads).unwrap_or_else(|| CORES.min(MAX_THREADS as usize) as u32)
    }

    /// The index of the GPU that the driver's interface calls `id`.
    pub fn gpu_index(&self, id: u32) -> Result<usize, Errno> {
        let index = id.wrapping_sub(FIRST_GPU_ID) as usize;
        self.gpus.get(index).map(|_| index).ok_or(Errno::INVALID)
    }

    pub fn has_render_minor(&self, minor: usize) -> bool {
        minor.wrapping_sub(FIRST_RENDER_MINOR) < self.gpus.len()
    }
}

pub fn gpu_id(index: usize) -> u32 {
    FIRST_GPU_ID + index as u32
}

pub fn render_minor(index: usize) -> usize {
    FIRST_RENDER_MINOR + index
}

struct Settings<'a>(&'a dyn Fn(&str) -> Option<OsString>);

impl Settings<'_> {
    /// Parses a variable in any letter case. Unset and empty are the same.
    fn parse<T>(
        &self,
        variable: &'static str,
        expected: String,
        parse: impl FnOnce(&str) -> Option<T>,
    ) -> Result<Option<T>, BadSetting> {
        let value = (self.0)(variable).unwrap_or_default();
        let value = value.to_string_lossy().trim().to_owned();
        if value.is_empty() {
            return Ok(None);
        }
        let parsed = parse(&value.to_ascii_lowercase());
        parsed.map(Some).ok_or(BadSetting::Value {
            variable,
            value,
            expected,
        })
    }

    /// One of `choices`, by default the first.
    fn choice<T: Copy>(&self, name: &'static str, choices: &[(&str, T)]) -> Result<T, BadSetting> {
        let words: Vec<_> = choices.iter().map(|choice| choice.0).collect();
        let find = |word: &str| choices.iter().find(|choice| choice.0 == word);
        let chosen = self.parse(name, words.join(" or "), find)?;
        Ok(chosen.unwrap_or(&choices[0]).1)
    }

    fn allowed(&self) -> Result<Allowed, BadSetting> {
        let list = (self.0)(allow::VARIABLE).unwrap_or_default();
        Ok(Allowed::parse(&list.to_string_lossy())?)
    }

    fn threads(&self) -> Result<Option<u32>, BadSetting> {
        let expected = format!("a number from 1 to {MAX_THREADS}");
        self.parse("KFD_SIM_THREADS", expected, |text| {
            (text.parse().ok()).filter(|count| (1..=MAX_THREADS).contains(count))
        })
    }

    fn gpus(&self) -> Result<Vec<&'static Model>, BadSetting> {
        let names = MODELS.each_ref().map(|model| model.name).join(", ");
        let expected = format!("none, or a list of up to {MAX_GPUS} out of {names}");
        let gpus = self.parse("KFD_SIM_GPUS", expected, |list| {
            if list == "none" {
                return Some(Vec::new());
            }
            let find = |name: &str| MODELS.iter().find(|model| model.name == name.trim());
            let gpus: Vec<_> = list.split(',').map(find).collect::<Option<_>>()?;
            (gpus.len() <= MAX_GPUS).then_some(gpus)
        })?;
        Ok(gpus.unwrap_or_else(|| vec![&MODELS[0]]))
    }

    fn instruction_limit(&self) -> Result<u64, BadSetting> {
        let positive = |text: &str| text.parse().ok().filter(|limit| *limit > 0);
        let expected = "a number above 0".into();
        let limit = self.parse("KFD_SIM_INSTRUCTION_LIMIT", expected, positive)?;
        Ok(limit.unwrap_or(500_000_000))
    }

    fn vram_mib(&self) -> Result<u64, BadSetting> {
        let range = 256..=1 << 20;
        let expected = format!("a number from {} to {}", range.start(), range.end());
        let in_range = |text: &str| text.parse().ok().filter(|mib| range.contains(mib));
        let mib = self.parse("KFD_SIM_VRAM_MIB", expected, in_range)?;
        Ok(mib.unwrap_or(8192))
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;

    fn parse(variables: &[(&str, &str)]) -> Result<Config, BadSetting> {
        Config::parse(&Settings(&|name| {
            let found = variables.iter().find(|variable| variable.0 == name);
            found.map(|variable| variable.1.into())
        }))
    }

    pub fn config(variables: &[(&str, &str)]) -> Config {
        parse(variables).unwrap()
    }

    #[test]
    fn case_spaces_and_empty_values_do_not_matter() {
        let untidy = [("KFD_SIM_GPUS", " GFX90A , gfx1030\r"), ("KFD_SIM_BAR", "")];
        let tidy = config(&[("KFD_SIM_GPUS", "gfx90a,gfx1030")]);
        assert_eq!(config(&untidy), tidy);
        assert_eq!(tidy.gpus, [&MODELS[2], &MODELS[1]]);
    }

    #[test]
    fn a_check_is_switched_off_for_all_or_for_one_kernel() {
        let list = " Race ,, UNINITIALIZED : scale<float, 2> ,all:Plain.kd,wait:ns::scale\r";
        let allowed = config(&[("KFD_SIM_ALLOW", list)]).allowed;
        let off = |symbol| {
            let off = Check::ALL
                .into_iter()
                .filter(|it| !allowed.checks(symbol).has(*it));
            Vec::from_iter(off.map(Check::name)).join(" ")
        };
        assert_eq!([off(None), off(Some("plainer"))], ["race"; 2]);
        assert_eq!(
            off(Some("_ZN2ns5scaleIfLi2EEEvPT_")),
            "uninitialised race wait"
        );
        assert_eq!(off(Some("_ZN2ns5scaleIfLi3EEEvPT_")), "race wait");
        assert!(allowed.checks(Some("plain")).is_empty());
    }

    #[test]
    fn a_bad_value_is_named_with_the_good_ones() {
        let message = |name, value: &str| parse(&[(name, value)]).unwrap_err().to_string();
        assert_eq!(
            message("KFD_SIM_BAR", "Huge"),
            "KFD_SIM_BAR cannot be \"Huge\": expected large or small"
        );
        assert!(message("KFD_SIM_GPUS", "gfx1100,gfx7").contains("gfx1030, gfx90a"));
        assert!(message("KFD_SIM_GPUS", &["gfx90a"; 17].join(",")).contains("up to 16"));
        assert!(message("KFD_SIM_VRAM_MIB", "0").contains("from 256"));
        assert!(message("KFD_SIM_INSTRUCTION_LIMIT", "0").contains("above 0"));
        for list in ["race,races", "race:", ":kernel"] {
            assert!(message("KFD_SIM_ALLOW", list).contains("bounds, contract"));
        }
    }
}
