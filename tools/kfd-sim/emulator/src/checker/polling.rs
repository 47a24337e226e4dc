//! Recognises an atomic load that has no cache bits to show for it, by the code around it.

use crate::code::Code;
use crate::device::Device;
use crate::isa::{self, File, Flow, Line, Rule, Use};
use crate::mode::Mode;
use crate::target::Target;

/// How far from the load the evidence may be.
const NEARBY_BYTES: usize = 256;
/// The atomics that programs try only after a look at the value.
const CONDITIONAL_ATOMICS: [&str; 6] = ["cmpswap", "cmpst", "swap", "xchg", "min", "max"];

struct Decoded {
    text: String,
    flows: Vec<Flow>,
    /// For a branch.
    target: Option<u64>,
    end: u64,
}

/// Whether a load is the first look of a compare-and-swap loop or the like, or is in or just before
/// a loop that only reads the same address again and again.
pub fn polls(device: &dyn Device, target: Target, pc: u64) -> bool {
    let nearby = decode(device, target, pc);
    let Some(load) = nearby.first() else {
        return false;
    };
    let is_lds = load.text.starts_with("ds_");
    nearby.iter().any(|next| match next.target {
        Some(start) if start < next.end => {
            let mut body = decode(device, target, start);
            let len = body.iter().position(|it| it.end == next.end);
            body.truncate(len.unwrap_or(0));
            spins(&body, load.name())
        }
        _ => {
            let is_atomic = next.has(Rule::Stores) && next.text.starts_with("ds_") == is_lds;
            is_atomic
                && load.may_share_address(next)
                && CONDITIONAL_ATOMICS
                    .iter()
                    .any(|it| next.name().contains(it))
        }
    })
}

/// A compiler would have moved any other such load out of the loop.
fn spins(body: &[Decoded], load: &str) -> bool {
    let flows = || body.iter().flat_map(|it| &it.flows);
    let writers = |used: Use| flows().filter(move |it| it.to.iter().any(|to| to.overlaps(used)));
    // An address may be copied from an SGPR or a constant in each round.
    let is_fixed = |used: &Use| used.file != File::Vector && writers(*used).next().is_none();
    let is_reloaded = |flow: &Flow| flow.rule == Rule::Computes && flow.from.iter().all(is_fixed);
    let is_invariant = |load: &Decoded| load.address().all(|it| writers(*it).all(is_reloaded));
    !body.iter().any(|it| it.has(Rule::Stores))
        && body.iter().any(|it| it.name() == load && is_invariant(it))
}

/// The instructions from `address` up to a barrier, or the end of their function.
fn decode(device: &dyn Device, target: Target, mut address: u64) -> Vec<Decoded> {
    let bytes = device.read(address, NEARBY_BYTES);
    let lines = Code::lock().llvm.disassemble(target, &bytes);
    let (mut rest, mut decoded) = (&bytes[..], Vec::new());
    for (size, text) in lines.into_iter().flatten() {
        let Some((own @ [low, high, ..], later)) = rest.split_at_checked(size) else {
            break;
        };
        let is_last = || {
            decoded
                .iter()
                .all(|it: &Decoded| it.target <= Some(address))
        };
        let ends = text.starts_with("s_endpgm") || text.starts_with("s_setpc");
        if text.starts_with("s_barrier") || ends && is_last() {
            break;
        }
        let line = Line {
            address,
            bytes: own,
            text: &text,
        };
        let flows = isa::decode(target, Mode::default(), line).0.flows;
        (address, rest) = (address + size as u64, later);
        let is_branch = text.starts_with("s_cbranch") || text.starts_with("s_branch");
        let distance = 4 * i64::from(i16::from_le_bytes([*low, *high]));
        let target = is_branch.then(|| address.wrapping_add_signed(distance));
        decoded.push(Decoded {
            text,
            flows,
            target,
            end: address,
        });
    }
    decoded
}

impl Decoded {
    fn name(&self) -> &str {
        self.text.split(' ').next().unwrap_or("")
    }

    fn address(&self) -> impl Iterator<Item = &Use> {
        let steering = self.flows.iter().filter(|it| it.rule == Rule::Steers);
        steering.flat_map(|it| &it.from)
    }

    /// A compiler may put one address in different registers, but then with the same offset.
    fn may_share_address(&self, other: &Self) -> bool {
        let offsets =
            [self, other].map(|it| it.text.split(' ').find(|it| it.starts_with("offset:")));
        let is_used = |used: &Use| other.address().any(|it| it.overlaps(*used));
        self.text.starts_with("s_") || offsets[0] == offsets[1] || self.address().any(is_used)
    }

    fn has(&self, rule: Rule) -> bool {
        self.flows.iter().any(|it| it.rule == rule)
    }
}
