//! How one code object's kernels use the services.

use amdgpu_code_object::{Binding, CodeObject};

use super::records::Formats;
use crate::launch::error::Result;

#[derive(Debug, Default)]
pub(crate) struct Protocols {
    pub(super) formats: Formats,
    /// Whether its device library was built with `USE_NEW_HOSTCALL_IMPL`. The metadata does not say.
    pub(super) has_phase_hostcalls: bool,
}

impl Protocols {
    pub(crate) fn of(object: &CodeObject<'_>, printf_formats: &[String]) -> Result<Self> {
        let symbols = object.symbols()?;
        let mut statics = symbols
            .iter()
            .filter(|it| it.binding() == Binding::Local && it.size() == 8);
        Ok(Self {
            formats: Formats::new(printf_formats.iter().map(String::as_str)),
            // Only that code has this variable. A linker may give it a suffix.
            has_phase_hostcalls: statics
                .any(|it| it.name().split('.').next() == Some("last_signal_time")),
        })
    }
}
