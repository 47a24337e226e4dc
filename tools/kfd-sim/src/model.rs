//! The GPUs that can be played. Each has eight compute units.

pub const GROUP_MEMORY_BYTES: u32 = 64 << 10;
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
    pub family: Family,
    /// The driver's `AMDGPU_FAMILY_*` number, by which ROCr picks its rules for image layout.
    pub driver_family: u32,
    /// The register `GB_ADDR_CONFIG`: how memory is spread over pipes and banks.
    pub address_config: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// Waves of 64, four SIMDs to a compute unit, SRAM ECC.
    Cdna,
    /// Waves of 32, two SIMDs to a compute unit.
    Rdna,
}

pub static MODELS: [Model; 5] = [
    Model {
        name: "gfx1100",
        target_version: 11_00_00,
        device_id: 0x744c,
        firmware_version: 550,
        family: Family::Rdna,
        driver_family: 145,
        address_config: 0x545,
    },
    Model {
        name: "gfx1030",
        target_version: 10_03_00,
        device_id: 0x73bf,
        firmware_version: 550,
        family: Family::Rdna,
        driver_family: 143,
        address_config: 0x444,
    },
    Model {
        name: "gfx90a",
        target_version: 9_00_10,
        device_id: 0x740f,
        firmware_version: 550,
        family: Family::Cdna,
        driver_family: 141,
        address_config: 0x2a11_4042,
    },
    Model {
        name: "gfx942",
        target_version: 9_04_02,
        device_id: 0x74a1,
        // Old enough that ROCr 6.4 does not expect it to reclaim scratch asynchronously.
        firmware_version: 150,
        family: Family::Cdna,
        driver_family: 141,
        address_config: 0x2a11_4042,
    },
    Model {
        name: "gfx1201",
        target_version: 12_00_01,
        device_id: 0x7550,
        firmware_version: 550,
        family: Family::Rdna,
        driver_family: 152,
        address_config: 0x545,
    },
];
