//! What is known of each instruction that has made an access.

use std::collections::HashMap;
use std::ops::{Index, IndexMut};

use super::bounds::Window;
use crate::memory::{Manner, Verb};

const SLOTS: usize = 1024;

#[derive(Debug)]
pub struct Site {
    pub manner: Manner,
    /// Where it last reached global memory.
    pub window: Window,
    /// Whether it is a plain load that looks like an atomic one, once that has been asked.
    pub polls: Option<bool>,
}

/// In the order of their first access.
#[derive(Debug)]
pub struct Sites {
    all: Vec<Site>,
    numbers: HashMap<u64, usize>,
    /// A key and its number, by a hash of the key.
    recent: Vec<(u64, usize)>,
}

impl Sites {
    pub fn new() -> Self {
        Self {
            all: Vec::new(),
            numbers: HashMap::new(),
            recent: vec![(0, 0); SLOTS],
        }
    }

    #[inline(always)]
    pub fn number(&mut self, manner: &Manner) -> usize {
        // A load into LDS is also a store.
        let key = manner.pc | u64::from(manner.verb == Verb::Store);
        let slot = key as usize / 4 % SLOTS;
        if self.recent[slot].0 != key {
            self.recent[slot] = (key, self.look_up(key, manner));
        }
        self.recent[slot].1
    }

    #[inline(never)]
    fn look_up(&mut self, key: u64, manner: &Manner) -> usize {
        *self.numbers.entry(key).or_insert_with(|| {
            self.all.push(Site {
                manner: *manner,
                window: Window::default(),
                polls: None,
            });
            self.all.len() - 1
        })
    }

    pub fn close_windows(&mut self) {
        self.all.iter_mut().for_each(|it| it.window.bytes = 0..0);
    }
}

impl Index<usize> for Sites {
    type Output = Site;

    fn index(&self, number: usize) -> &Site {
        &self.all[number]
    }
}

impl IndexMut<usize> for Sites {
    fn index_mut(&mut self, number: usize) -> &mut Site {
        &mut self.all[number]
    }
}
