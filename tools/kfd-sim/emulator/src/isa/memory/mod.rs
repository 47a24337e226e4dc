//! Loads, stores and atomics, under the names of every generation.

mod address;
mod atomic;
mod transfer;

pub use address::SCRATCH_BUFFER;
pub use transfer::Places;

use super::syntax::{Operand, Syntax};
use super::types::{B32, B64, Kind as TypeKind, Type};
use super::{Action, action};
use address::Address;
use transfer::{Kind, Transfer};

/// The words of a mnemonic after its family, such as `load`, `d16`, `hi` and `u8`.
struct Words<'a>(Vec<&'a str>);

impl Words<'_> {
    /// Removes a word, and says whether it was there.
    fn take(&mut self, word: &str) -> bool {
        let index = self.0.iter().position(|it| *it == word);
        index.map(|index| self.0.remove(index)).is_some()
    }

    fn take_type(&mut self) -> Option<Type> {
        let index = self.0.iter().rposition(|it| !["d16", "hi"].contains(it))?;
        let name = match self.0[index] {
            "byte" | "ubyte" => "u8",
            "sbyte" => "i8",
            "short" | "ushort" => "u16",
            "sshort" => "i16",
            "x2" => "b64",
            name => name,
        };
        let of = match name.strip_prefix("dword") {
            Some("") => B32,
            Some(count) => Type::new(TypeKind::Bits, 32 * count[1..].parse::<u32>().ok()?),
            None => Type::parse(name)?,
        };
        self.0.remove(index);
        Some(of)
    }
}

pub fn decode_scalar(syntax: &Syntax<'_>) -> Option<Action> {
    let mut words = Words(
        syntax
            .mnemonic
            .strip_prefix("s_load_")?
            .split('_')
            .collect(),
    );
    let of = words.take_type().filter(|_| words.0.is_empty())?;
    let [to, base, offset] = &syntax.operands[..] else {
        return None;
    };
    let (to, base) = (usize::from(to.sgpr()?), base.scalar(B32)?);
    let offset = offset.scalar(B64)?;
    let constant = syntax.number("offset").unwrap_or(0);
    let bytes = of.bits as usize / 8;
    action(move |wave, context| {
        let address = base.read(wave).wrapping_add(offset.read(wave));
        let address = address.wrapping_add_signed(constant) & !(bytes.min(4) as u64 - 1);
        let registers = bytemuck::cast_slice_mut(&mut wave.sgprs[to..]);
        context.memory.read(address, &mut registers[..bytes])?;
        if bytes < 4 {
            wave.sgprs[to] = of.extend(wave.sgprs[to].into()) as u32;
        }
        Ok(())
    })
}

pub fn decode(syntax: &Syntax<'_>) -> Option<Action> {
    let (family, name) = syntax.mnemonic.split_once('_')?;
    let mut words = Words(name.split('_').collect());
    let of = words.take_type();
    let verb = words
        .0
        .first()?
        .trim_end_matches("2st64")
        .trim_end_matches('2');
    let (address, mut transfers) = match verb {
        "load" | "read" => load_or_store(syntax, words, of?, false)?,
        "store" | "write" => load_or_store(syntax, words, of?, true)?,
        _ => atomic(syntax, words, of.unwrap_or(B32))?,
    };
    // A buffer's range is checked for each word.
    if let [whole] = transfers[..]
        && family == "buffer"
    {
        transfers = split_into_words(whole);
    }
    action(move |wave, context| transfer::run(&address, &transfers, wave, context))
}

/// Separates the data operands, of which the first `results` are written, from the address.
fn split_operands(
    syntax: &Syntax<'_>,
    results: usize,
    sources: usize,
) -> Option<(Address, Vec<usize>)> {
    let mut operands = syntax.operands.clone();
    // A buffer instruction has one data operand, which comes first and serves both ways.
    let (at, count) = if syntax.mnemonic.starts_with("buffer") {
        (1, 1)
    } else {
        (results, results + sources)
    };
    let vector = (at < operands.len()).then(|| operands.remove(at))?;
    let (data, rest) = operands.split_at_checked(count)?;
    let data = data.iter().map(Operand::vgpr).collect::<Option<_>>()?;
    Some((Address::parse(syntax, &vector, rest)?, data))
}

