//! Loads, stores and atomics, under the names of every generation.

mod address;
mod atomic;
mod mover;
mod transfer;

pub use address::SCRATCH_BUFFER;

use super::syntax::{Operand, Syntax};
use super::types::{B32, B64, Kind as TypeKind, Type, field};
use super::{Meaning, Rule, Use, action, change};
use crate::memory::{Manner, Verb};
use crate::wave::{TEMPORARY, join, lanes_of};
use address::{Address, Resource};
use mover::Half;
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

pub fn decode_scalar(syntax: &Syntax<'_>) -> Option<Meaning> {
    let mut words = Words(syntax.mnemonic.split('_').skip(1).collect());
    let (is_buffer, of) = (words.take("buffer"), words.take_type()?);
    let ([to, base, offset], ["load"]) = (&syntax.operands[..], &words.0[..]) else {
        return None;
    };
    let (steering, loaded) = ([base.used(), offset.used()], to.used());
    let (to, base, offset) = (usize::from(to.sgpr()?), base.sgpr()?, offset.scalar(B64)?);
    let constant = syntax.number("offset").unwrap_or(0);
    let bytes = of.bits as usize / 8;
    let (mut manner, aligned) = (syntax.manner(Verb::Load, bytes), !(bytes.min(4) as u64 - 1));
    (manner.data.to, manner.data.is_scalar) = (Some(to as u16), true);
    let load = action(move |wave, memory| {
        let offset = offset.read(wave).wrapping_add_signed(constant);
        let (start, inside) = if is_buffer {
            let buffer = Resource::read(wave, base);
            let room = buffer.bytes.saturating_sub(offset & aligned) & aligned;
            (buffer.base, bytes.min(room as usize))
        } else {
            (wave.pair(base), bytes)
        };
        let first_lane = wave.exec().trailing_zeros() as usize % 64;
        let manner = Manner {
            first_lane,
            ..manner
        };
        let registers = bytemuck::cast_slice_mut(&mut wave.sgprs[to..]);
        let (data, past_the_end) = registers[..bytes].split_at_mut(inside);
        past_the_end.fill(0);
        if inside > 0 {
            memory.copy(manner, start.wrapping_add(offset) & aligned, data)?;
        }
        if bytes < 4 {
            wave.sgprs[to] = of.extend(wave.sgprs[to].into()) as u32;
        }
        Ok(())
    });
    Some(load.steered_by(&steering).flow(Rule::Loads, &[], &[loaded]))
}

pub fn decode(syntax: &Syntax<'_>) -> Option<Meaning> {
    let mut words = Words(syntax.mnemonic.split('_').skip(1).collect());
    let of = words.take_type();
    if of.is_some_and(|of| ![8, 16, 32, 64, 96, 128].contains(&of.bits)) && !words.0.contains(&"tr")
    {
        return None;
    }
    let verb = words.0.first()?.trim_end_matches("2st64");
    let transfers = match verb.trim_end_matches('2') {
        "load" | "read" if words.take("tr") => return transposing_load(syntax, words, of?),
        "load" if words.take("lds") || syntax.has("lds") => load_into_lds(syntax, &words, of?)?,
        "load" | "read" => load_or_store(syntax, words, of?, false)?,
        "store" | "write" => load_or_store(syntax, words, of?, true)?,
        _ => vec![atomic(syntax, words, of.unwrap_or(B32))?],
    };
    let mut meaning = Meaning::default();
    for transfer in transfers {
        meaning.append(transfer.meaning(syntax));
    }
    Some(meaning)
}

