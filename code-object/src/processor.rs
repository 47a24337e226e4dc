//! The processors that we know by number. Others are still read, under the name a file gives them.

use Features::{Both, Neither, Sramecc, Xnack};

/// The target features that can be set on a processor.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Features {
    Neither,
    Xnack,
    /// sramecc only: gfx12.5 always has xnack on, whatever a compiler writes.
    Sramecc,
    /// xnack and sramecc.
    Both,
}

pub(crate) struct Processor {
    pub name: &'static str,
    /// The low byte of `e_flags`.
    number: u8,
    pub features: Features,
    /// The generic processor whose code this one runs.
    pub generic: Option<&'static str>,
}

pub(crate) fn by_number(number: u8) -> Option<&'static Processor> {
    PROCESSORS.iter().find(|known| known.number == number)
}

pub(crate) fn by_name(name: &str) -> Option<&'static Processor> {
    PROCESSORS.iter().find(|known| known.name == name)
}

/// The processor that a triple such as `amdgpu9.0a` or `amdgpu10.3` names by what follows `amdgpu`.
pub(crate) fn by_subarchitecture(version: &str) -> Option<&'static Processor> {
    by_name(&match version.split_once('.') {
        Some((major, model)) if model.len() == 2 => format!("gfx{major}{model}"),
        _ => format!("gfx{}-generic", version.replace('.', "-")),
    })
}

const fn row(
    name: &'static str,
    number: u8,
    features: Features,
    generic: Option<&'static str>,
) -> Processor {
    Processor {
        name,
        number,
        features,
        generic,
    }
}

static PROCESSORS: &[Processor] = &[
    row("gfx600", 0x20, Neither, None),
    row("gfx601", 0x21, Neither, None),
    row("gfx602", 0x3a, Neither, None),
    row("gfx700", 0x22, Neither, None),
    row("gfx701", 0x23, Neither, None),
    row("gfx702", 0x24, Neither, None),
    row("gfx703", 0x25, Neither, None),
    row("gfx704", 0x26, Neither, None),
    row("gfx705", 0x3b, Neither, None),
    row("gfx801", 0x28, Xnack, None),
    row("gfx802", 0x29, Neither, None),
    row("gfx803", 0x2a, Neither, None),
    row("gfx805", 0x3c, Neither, None),
    row("gfx810", 0x2b, Xnack, None),
    row("gfx900", 0x2c, Xnack, Some("gfx9-generic")),
    row("gfx902", 0x2d, Xnack, Some("gfx9-generic")),
    row("gfx904", 0x2e, Xnack, Some("gfx9-generic")),
    row("gfx906", 0x2f, Both, Some("gfx9-generic")),
    row("gfx908", 0x30, Both, None),
    row("gfx909", 0x31, Xnack, Some("gfx9-generic")),
    row("gfx90a", 0x3f, Both, None),
    row("gfx90c", 0x32, Xnack, Some("gfx9-generic")),
    row("gfx940", 0x40, Both, None),
    row("gfx941", 0x4b, Both, None),
    row("gfx942", 0x4c, Both, Some("gfx9-4-generic")),
    row("gfx950", 0x4f, Both, Some("gfx9-4-generic")),
    row("gfx1010", 0x33, Xnack, Some("gfx10-1-generic")),
    row("gfx1011", 0x34, Xnack, Some("gfx10-1-generic")),
    row("gfx1012", 0x35, Xnack, Some("gfx10-1-generic")),
    row("gfx1013", 0x42, Xnack, Some("gfx10-1-generic")),
    row("gfx1030", 0x36, Neither, Some("gfx10-3-generic")),
    row("gfx1031", 0x37, Neither, Some("gfx10-3-generic")),
    row("gfx1032", 0x38, Neither, Some("gfx10-3-generic")),
    row("gfx1033", 0x39, Neither, Some("gfx10-3-generic")),
    row("gfx1034", 0x3e, Neither, Some("gfx10-3-generic")),
    row("gfx1035", 0x3d, Neither, Some("gfx10-3-generic")),
    row("gfx1036", 0x45, Neither, Some("gfx10-3-generic")),
    row("gfx1100", 0x41, Neither, Some("gfx11-generic")),
    row("gfx1101", 0x46, Neither, Some("gfx11-generic")),
    row("gfx1102", 0x47, Neither, Some("gfx11-generic")),
    row("gfx1103", 0x44, Neither, Some("gfx11-generic")),
    row("gfx1150", 0x43, Neither, Some("gfx11-generic")),
    row("gfx1151", 0x4a, Neither, Some("gfx11-generic")),
    row("gfx1152", 0x55, Neither, Some("gfx11-generic")),
    row("gfx1153", 0x58, Neither, Some("gfx11-generic")),
    row("gfx1154", 0x57, Neither, Some("gfx11-generic")),
    row("gfx1170", 0x5d, Neither, Some("gfx11-7-generic")),
    row("gfx1171", 0x5e, Neither, Some("gfx11-7-generic")),
    row("gfx1172", 0x5c, Neither, Some("gfx11-7-generic")),
    row("gfx1200", 0x48, Neither, Some("gfx12-generic")),
    row("gfx1201", 0x4e, Neither, Some("gfx12-generic")),
    row("gfx1250", 0x49, Sramecc, Some("gfx12-5-generic")),
    row("gfx1250-strict", 0xeb, Sramecc, None),
    row("gfx1251", 0x5a, Sramecc, Some("gfx12-5-generic")),
    row("gfx1310", 0x50, Neither, Some("gfx13-generic")),
    row("gfx9-generic", 0x51, Xnack, None),
    row("gfx9-4-generic", 0x5f, Both, None),
    row("gfx10-1-generic", 0x52, Xnack, None),
    row("gfx10-3-generic", 0x53, Neither, None),
    row("gfx11-generic", 0x54, Neither, None),
    row("gfx11-7-generic", 0x62, Neither, None),
    row("gfx12-generic", 0x59, Neither, None),
    row("gfx12-5-generic", 0x5b, Sramecc, None),
    row("gfx13-generic", 0x63, Neither, None),
];
