//! Whether one access is ordered before another, by barriers and atomics.
//!
//! Each turn of a wave, and each stretch between its atomics, has a stamp that is later than all
//! before. A wave that reads what an atomic wrote is taken to follow *everything* up to that
//! atomic's stamp. That is more than a vector clock would say, so it raises no false alarm, and it
//! is one number however many work-groups there are.

/// A tick, above the number of the wave in its work-group. 0 is before everything.
pub type Stamp = u32;

const WAVE_BITS: Stamp = 31;

pub fn wave_of(stamp: Stamp) -> usize {
    (stamp & WAVE_BITS) as usize
}

/// The last stamps that come before a point of a wave.
#[derive(Clone, Copy, Debug, Default)]
pub struct Horizon {
    of_all: Stamp,
    of_own_group: Stamp,
}

/// What the waves of a work-group share.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shared {
    at_barrier: Horizon,
    /// The furthest that any of them has seen of all.
    furthest: Stamp,
    /// Its first stamp.
    started: Option<Stamp>,
}

#[derive(Debug, Default)]
pub struct Clock {
    pub now: Stamp,
    /// The running wave's.
    pub horizon: Horizon,
    /// The running work-group's.
    pub shared: Shared,
    /// Each stamp at which another work-group began to run, and its number.
    switches: Vec<(Stamp, u64)>,
    /// The last of those.
    resumed: Stamp,
}

impl Clock {
    pub fn begin_turn(&mut self, group: u64, wave: usize) {
        self.now = self.now & !WAVE_BITS | wave as Stamp;
        self.tick();
        if self.switches.last().is_none_or(|it| it.1 != group) {
            self.resumed = self.now & !WAVE_BITS;
            self.switches.push((self.resumed, group));
            self.shared.started.get_or_insert(self.resumed);
        }
        let (own, shared) = (&mut self.horizon, self.shared.at_barrier);
        own.of_all = own.of_all.max(shared.of_all);
        own.of_own_group = own.of_own_group.max(shared.of_own_group);
    }

    /// Once the ticks have run out, after 2^27 of them, everything counts as ordered.
    pub fn tick(&mut self) {
        match self.now.checked_add(WAVE_BITS + 1) {
            Some(next) => self.now = next,
            None => self.horizon.of_all = Stamp::MAX,
        }
    }

    pub fn barrier(&mut self) {
        self.shared.at_barrier = Horizon {
            of_all: self.shared.furthest,
            of_own_group: self.now | WAVE_BITS,
        };
    }

    /// The running wave now follows a stamp: of all work-groups, or only of its own.
    pub fn acquire(&mut self, stamp: Stamp, of_all: bool) {
        let (own, stamp) = (&mut self.horizon, stamp | WAVE_BITS);
        if of_all {
            self.shared.furthest = self.shared.furthest.max(stamp);
        } else {
            own.of_own_group = own.of_own_group.max(stamp);
        }
        own.of_all = self.shared.furthest.max(own.of_all);
    }

    /// Whether a barrier or an atomic puts a stamp before now.
    #[inline(always)]
    pub fn is_behind(&self, stamp: Stamp) -> bool {
        stamp <= self.horizon.of_all
            || stamp <= self.horizon.of_own_group && self.is_own_group(stamp)
    }

    /// Likewise for all the stamps in a range.
    #[inline(always)]
    pub fn are_behind(&self, first: Stamp, last: Stamp) -> bool {
        last <= self.horizon.of_all || last <= self.horizon.of_own_group && first >= self.resumed
    }

    /// Whether a stamp is from before the running work-group's first.
    #[inline(always)]
    pub fn is_before_group(&self, stamp: Stamp) -> bool {
        Some(stamp) < self.shared.started
    }

    /// Runs `look` as a wave of the running group saw things at a stamp since the last barrier.
    pub fn as_of(&mut self, stamp: Stamp, look: impl FnOnce(&Self)) {
        let real = (self.now, self.horizon);
        (self.now, self.horizon) = (stamp, self.shared.at_barrier);
        look(self);
        (self.now, self.horizon) = real;
    }

    /// Whether a stamp is behind, or is of the running wave, whose lanes run in step.
    #[inline(always)]
    pub fn is_ordered(&self, stamp: Stamp) -> bool {
        self.is_behind(stamp) || wave_of(stamp ^ self.now) == 0 && self.is_own_group(stamp)
    }

    #[inline(always)]
    pub fn is_own_group(&self, stamp: Stamp) -> bool {
        stamp >= self.resumed
            || Some(stamp) >= self.shared.started && self.group_of(stamp) == self.group_of(self.now)
    }

    #[inline(never)]
    pub fn group_of(&self, stamp: Stamp) -> u64 {
        self.switches[self.switches.partition_point(|it| it.0 <= stamp) - 1].1
    }
}
