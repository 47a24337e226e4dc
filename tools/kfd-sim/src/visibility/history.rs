//! The last writer of each byte, and its last reader since on each queue.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::{Touch, User};

#[derive(Clone, Debug, Default)]
struct Uses {
    writer: Option<Arc<User>>,
    /// Of the whole range that the writer stored, if that is known.
    digest: Option<u64>,
    readers: Vec<Arc<User>>,
}

/// Each entry holds from its address up to the next one.
#[derive(Debug, Default)]
pub struct History(BTreeMap<u64, Uses>);

impl History {
    /// Records a use, after giving `conflict` each earlier one that it must follow, and whether
    /// that wrote, and where. Two stores with the same `digest` do not conflict.
    pub fn add(
        &mut self,
        user: &Arc<User>,
        touch: &Touch,
        digest: Option<u64>,
        mut conflict: impl FnMut(&User, bool, u64),
    ) {
        self.split(&touch.bytes);
        for (&address, uses) in self.0.range_mut(touch.bytes.clone()) {
            let differs = digest.is_none() || digest != uses.digest;
            let writer = uses
                .writer
                .iter()
                .filter(|_| differs)
                .map(|writer| (writer, true));
            let readers = uses.readers.iter().filter(|_| touch.writes);
            for (earlier, wrote) in writer.chain(readers.map(|reader| (reader, false))) {
                if !Arc::ptr_eq(earlier, user) {
                    conflict(earlier, wrote, address);
                }
            }
            uses.readers.retain(|reader| reader.queue != user.queue);
            uses.readers.push(user.clone());
        }
        if touch.writes {
            self.replace(touch.bytes.clone(), Some(user.clone()), digest);
        }
    }

    pub fn forget(&mut self, range: Range<u64>) {
        self.split(&range);
        self.replace(range.clone(), None, None);
        // An unused stretch needs no entry if the one before it is unused too.
        for address in [range.end, range.start] {
            let is_unused = |uses: &Uses| uses.writer.is_none() && uses.readers.is_empty();
            let mut last_two = self.0.range(..=address).rev().take(2);
            if last_two.all(|(_, uses)| is_unused(uses)) {
                self.0.remove(&address);
            }
        }
    }

    /// Makes entries start at both ends of the range.
    fn split(&mut self, range: &Range<u64>) {
        for address in [range.start, range.end] {
            if !self.0.contains_key(&address) {
                let around = self.0.range(..address).next_back();
                let uses = around.map(|(_, uses)| uses.clone()).unwrap_or_default();
                self.0.insert(address, uses);
            }
        }
    }

    /// Makes one entry of a range that has been split off.
    fn replace(&mut self, range: Range<u64>, writer: Option<Arc<User>>, digest: Option<u64>) {
        while let Some((&address, _)) = self.0.range(range.clone()).next() {
            self.0.remove(&address);
        }
        let readers = Vec::new();
        self.0.insert(
            range.start,
            Uses {
                writer,
                digest,
                readers,
            },
        );
    }
}
