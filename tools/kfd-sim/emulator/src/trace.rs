//! `KFD_SIM_TRACE`: prints each instruction of a kernel, with what it read and wrote.

use std::fmt::Write as _;
use std::io::{self, Write as _};

use crate::code::Instruction;
use crate::isa::{File, Flow, Rule, Use};
use crate::memory::Access;
use crate::wave::{A0, EXEC, M0, SCC, V0, VCC, Wave, lanes_of, lanes_of_row};

#[derive(Debug)]
pub struct Trace {
    group: [u32; 3],
    /// The first active lane, whose vector registers are shown.
    lane: usize,
    line: String,
}

impl Trace {
    pub fn is_wanted(kernel: &str) -> bool {
        std::env::var("KFD_SIM_TRACE").is_ok_and(|name| name.trim() == kernel)
    }

    pub fn new(group: [u32; 3]) -> Self {
        let (lane, line) = (0, String::new());
        Self { group, lane, line }
    }

    fn show(&mut self, verb: &str, uses: impl Iterator<Item = Use>, wave: &Wave) {
        let registers = uses.flat_map(|it| it.numbers().map(move |n| (it, n)));
        let values = registers.filter_map(|(used, number)| {
            let value = match used.file {
                File::Mask => wave.mask(number as u8),
                File::Scalar => wave.sgprs[number].into(),
                File::Vector => (wave.vgpr(number)[self.lane] & used.bits()).into(),
            };
            Some(format!(" {}={value:#x}", name(used.file, number)?))
        });
        let values: String = values.collect();
        if !values.is_empty() {
            let _ = write!(self.line, "; {verb}{values}");
        }
    }

    fn print(&mut self) {
        self.line.push('\n');
        // A closed standard error is no reason to fail the kernel.
        let _ = io::stderr().write_all(self.line.as_bytes());
    }

    pub fn before(&mut self, instruction: &Instruction, wave: &Wave) {
        self.lane = lanes_of(wave.exec()).next().unwrap_or(0);
        let (group, index, text) = (self.group, wave.index, &instruction.text);
        self.line = format!("group {group:?} wave {index}: {text}");
        let sources = |steers: bool| {
            let is_wanted = move |flow: &&Flow| (flow.rule == Rule::Steers) == steers;
            let flows = instruction.flows.iter().filter(is_wanted);
            flows.flat_map(|flow| flow.sources(wave))
        };
        self.show("by", sources(true), wave);
        self.show("from", sources(false), wave);
    }

    pub fn access(&mut self, access: &Access<'_>) {
        let first = lanes_of_row(access.lanes).next().unwrap_or(0);
        let (lanes, address) = (access.lanes.count_ones(), access.address(first));
        let (what, space) = (access.describe(), access.space.name());
        let _ = write!(
            self.line,
            "; {what} of {space} in {lanes} lanes, first at {address:#x}"
        );
    }

    pub fn after(&mut self, instruction: &Instruction, wave: &Wave) {
        let results = instruction.flows.iter().flat_map(|it| it.results(wave));
        self.show("to", results, wave);
        self.print();
    }

    pub fn barrier(&mut self) {
        self.line = format!("group {:?} passes a barrier", self.group);
        self.print();
    }
}

/// `None` for a register that only the emulator has.
fn name(file: File, number: usize) -> Option<String> {
    if file == File::Vector {
        let agpr = number.checked_sub(A0).map(|it| format!("a{it}"));
        return agpr.or_else(|| Some(format!("v{}", number.checked_sub(V0)?)));
    }
    Some(match number as u8 {
        ..VCC => format!("s{number}"),
        VCC => "vcc".into(),
        EXEC => "exec".into(),
        M0 => "m0".into(),
        SCC => "scc".into(),
        _ => return None,
    })
}
