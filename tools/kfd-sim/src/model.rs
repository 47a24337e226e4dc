//! The GPUs that can be played. Each has eight compute units.
//!
//! Their traits are not taken from `amdgpu-code-object`, so that tests can catch its mistakes.

pub const MAX_WORKGROUP_ITEMS: u64 = 1024;
/// Each compute unit holds 32.
pub const RESIDENT_WAVES: u32 = 256;

#[derive(Debug, PartialEq, Eq)]
pub struct Model {
    pub name: &'static str,
    pub target_version: u64,
    /// The PCI device ID. Up to gfx10 the runtime believes this over `target_version`.
    pub device_id: u64,
    pub firmware_version: u64,
    /// How many compute and copy queues the driver gives a process on one GPU.
    pub max_queues: usize,
    pub family: Family,
    /// The LDS that a work-group can have.
    pub group_memory_bytes: u32,
    /// An APU, whose VRAM is the host's memory.
    pub is_integrated: bool,
    /// Whether atomics on fine-grained memory bypass the L2 cache, which alone has them all.
    pub forwards_atomics: bool,
    /// The driver's `AMDGPU_FAMILY_*` number, by which ROCr picks its rules for image layout.
    pub driver_family: u32,
    /// The register `GB_ADDR_CONFIG`: how memory is spread over pipes and banks.
    pub address_config: u32,
}

impl Model {
    pub fn generation(&self) -> u64 {
        self.target_version / 1_00_00
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// Waves of 64, four SIMDs to a compute unit, SRAM ECC.
    Cdna,
    /// Waves of 32, two SIMDs to a compute unit.
    Rdna,
}

pub static MODELS: [Model; 7] = [
    Model {
        name: "gfx1100",
        target_version: 11_00_00,
        device_id: 0x744c,
        firmware_version: 550,
        max_queues: 127,
        family: Family::Rdna,
        group_memory_bytes: 64 << 10,
        is_integrated: false,
        forwards_atomics: true,
        driver_family: 145,
        address_config: 0x545,
    },
    Model {
        name: "gfx1030",
        target_version: 10_03_00,
        device_id: 0x73bf,
        firmware_version: 550,
        max_queues: 127,
        family: Family::Rdna,
        group_memory_bytes: 64 << 10,
        is_integrated: false,
        forwards_atomics: true,
        driver_family: 143,
        address_config: 0x444,
    },
    Model {
        name: "gfx90a",
        target_version: 9_00_10,
        device_id: 0x740f,
        firmware_version: 550,
        max_queues: 127,
        family: Family::Cdna,
        group_memory_bytes: 64 << 10,
        is_integrated: false,
        forwards_atomics: true,
        driver_family: 141,
        address_config: 0x2a11_4042,
    },
    Model {
        name: "gfx942",
        target_version: 9_04_02,
        device_id: 0x74a1,
        // The first from which ROCr 6.4 takes back scratch while a queue runs.
        firmware_version: 177,
        max_queues: 255,
        family: Family::Cdna,
        group_memory_bytes: 64 << 10,
        is_integrated: false,
        forwards_atomics: false,
        driver_family: 141,
        address_config: 0x2a11_4042,
    },
    Model {
        name: "gfx1201",
        target_version: 12_00_01,
        device_id: 0x7550,
        firmware_version: 550,
        max_queues: 127,
        family: Family::Rdna,
        group_memory_bytes: 64 << 10,
        is_integrated: false,
        forwards_atomics: false,
        driver_family: 152,
        address_config: 0x545,
    },
    Model {
        name: "gfx950",
        target_version: 9_05_00,
        device_id: 0x75a0,
        firmware_version: 177,
        max_queues: 255,
        family: Family::Cdna,
        group_memory_bytes: 160 << 10,
        is_integrated: false,
        forwards_atomics: false,
        driver_family: 141,
        address_config: 0x2a11_4042,
    },
    Model {
        name: "gfx1151",
        target_version: 11_05_01,
        device_id: 0x1586,
        firmware_version: 550,
        max_queues: 127,
        family: Family::Rdna,
        group_memory_bytes: 64 << 10,
        is_integrated: true,
        forwards_atomics: true,
        driver_family: 150,
        address_config: 0x343,
    },
];
