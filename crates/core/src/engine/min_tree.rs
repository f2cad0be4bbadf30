//! A row of keys in which the small ones of any stretch can be found quickly.

use std::ops::Range;

use crate::support::{NONE, Table};

/// A complete binary tree whose leaves are the keys, and whose other nodes hold minima.
#[derive(Clone)]
pub(super) struct MinTree {
    nodes: Table<u32>,
    num_leaves: u32,
}

impl MinTree {
    /// A key of `NONE` is never found.
    pub fn new(keys: impl ExactSizeIterator<Item = u32>) -> Self {
        let num_leaves = (keys.len() as u32).next_power_of_two();
        let mut nodes = Table::filled(2 * num_leaves, NONE);
        keys.zip(num_leaves..)
            .for_each(|(key, leaf)| nodes[leaf] = key);
        let inner = (1..num_leaves).rev();
        inner.for_each(|node| nodes[node] = nodes[2 * node].min(nodes[2 * node + 1]));
        Self { nodes, num_leaves }
    }

    /// The first place in `range` whose key is at most `limit`.
    pub fn first(&self, range: Range<u32>, limit: u32) -> Option<u32> {
        if range.is_empty() {
            return None;
        }
        let mut node = self.num_leaves + range.start;
        while self.nodes[node] > limit {
            // On to the largest subtree that starts right after this one.
            node += 1;
            if node.is_power_of_two() {
                return None;
            }
            node >>= node.trailing_zeros();
        }
        while node < self.num_leaves {
            node = 2 * node + u32::from(self.nodes[2 * node] > limit);
        }
        Some(node - self.num_leaves).filter(|&place| place < range.end)
    }

    /// All such places, in order.
    pub fn all(&self, range: Range<u32>, limit: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(self.first(range.clone(), limit), move |&place| {
            self.first(place + 1..range.end, limit)
        })
    }

    pub fn remove(&mut self, place: u32) {
        let mut node = self.num_leaves + place;
        self.nodes[node] = NONE;
        while node > 1 {
            node /= 2;
            self.nodes[node] = self.nodes[2 * node].min(self.nodes[2 * node + 1]);
        }
    }

    /// Removes what [`Self::first`] finds.
    pub fn take(&mut self, range: Range<u32>, limit: u32) -> Option<u32> {
        self.first(range, limit)
            .inspect(|&place| self.remove(place))
    }
}
