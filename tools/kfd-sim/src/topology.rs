//! The files under sysfs that describe the machine. Node 0 is the CPU; the GPUs follow.

use crate::config::{self, Config};
use crate::model::Family;

pub const COMPUTE_UNITS: u64 = 8;
const CAPABILITY_64_BIT_DOORBELLS: u64 = 2 << 12;
const CAPABILITY_SRAM_ECC: u64 = 1 << 26;
const CAPABILITY_SVM: u64 = 1 << 27;
/// Makes ROCr 6 take queue errors through the save area, and lets 6.4 initialise twice.
const CAPABILITY_DEBUG_FIRMWARE: u64 = 1 << 29;
const LINK_ENABLED: u64 = 1;
/// Of 32 and of 64 bits.
const LINK_NO_ATOMICS: u64 = 3 << 2;

/// The level and size in KiB of each cache of a GPU.
const CACHES: [(u64, u64); 2] = [(1, 32), (2, 4096)];

#[derive(Debug, PartialEq, Eq)]
pub enum Entry {
    File(String),
    /// A folder whose entries are the numbers below this one.
    NumberedFolder(usize),
}

/// The part of `path` inside the topology, if it is there.
pub fn relative(path: &str) -> Option<&str> {
    path.strip_prefix("/sys/devices/virtual/kfd/kfd/topology/")
        .or_else(|| path.strip_prefix("/sys/class/kfd/kfd/topology/"))
}

pub fn lookup(config: &Config, path: &str) -> Option<Entry> {
    let parts: Vec<_> = path.split('/').filter(|part| !part.is_empty()).collect();
    let count = config.gpus.len() + 1;
    match parts[..] {
        ["generation_id"] => Some(Entry::File("1\n".into())),
        ["system_properties"] => Some(properties(&[("platform_oem", 0)])),
        ["nodes"] => Some(Entry::NumberedFolder(count)),
        ["nodes", index, ref rest @ ..] => {
            let index = index.parse().ok().filter(|index| *index < count)?;
            Node { config, index }.lookup(rest)
        }
        _ => None,
    }
}

fn properties(pairs: &[(&str, u64)]) -> Entry {
    let lines = pairs.iter().map(|(key, value)| format!("{key} {value}\n"));
    Entry::File(lines.collect())
}

fn system_value(name: libc::c_int) -> u64 {
    // SAFETY: `sysconf` takes any name and touches no memory of ours.
    unsafe { libc::sysconf(name) }.max(1) as u64
}

struct Node<'a> {
    config: &'a Config,
    index: usize,
}