fn load_or_store(
    syntax: &Syntax<'_>,
    mut words: Words<'_>,
    of: Type,
    is_store: bool,
) -> Option<(Address, Vec<Transfer>)> {
    let verb = words.0.remove(0);
    let is_pair = verb.contains('2') | words.take("2addr");
    let stride = if verb.ends_with("st64") | words.take("stride64") {
        64
    } else {
        1
    };
    let (is_half, shift) = (words.take("d16"), 16 * u32::from(words.take("hi")));
    let count = 1 + usize::from(is_pair);
    let (results, sources) = if is_store { (0, count) } else { (1, 0) };
    let (address, data) = split_operands(syntax, results, sources)?;
    let transfer = |index: usize| Transfer {
        offset: if is_pair {
            syntax.number(["offset0", "offset1"][index]).unwrap_or(0)
                * stride
                * i64::from(of.bits / 8)
        } else {
            syntax.number("offset").unwrap_or(0)
        },
        of,
        kind: if is_store {
            Kind::Store {
                from: data[index],
                shift,
            }
        } else {
            Kind::Load {
                to: data[0] + index * of.bits as usize / 32,
                half: is_half.then_some(shift),
            }
        },
    };
    let transfers = (0..count).map(transfer).collect();
    words.0.is_empty().then_some((address, transfers))
}

fn atomic(
    syntax: &Syntax<'_>,
    mut words: Words<'_>,
    named: Type,
) -> Option<(Address, Vec<Transfer>)> {
    let is_lds = !words.take("atomic");
    words.take("num");
    let returns = match syntax.mnemonic.split('_').next()? {
        "ds" => words.take("rtn"),
        "flat" => syntax.operands.len() == 3,
        "global" => syntax.operands.len() == 4,
        _ => {
            syntax.has("glc")
                || syntax.has("sc0")
                || syntax
                    .modifier("th")
                    .is_some_and(|it| it.contains("RETURN"))
        }
    };
    // Before gfx11 the kind of number is a prefix, as in `smin`.
    let name = words.0.join("_");
    let (name, kind) = match name.split_at_checked(1)? {
        ("s", name @ ("min" | "max")) => (name, TypeKind::Signed),
        ("u", name @ ("min" | "max")) => (name, TypeKind::Unsigned),
        ("f", name @ ("min" | "max")) => (name, TypeKind::Float),
        _ => (&name[..], named.kind),
    };
    let update = atomic::update(name, Type::new(kind, named.bits))?;
    let of = Type::new(kind, named.bits.max(32));
    let class = atomic::class(name, of);

    let has_two = name.starts_with("cmp") || name == "mskor";
    let sources = 1 + usize::from(has_two && is_lds);
    let (address, data) = split_operands(syntax, returns.into(), sources)?;
    let first = data[data.len() - sources];
    let operands = match name {
        "cmpst" => [*data.last()?, first],
        _ if has_two && !is_lds => [first, first + of.bits as usize / 32],
        _ => [first, *data.last()?],
    };
    let to = returns.then_some(data[0]);
    let transfer = Transfer {
        offset: syntax.number("offset").unwrap_or(0),
        of,
        kind: Kind::Atomic {
            update,
            class,
            operands,
            to,
        },
    };
    Some((address, vec![transfer]))
}

fn split_into_words(whole: Transfer) -> Vec<Transfer> {
    let word = |index: usize| {
        let kind = match whole.kind {
            Kind::Load { to, half } => Kind::Load {
                to: to + index,
                half,
            },
            Kind::Store { from, shift } => Kind::Store {
                from: from + index,
                shift,
            },
            Kind::Atomic { .. } => return None,
        };
        let offset = whole.offset + 4 * index as i64;
        Some(Transfer {
            offset,
            of: B32,
            kind,
        })
    };
    let words: Vec<_> = (0..whole.of.bits as usize / 32).filter_map(word).collect();
    if words.is_empty() { vec![whole] } else { words }
}
