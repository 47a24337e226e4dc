//! Checks the calls from one object into another.
//!
//! A kernel's descriptor reserves registers, stack and LDS for all that the kernel calls. For a
//! function in another object the compiler can only guess, and the linker does not correct it.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};

use amdgpu_code_object::{ArgumentKind, CodeObject, Kernel, KernelDescriptor, TargetId};

use super::call_graph::{CallGraph, Node};
use super::modes::Modes;
use crate::binding::{Comgr, Disassembler};
use crate::build::error::Result;

/// The stack that HIP and the `hsa` crate give a kernel whose own is dynamic, unless told more.
const DEFAULT_STACK: u64 = 1024;

#[derive(Default)]
pub(super) struct Findings {
    pub(super) errors: Vec<String>,
    pub(super) warnings: Vec<String>,
}

/// Checks objects of one target, each given with its name.
pub(super) fn check(comgr: Comgr, objects: &[(&str, CodeObject<'_>)]) -> Result<Findings> {
    let mut findings = Findings::default();
    let graph = CallGraph::new(objects.iter().map(|(_, object)| object));
    if !graph.has_calls_between_objects() {
        return Ok(findings);
    }
    let target = objects[0].1.target();
    let Ok(disassembler) = comgr.disassembler(target) else {
        let warning = format!("calls between objects for {target} cannot be checked");
        findings.warnings.push(warning);
        return Ok(findings);
    };
    let metadata: Vec<_> = objects.iter().map(|(_, o)| o.metadata().ok()).collect();
    let prints = |at: usize| (metadata[at].iter()).any(|all| all.printf_formats().len() > 0);
    let mut uses = HashMap::new();

    for (caller, (_, object)) in objects.iter().enumerate() {
        for kernel in metadata[caller].iter().flat_map(|all| all.kernels()) {
            let entry = graph.named(kernel.symbol().trim_end_matches(".kd"));
            let (Some(entry), Ok(Some(descriptor))) = (entry, object.descriptor(kernel.symbol()))
            else {
                continue;
            };
            let reserved = Reserved::by(kernel, &descriptor, target);
            let (reached, stack) = graph.reach(entry);
            let is_foreign_code = |node: &&Node<'_>| node.object != caller && !node.code.is_empty();
            let callees: Vec<_> = reached.iter().copied().filter(is_foreign_code).collect();
            if callees.is_empty() {
                continue;
            }
            let calls = |callee: &Node<'_>, problem: &str| {
                let (kernel, file) = (kernel.name(), objects[callee.object].0);
                format!(
                    "the kernel {kernel} calls {} in {file}, which {problem}: link it as bitcode",
                    callee.name
                )
            };
            for node in &reached {
                if let Entry::Vacant(new) = uses.entry(node.code.as_ptr_range()) {
                    new.insert(Uses::of(node.code, &disassembler)?);
                }
            }
            let uses = |node: &Node<'_>| &uses[&node.code.as_ptr_range()];
            for callee in &callees {
                let problem = reserved.lacks(uses(callee), graph.modes(callee.object));
                findings.errors.extend(problem.map(|p| calls(callee, &p)));
                if uses(callee).is_incomplete {
                    let problem = "has code that this Comgr cannot decode, and so cannot check";
                    findings.warnings.push(calls(callee, problem));
                }
            }
            if let Some(callee) = callees.iter().find(|callee| prints(callee.object))
                && !has_argument(kernel, ArgumentKind::HiddenPrintfBuffer)
            {
                let problem = "may call printf, for which the kernel has no buffer";
                findings.warnings.push(calls(callee, problem));
            }
            let fixed = u64::from(descriptor.private_segment_fixed_size());
            let is_unknown = |node: &&&Node<'_>| node.frame.is_none() && uses(node).stack;
            if let Some(node) = reached.iter().find(is_unknown) {
                let (kernel_name, name, file) = (kernel.name(), &node.name, objects[node.object].0);
                let has_stack = fixed > 0 || kernel.uses_dynamic_stack();
                let list = if has_stack {
                    &mut findings.warnings
                } else {
                    &mut findings.errors
                };
                list.push(format!(
                    "the kernel {kernel_name} may overrun its stack, since {file} does not say how \
                     much {name} needs: compile that with -fstack-size-section, or link it as bitcode"
                ));
            }
            if let Some(callee) = callees.iter().max_by_key(|callee| callee.frame) {
                let needs = |size| format!("takes the stack to {stack} bytes, past {size}");
                if !kernel.uses_dynamic_stack() && stack > fixed {
                    findings.errors.push(calls(callee, &needs(fixed)));
                } else if stack > fixed.max(DEFAULT_STACK) {
                    let problem =
                        needs(fixed.max(DEFAULT_STACK)) + ", unless each launch sets its size";
                    findings.warnings.push(calls(callee, &problem));
                }
            }
        }
    }
    Ok(findings)
}

fn has_argument(kernel: &Kernel<'_>, kind: ArgumentKind) -> bool {
    kernel.arguments().iter().any(|each| each.kind() == kind)
}

/// The registers and LDS that a kernel's descriptor reserves, and the modes that it sets.
struct Reserved {
    vgprs: u32,
    agprs: u32,
    sgprs: u32,
    has_lds: bool,
    modes: Modes,
}

impl Reserved {
    fn by(kernel: &Kernel<'_>, descriptor: &KernelDescriptor, target: &TargetId) -> Self {
        let registers = descriptor.registers(target);
        Self {
            vgprs: registers.vgprs,
            agprs: registers.agprs,
            // They are given out in sixteens, and the last six may hold VCC, the scratch base and
            // the XNACK mask.
            sgprs: (registers.sgprs).map_or(u32::MAX, |count| count.next_multiple_of(16) - 6),
            has_lds: descriptor.group_segment_fixed_size() > 0
                || has_argument(kernel, ArgumentKind::DynamicSharedPointer),
            modes: Modes::of_kernel(descriptor, target),
        }
    }

    /// Describes what a function needs and the kernel lacks, if anything. The function's `modes`
    /// are known if we compiled it.
    fn lacks(&self, uses: &Uses, modes: Option<Modes>) -> Option<String> {
        let guess = |wave64| Modes {
            wave64,
            ..self.modes
        };
        if let Some(how) = (modes.or(uses.wave64.map(guess))).and_then(|m| m.unfit_for(self.modes))
        {
            return Some(format!("was compiled {how}"));
        }
        // LLVM places an LDS variable only for the kernels beside it. For any other caller it
        // leaves a trap or, in LLVM 15, the address 0.
        if uses.lds && (uses.traps || !self.has_lds) {
            return Some("uses LDS that the kernel does not reserve".into());
        }
        let files = [
            ("VGPRs", uses.vgprs, self.vgprs),
            ("AGPRs", uses.agprs, self.agprs),
            ("SGPRs", uses.sgprs, self.sgprs),
        ];
        let (file, used, reserved) = files.into_iter().find(|(_, used, has)| used > has)?;
        Some(format!(
            "uses {used} {file} where the kernel reserves {reserved}"
        ))
    }
}

/// The calling convention keeps the stack's buffer in `s[0:3]`, and its pointer in `s32`.
fn uses_stack(instruction: &str) -> bool {
    let (mnemonic, operands) = instruction.split_once(' ').unwrap_or_default();
    mnemonic.starts_with("scratch_")
        || (mnemonic.starts_with("buffer_") && operands.contains("s[0:3]"))
        || (mnemonic.starts_with("s_add") && operands.starts_with("s32,"))
        || (mnemonic.starts_with("v_") && operands.contains(", s32"))
}

/// The resources that one function uses, as its instructions show.
#[derive(Default)]
struct Uses {
    vgprs: u32,
    agprs: u32,
    sgprs: u32,
    lds: bool,
    traps: bool,
    /// Whether it has a stack frame, of whatever size.
    stack: bool,
    /// Whether some of its code could not be decoded.
    is_incomplete: bool,
    /// Known if it saves the lane mask.
    wave64: Option<bool>,
}

impl Uses {
    fn of(code: &[u8], disassembler: &Disassembler) -> Result<Self> {
        let (mut uses, mut mnemonics) = (Self::default(), BTreeSet::new());
        for instruction in disassembler.instructions(code, 0) {
            let instruction = instruction?;
            if !instruction.is_decoded() {
                uses.is_incomplete = true;
                break;
            }
            uses.stack |= uses_stack(instruction.text());
            let is_in_word = |c: char| c.is_ascii_alphanumeric() || "_[:".contains(c);
            let mut words = instruction.text().split(|c| !is_in_word(c));
            mnemonics.extend(words.next().map(String::from));
            words.for_each(|operand| uses.note_register(operand));
        }
        let any = |part| mnemonics.iter().any(|name| name.contains(part));
        // These only move values between lanes.
        let is_lds = |name: &String| {
            name.starts_with("ds_") && !name.contains("permute") && !name.contains("swizzle")
        };
        uses.lds = mnemonics.iter().any(is_lds);
        uses.traps = any("s_trap");
        uses.wave64 = (any("saveexec_b")).then(|| any("saveexec_b64"));
        Ok(uses)
    }

    /// Counts an operand such as `v7` or `s[4:5`, and ignores any other.
    fn note_register(&mut self, operand: &str) {
        let operand = operand.trim_start_matches('[');
        let (count, rest) = match operand.split_at_checked(1) {
            Some(("v", rest)) => (&mut self.vgprs, rest),
            Some(("a", rest)) => (&mut self.agprs, rest),
            Some(("s", rest)) => (&mut self.sgprs, rest),
            _ => return,
        };
        let range = rest.strip_prefix('[').and_then(|r| r.rsplit(':').next());
        if let Ok(last) = range.unwrap_or(rest).parse::<u32>() {
            *count = (*count).max(last + 1);
        }
    }
}