impl Node<'_> {
    fn gpu(&self) -> Option<usize> {
        self.index.checked_sub(1)
    }

    fn lookup(&self, path: &[&str]) -> Option<Entry> {
        Some(match (path, self.gpu()) {
            (["gpu_id"], gpu) => Entry::File(format!("{}\n", gpu.map_or(0, config::gpu_id))),
            (["properties"], None) => self.cpu_properties(),
            (["properties"], Some(gpu)) => self.gpu_properties(gpu),
            (["mem_banks", "0", "properties"], _) => self.memory_bank(),
            (["io_links"], _) => Entry::NumberedFolder(self.neighbours().count()),
            (["io_links", link, "properties"], _) => {
                self.link(self.neighbours().nth(link.parse().ok()?)?)
            }
            (["caches"], Some(_)) => Entry::NumberedFolder(CACHES.len()),
            (["caches", cache, "properties"], Some(_)) => {
                let (level, size) = *CACHES.get(cache.parse::<usize>().ok()?)?;
                properties(&[
                    ("processor_id_low", self.first_simd()),
                    ("level", level),
                    ("size", size),
                    ("cache_line_size", 64),
                    ("type", 9), // data, of a compute unit
                ])
            }
            _ => return None,
        })
    }

    fn neighbours(&self) -> impl Iterator<Item = usize> {
        // The runtime knows a small BAR by the CPU's having no link to the GPU.
        let linked = |other: &usize| match (self.index, *other) {
            (from, to) if from == to => false,
            (0, node) => self.config.host_reaches_vram(node - 1),
            (_, 0) => true,
            _ => self.config.peer_access,
        };
        (0..=self.config.gpus.len()).filter(linked)
    }

    fn first_simd(&self) -> u64 {
        0x8000_0000 + 0x1000 * self.index as u64
    }

    fn cpu_properties(&self) -> Entry {
        properties(&[
            ("cpu_cores_count", system_value(libc::_SC_NPROCESSORS_ONLN)),
            ("simd_count", 0),
            ("mem_banks_count", 1),
            ("io_links_count", self.neighbours().count() as u64),
            ("cpu_core_id_base", 0),
        ])
    }

    fn gpu_properties(&self, gpu: usize) -> Entry {
        let model = self.config.gpus[gpu];
        let (wave, simds, waves, ecc) = match model.family {
            Family::Cdna => (64, 4, 8, CAPABILITY_SRAM_ECC),
            Family::Rdna => (32, 2, 16, 0),
        };
        let svm = CAPABILITY_SVM * u64::from(self.config.svm);
        let capability = svm | CAPABILITY_64_BIT_DOORBELLS | CAPABILITY_DEBUG_FIRMWARE | ecc;
        properties(&[
            ("cpu_cores_count", 0),
            ("simd_count", COMPUTE_UNITS * simds),
            ("mem_banks_count", 1),
            ("caches_count", CACHES.len() as u64),
            ("io_links_count", self.neighbours().count() as u64),
            // Without this line the runtime makes up links between GPUs for itself.
            ("p2p_links_count", 0),
            ("simd_id_base", self.first_simd()),
            ("max_waves_per_simd", waves),
            ("lds_size_in_kb", u64::from(model.group_memory_bytes >> 10)),
            ("wave_front_size", wave),
            ("array_count", 2),
            ("simd_arrays_per_engine", 1),
            ("cu_per_simd_array", COMPUTE_UNITS / 2),
            ("simd_per_cu", simds),
            ("max_slots_scratch_cu", 32),
            ("gfx_target_version", model.target_version),
            ("vendor_id", 0x1002),
            ("device_id", model.device_id),
            ("location_id", (self.index as u64) << 8),
            ("drm_render_minor", config::render_minor(gpu) as u64),
            ("num_sdma_engines", 2),
            ("num_sdma_queues_per_engine", 6),
            ("num_cp_queues", 8),
            ("num_gws", 64),
            ("max_engine_clk_fcompute", 2000),
            ("fw_version", model.firmware_version),
            ("capability", capability),
            ("unique_id", 0x51d0_0000_0000_0000 + self.index as u64),
        ])
    }

    fn memory_bank(&self) -> Entry {
        let host_bytes = || system_value(libc::_SC_PHYS_PAGES) * system_value(libc::_SC_PAGESIZE);
        let (heap_type, bytes) = match self.gpu() {
            None => (0, host_bytes()),
            Some(gpu) if self.config.host_reaches_vram(gpu) => (1, self.config.vram_bytes),
            Some(_) => (2, self.config.vram_bytes),
        };
        properties(&[("heap_type", heap_type), ("size_in_bytes", bytes)])
    }

    fn link(&self, to: usize) -> Entry {
        let lacks = if self.config.atomics {
            0
        } else {
            LINK_NO_ATOMICS
        };
        let between_gpus = self.index != 0 && to != 0;
        properties(&[
            ("type", 2), // PCI Express
            ("node_from", self.index as u64),
            ("node_to", to as u64),
            ("weight", if between_gpus { 40 } else { 20 }),
            ("flags", LINK_ENABLED | lacks),
        ])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::tests::config;

    #[test]
    fn gpus_are_linked_to_each_other_only_with_peer_access() {
        let links = |peers, node| {
            let config = config(&[("KFD_SIM_GPUS", "gfx90a,gfx90a"), ("KFD_SIM_PEERS", peers)]);
            lookup(&config, &format!("nodes/{node}/io_links/"))
        };
        assert_eq!(links("on", 1), Some(Entry::NumberedFolder(2)));
        assert_eq!(links("off", 1), Some(Entry::NumberedFolder(1)));
        assert_eq!(links("off", 0), Some(Entry::NumberedFolder(2)));
        assert_eq!(links("on", 3), None);
    }
}