fn transfer(syntax: &Syntax<'_>, address: Address, of: Type, kind: Kind) -> Transfer {
    let verb = match kind {
        Kind::Load { .. } => Verb::Load,
        _ => Verb::Store,
    };
    Transfer {
        address,
        manner: syntax.manner(verb, of.bits as usize / 8),
        of,
        kind,
    }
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
) -> Option<Vec<Transfer>> {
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
    let transfer = |index: usize| {
        let mut address = address;
        if is_pair {
            let steps = syntax.number(["offset0", "offset1"][index]).unwrap_or(0);
            address.constant = steps * stride * i64::from(of.bits / 8);
        }
        let kind = if is_store {
            let from = data[index];
            Kind::Store { from, shift }
        } else {
            Kind::Load {
                to: data[0] + index * of.bits as usize / 32,
                half: is_half.then_some(Half {
                    shift,
                    // Registers with ECC are written whole.
                    keeps_other: !syntax.target.is_cdna(),
                }),
            }
        };
        transfer(syntax, address, of, kind)
    };
    let mut transfers: Vec<_> = (0..count).map(transfer).collect();
    let first_result = Use::vgprs(data[0], of.bits as usize / 32);
    // The load that overwrites the address goes last.
    if !is_store && address.uses().iter().any(|it| it.overlaps(first_result)) {
        transfers.reverse();
    }
    words.0.is_empty().then_some(transfers)
}

/// Each lane's data goes to its own cell, of one word or four.
fn load_into_lds(syntax: &Syntax<'_>, words: &Words<'_>, of: Type) -> Option<Vec<Transfer>> {
    let (vector, rest) = syntax.operands.split_first()?;
    let address = Address::parse(syntax, vector, rest).filter(|_| words.0 == ["load"])?;
    let (cell_bytes, stored) = if of.bits > 32 { (16, of) } else { (4, B32) };
    let load = Kind::Load {
        to: TEMPORARY,
        half: None,
    };
    let store = Kind::Store {
        from: TEMPORARY,
        shift: 0,
    };
    Some(vec![
        transfer(syntax, address, of, load),
        transfer(syntax, address.lds_cells(cell_bytes), stored, store),
    ])
}

/// What some neighbouring lanes load makes the rows of a matrix, and each lane gets one column.
fn transposing_load(syntax: &Syntax<'_>, mut words: Words<'_>, last: Type) -> Option<Meaning> {
    // `ds_read_b64_tr_b16` names its elements, and a wave32's `global_load_tr_b128` has eight.
    let (of, bits, columns) = match words.take_type() {
        Some(of) => (of, last.bits as usize, 16),
        None if syntax.target.lanes == 32 => (last, last.bits as usize / 8, 8),
        None => return None,
    };
    let ((address, data), count) = (split_operands(syntax, 1, 0)?, of.bits as usize / 32);
    if syntax.operands[0].count != count || words.0.len() != 1 {
        return None;
    }
    let (to, elements) = (data[0], of.bits as usize / bits);
    let load = Kind::Load {
        to: TEMPORARY,
        half: None,
    };
    let mut meaning = transfer(syntax, address, of, load).meaning(syntax);
    // By the column, then by the element: the lane of the run that loaded it, and its first bit.
    let sources =
        (0..columns).flat_map(|column| (0..elements).map(move |it| it * columns + column));
    let sources: Vec<_> = sources
        .map(|at| (at / elements, at % elements * bits))
        .collect();
    meaning.append(change(move |wave| {
        for lane in lanes_of(wave.exec()) {
            let (column, mut packed) = (lane & (columns - 1), 0u128);
            for &(loader, bit) in sources[column * elements..][..elements].iter().rev() {
                let word = |index| wave.vgpr(TEMPORARY + bit / 32 + index)[lane - column + loader];
                let element = field(join(word(0), word(1)), bit as u32 % 32, bits as u32, false);
                packed = packed << bits | u128::from(element);
            }
            (0..count).for_each(|it| wave.vgpr_mut(to + it)[lane] = (packed >> (32 * it)) as u32);
        }
    }));
    let [from, to] = [TEMPORARY, to].map(|first| Use::vgprs(first, count));
    Some(meaning.flow(Rule::CrossesLanes, &[from], &[to]))
}

fn atomic(syntax: &Syntax<'_>, mut words: Words<'_>, named: Type) -> Option<Transfer> {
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
    Some(Transfer {
        address,
        manner: Manner {
            role: atomic::role(name),
            ..syntax.manner(Verb::Atomic(class), of.bits as usize / 8)
        },
        of,
        kind: Kind::Atomic {
            update,
            operands,
            to,
        },
    })
}
