//! The hardware's barrier between work-groups (GWS), on which `grid.sync()` rests up to gfx10.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use super::syntax::Syntax;
use super::{Meaning, Use, action};
use crate::failure::Stop;
use crate::wave::M0;

#[derive(Default)]
struct Barrier {
    /// How many waves must still wait before one opens it.
    count: u32,
    openings: u64,
}

/// By queue and number. One kernel sets a barrier up, and the next uses it.
static BARRIERS: Mutex<BTreeMap<(u64, u32), Barrier>> = Mutex::new(BTreeMap::new());

pub fn decode(syntax: &Syntax<'_>) -> Option<Meaning> {
    let verbs = ["ds_gws_init", "ds_gws_barrier"];
    let sets_up = verbs.iter().position(|it| *it == syntax.mnemonic)? == 0;
    let (data, address) = (syntax.operands.first()?.vgpr()?, syntax.address);
    let offset = syntax.number("offset").unwrap_or(0) as u32;
    syntax.modifier("gds");
    let meaning = action(move |wave, memory| {
        memory.communicate()?;
        let count = wave.vgpr(data)[wave.exec().trailing_zeros() as usize % 64];
        let key = (memory.queue, ((wave.sgpr(M0) >> 16) + offset) % 64);
        let mut barriers = BARRIERS.lock().unwrap_or_else(PoisonError::into_inner);
        if sets_up {
            barriers.entry(key).or_default().count = count;
            return Ok(());
        }
        let never_set_up = || Stop::illegal("no ds_gws_init on this queue has set the barrier up");
        let barrier = barriers.get_mut(&key).ok_or_else(never_set_up)?;
        let opening = wave.awaited_opening.take().unwrap_or_else(|| {
            let next = barrier.openings + 1;
            match barrier.count.checked_sub(1) {
                Some(fewer) => barrier.count = fewer,
                None => (barrier.count, barrier.openings) = (count, next),
            }
            memory.written = true;
            next
        });
        if barrier.openings >= opening {
            memory.checker.iter_mut().for_each(|it| it.synchronise());
            return Ok(());
        }
        (wave.awaited_opening, wave.pc) = (Some(opening), address);
        Err(Stop::Sleep)
    });
    let steering = [Use::vgprs(data, 1), Use::sgprs(M0, 1)];
    Some(meaning.steered_by(&steering).ending_block())
}
