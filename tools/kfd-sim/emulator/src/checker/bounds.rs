//! Which bytes around an address a kernel may use: those of an allocation, of a block of the
//! device heap, or of a slice that it was lent.

use std::ops::Range;
use std::sync::Arc;

use super::allocation::page_around;
use super::{Allocation, Check, Checks};
use crate::device::{Argument, Device};
use crate::failure::{Detail, Step, Stop};
use crate::memory::Access;

#[derive(Clone, Debug, Default)]
pub struct Window {
    pub bytes: Range<u64>,
    /// What ends there. Without one, the next bytes may be as good.
    limit: Option<Limit>,
    pub allocation: Option<Arc<Allocation>>,
}

#[derive(Clone, Copy, Debug)]
enum Limit {
    Allocation,
    HeapBlock,
    /// With the argument's place among the launch's.
    Loan(usize),
}

impl Window {
    #[inline(always)]
    pub fn holds(&self, bytes: &Range<u64>) -> bool {
        (self.bytes.start <= bytes.start && bytes.end <= self.bytes.end)
            && !self.allocation.as_ref().is_some_and(|it| it.is_freed())
    }

    /// The check that an access past its end fails.
    pub fn check(&self) -> Option<Check> {
        Some(match self.limit? {
            Limit::Allocation | Limit::HeapBlock => Check::Bounds,
            Limit::Loan(_) => Check::Contract,
        })
    }
}

#[derive(Debug)]
pub struct Bounds {
    pub checks: Checks,
    pub arguments: Vec<Argument>,
}

impl Bounds {
    /// The window in which a lane's access starts.
    pub fn window(&self, device: &dyn Device, access: &Access<'_>, address: u64) -> Step<Window> {
        let unknown = Window {
            bytes: page_around(address),
            ..Window::default()
        };
        let Some(allocation) = device.allocation(address) else {
            return Ok(unknown);
        };
        let checks_bounds = self.checks.has(Check::Bounds);
        let block = allocation
            .heap()
            .block_near(address)
            .filter(|_| checks_bounds);
        let is_freed = allocation.is_freed() || block.as_ref().is_some_and(|it| it.is_freed);
        let mut window = match block {
            Some(block) => (block.bytes, Some(Limit::HeapBlock)),
            None => (
                allocation.bytes(),
                checks_bounds.then_some(Limit::Allocation),
            ),
        };
        let is_inside = window.0.contains(&address);
        if !checks_bounds && (is_freed || !is_inside) {
            return Ok(unknown);
        } else if let Some((index, bytes)) = self.loan(&allocation, access, address)
            && is_inside
            && !is_freed
            && (bytes != window.0 || !checks_bounds || !self.is_writable(index) && access.writes())
        {
            window = (bytes, Some(Limit::Loan(index)));
        }
        let window = Window {
            bytes: window.0,
            limit: window.1,
            allocation: Some(allocation),
        };
        let what = access.describe();
        let stop = match window.limit {
            _ if !window.bytes.contains(&address) => {
                return Err(self.leaves(&window, access, address));
            }
            _ if is_freed => {
                Stop::mistake(Check::Bounds, format!("{what} of memory that was freed"))
            }
            Some(Limit::Loan(index)) if access.writes() && !self.is_writable(index) => {
                Stop::mistake(
                    Check::Contract,
                    format!("{what} to what the kernel got as `&`"),
                )
            }
            _ => return Ok(window),
        };
        Err(stop.with(Detail::Note(self.locate_in(&window, address..address + 1))))
    }

    /// Of the slices of an allocation that were lent, the one that suits an access best.
    fn loan(
        &self,
        allocation: &Allocation,
        access: &Access<'_>,
        address: u64,
    ) -> Option<(usize, Range<u64>)> {
        let loans = self.arguments.iter().enumerate().filter_map(|(index, it)| {
            let bytes = it.address..it.address.saturating_add(it.loan?.len);
            allocation
                .bytes
                .contains(&it.address)
                .then_some((index, bytes))
        });
        let best = loans.min_by_key(|(index, bytes)| {
            let distance =
                bytes.start.saturating_sub(address) + (address + 1).saturating_sub(bytes.end);
            (
                distance,
                access.writes() && !self.is_writable(*index),
                !bytes.end,
            )
        });
        best.filter(|_| self.checks.has(Check::Contract))
    }

    fn is_writable(&self, argument: usize) -> bool {
        self.arguments[argument].loan.is_some_and(|it| it.writable)
    }

    /// The mistake of a lane's access that is not wholly in a window.
    pub fn leaves(&self, window: &Window, access: &Access<'_>, address: u64) -> Stop {
        let bytes = address..address.saturating_add(access.manner.bytes as u64);
        let left = match window.limit {
            Some(Limit::Loan(_)) => "the slice that the kernel was given",
            Some(Limit::HeapBlock) => "its block of the device heap",
            _ => "its allocation",
        };
        let check = window.check().unwrap_or(Check::Bounds);
        let stop = Stop::mistake(check, format!("{} leaves {left}", access.describe()));
        stop.with(Detail::Note(self.locate_in(window, bytes)))
    }

    /// Says where an address is.
    pub fn locate(&self, device: &dyn Device, address: u64) -> String {
        let allocation = device.allocation(address);
        let window = Window {
            bytes: allocation.as_ref().map(|it| it.bytes()).unwrap_or_default(),
            limit: None,
            allocation,
        };
        if window.bytes.contains(&address) {
            self.locate_in(&window, address..address + 1)
        } else {
            format!("the address is {address:#x}")
        }
    }

    pub fn locate_in(&self, window: &Window, bytes: Range<u64>) -> String {
        let Range { start, end } = window.bytes;
        let within = self
            .arguments
            .iter()
            .filter(|it| (start..end).contains(&it.address));
        let nearest = within.min_by_key(|it| bytes.start.wrapping_sub(it.address));
        let whole = match (window.limit, nearest) {
            (Some(Limit::Loan(index)), _) => format!("slice in {}", self.arguments[index].label),
            (Some(Limit::HeapBlock), _) => format!("block that malloc gave at {start:#x}"),
            (_, Some(argument)) => format!("allocation of {}", argument.label),
            (_, None) => format!("allocation at {start:#x}"),
        };
        let (verb, distance, relation) = if bytes.start < start {
            ("starts", start - bytes.start, "before")
        } else if bytes.end > end {
            ("ends", bytes.end - end, "past the end of")
        } else {
            ("is", bytes.start - start, "into")
        };
        let unit = if distance == 1 { "byte" } else { "bytes" };
        let (address, len) = (bytes.start, end - start);
        format!(
            "the access at {address:#x} {verb} {distance} {unit} {relation} the {len}-byte {whole}"
        )
    }
}
