//! [`Tracker`], over work that is only names.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::ticket::Ticket;
use super::usage::{Access, Tracked, Tracker};

/// Rings are letters, and a capital one overlaps launches. Copies from 1,000 on have finished.
#[derive(Clone, Debug)]
enum Fake {
    Packet(char, Ticket),
    Copy(usize),
    All(Rc<Vec<Fake>>),
}

impl Tracked for Fake {
    type Ring = char;

    fn packet(ring: char, ticket: Ticket) -> Self {
        Self::Packet(ring, ticket)
    }

    fn as_packet(&self) -> Option<(char, Ticket)> {
        let &Self::Packet(ring, ticket) = self else {
            return None;
        };
        Some((ring, ticket))
    }

    fn source(&self) -> usize {
        match self {
            Self::Packet(ring, _) => usize::MAX - *ring as usize,
            Self::Copy(number) => *number,
            Self::All(all) => Rc::as_ptr(all).addr(),
        }
    }

    fn has_succeeded(&self) -> bool {
        matches!(self, Self::Copy(1000..))
    }

    fn all(all: Vec<Self>) -> Self {
        Self::All(all.into())
    }

    fn overlaps(ring: char) -> bool {
        ring.is_uppercase()
    }
}

type Usage = Tracker<Fake>;

fn ticket(number: u64) -> Ticket {
    Ticket::FIRST + number
}

fn entries(usage: &Usage, access: Access) -> Vec<Fake> {
    let mut all = Vec::new();
    let Ok(()) = usage.try_for_each_conflict::<std::convert::Infallible>(access, |work| {
        all.push(work.clone());
        Ok(())
    });
    all
}

fn names(usage: &Usage, access: Access) -> Vec<String> {
    let (mut unnamed, mut names) = (entries(usage, access), BTreeSet::new());
    while let Some(work) = unnamed.pop() {
        match work {
            Fake::Packet(ring, at) => drop(names.insert(format!("{ring}{}", at - Ticket::FIRST))),
            Fake::Copy(number) => drop(names.insert(format!("copy{number}"))),
            Fake::All(all) => unnamed.extend(all.iter().cloned()),
        }
    }
    Vec::from_iter(names)
}

#[test]
fn a_reader_waits_for_the_writer_and_a_writer_for_all() {
    let mut usage = Usage::default();
    usage.note_write('a', ticket(1));
    for (ring, number) in [('a', 2), ('a', 3), ('b', 7), ('b', 8)] {
        usage.note_read(ring, ticket(number));
    }
    Usage::default().note_copy(Some(&usage), &Fake::Copy(5));
    assert_eq!(names(&usage, Access::Read), ["a1"]);
    assert_eq!(names(&usage, Access::Write), ["a1", "a3", "b8", "copy5"]);
    assert!(
        usage.read_is_ordered('a') && !usage.read_is_ordered('b') && !usage.write_is_ordered('a')
    );
    usage.note_write('b', ticket(9));
    assert_eq!(names(&usage, Access::Write), ["b9"]);
}

#[test]
fn each_ring_acquires_an_outside_write_once() {
    let mut usage = Usage::default();
    usage.note_copy(None, &Fake::Copy(1));
    let reads = ['a', 'a', 'b', 'b'].map(|ring| usage.note_read(ring, ticket(0)).acquire);
    assert_eq!(reads, [true, false, true, false]);
    assert!(!usage.note_write('a', ticket(1)).acquire && usage.note_write('b', ticket(1)).acquire);
}

#[test]
fn an_overlapping_ring_learns_which_ticket_to_follow() {
    let mut usage = Usage::default();
    usage.note_write('A', ticket(3));
    assert_eq!(usage.note_read('A', ticket(5)).after, ticket(4));
    assert_eq!(usage.note_write('A', ticket(9)).after, ticket(6));
}

#[test]
fn sides_are_independent_and_the_whole_waits_for_both() {
    let mut usage = Usage::default();
    usage.note_write('a', ticket(1));
    let (front, back) = usage.split();
    front.note_write('b', ticket(2));
    assert_eq!(names(back, Access::Write), ["a1"]);
    back.note_read('c', ticket(3));
    assert_eq!(names(&usage, Access::Read), ["a1", "b2"]);
    assert_eq!(names(&usage, Access::Write), ["a1", "b2", "c3"]);
}

#[test]
fn many_parts_merge_into_few_entries() {
    let (mut whole, mut joined) = (Usage::default(), Usage::default());
    let mut rest = &mut whole;
    for number in 0..100_000 {
        let chunk;
        (chunk, rest) = rest.split();
        chunk.note_copy(None, &Fake::Copy(number));
        joined = Usage::join(&[&joined, chunk]);
    }
    for usage in [&whole, &joined] {
        assert!(entries(usage, Access::Write).len() <= 8);
        assert_eq!(names(usage, Access::Write).len(), 1000);
    }
}

#[test]
fn finished_copies_do_not_pile_up_in_their_source() {
    let source = Usage::default();
    for number in 999..50_000 {
        Usage::default().note_copy(Some(&source), &Fake::Copy(number));
    }
    let left = names(&source, Access::Write);
    assert!(
        left.len() < 16 && left.contains(&"copy999".into()),
        "{left:?}"
    );
}

#[test]
fn a_shared_write_is_waited_for_and_acquired_like_any_other() {
    let mut usage = Usage::default();
    usage.note_shared_write('a', ticket(1));
    assert!(!usage.note_read('a', ticket(2)).acquire && usage.shared_write_is_ordered('a'));
    assert!(!usage.read_is_ordered('b') && usage.note_read('b', ticket(1)).acquire);
    assert!(!usage.shared_write_is_ordered('a'));
    assert_eq!(names(&usage, Access::Read), ["a1"]);

    usage.note_shared_write('a', ticket(3));
    assert!(usage.note_shared_write('b', ticket(2)).acquire);
    assert!(!usage.read_is_ordered('a') && usage.note_read('a', ticket(4)).acquire);
    assert_eq!(names(usage.split().0, Access::Read), ["a3", "b2"]);
    assert_eq!(names(&usage, Access::Read), ["a3", "b2"]);
    assert_eq!(names(&usage, Access::Write), ["a4", "b2"]);

    usage.note_write('a', ticket(5));
    assert_eq!(names(&usage, Access::Read), ["a5"]);
}
