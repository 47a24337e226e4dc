//! A decoded instruction.

use std::fmt;

/// A decoded instruction, or a word that is not one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    address: u64,
    size: usize,
    text: String,
    branch_target: Option<u64>,
}

impl Instruction {
    /// Puts one together, as for a listing that was decoded in another process.
    pub fn new(address: u64, size: usize, text: String, branch_target: Option<u64>) -> Self {
        Self {
            address,
            size,
            text,
            branch_target,
        }
    }

    /// Where it starts.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// Its length in bytes.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Its assembly. Bytes that are no instruction are shown as a `.long` or `.byte` directive.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether Comgr understood it. If not, it may be the start of a longer instruction that only a
    /// newer LLVM knows, and what is decoded after it may be false.
    pub fn is_decoded(&self) -> bool {
        // LLVM puts a comment beside an operand that it cannot make sense of.
        !self.text.starts_with('.') && !self.text.contains("/*")
    }

    /// The address that it branches to, if the instruction encodes one.
    pub fn branch_target(&self) -> Option<u64> {
        self.branch_target
    }

    pub(super) fn with_text(mut self, edit: impl FnOnce(&mut String)) -> Self {
        edit(&mut self.text);
        self
    }

    /// Rewrites the lane masks in the text for a wave64 kernel: `vcc_lo` becomes `vcc`, and `s4`
    /// becomes `s[4:5]`.
    ///
    /// From gfx10, an instruction has the same encoding for both wavefront sizes. Comgr cannot be
    /// told the size, and prints wave32's. Code for gfx9 and earlier stays as it is.
    #[must_use]
    pub fn into_wave64(mut self) -> Self {
        if let Some((mnemonic, operands)) = self.text.split_once(' ')
            && let masks @ [_, ..] = mask_operands(mnemonic)
        {
            let operands = operands.split(", ").enumerate();
            let operands = operands.map(|(index, operand)| {
                if masks.contains(&index) {
                    widened(operand)
                } else {
                    operand.into()
                }
            });
            self.text = format!("{mnemonic} {}", Vec::from_iter(operands).join(", "));
        }
        self
    }
}

impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

/// The positions of the operands that have a bit for each lane.
fn mask_operands(mnemonic: &str) -> &'static [usize] {
    let name = mnemonic.strip_prefix("v_").unwrap_or_default();
    let is = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
    if is(&["cmp_"]) {
        &[0]
    } else if is(&["cndmask_"]) {
        &[3]
    } else if is(&["add_co_ci_", "sub_co_ci_", "subrev_co_ci_"]) {
        &[1, 4]
    } else if is(&["add_co_", "sub_co_", "subrev_co_", "div_scale_"])
        || is(&["mad_co_", "mad_u64_u32", "mad_i64_i32"])
    {
        &[1]
    } else {
        &[]
    }
}

/// The last operand has the instruction's modifiers after it.
fn widened(operand: &str) -> String {
    let (register, modifiers) = operand.split_at(operand.find(' ').unwrap_or(operand.len()));
    let bank = register.trim_end_matches(|c: char| c.is_ascii_digit());
    match (bank, register[bank.len()..].parse::<u8>()) {
        ("s" | "ttmp", Ok(first)) => format!("{bank}[{first}:{}]{modifiers}", u32::from(first) + 1),
        _ => [register.trim_end_matches("_lo"), modifiers].concat(),
    }
}
