//! Depth-first search.

use crate::support::{Lists, NONE, Table};

/// A depth-first search that follows each block's last successor first, as LLVM's search for
/// cycles does.
#[derive(Clone, Debug)]
pub(crate) struct Search {
    /// The reached blocks, in the order of their discovery.
    pub preorder: Table<u32>,
    /// For each block, its place in `preorder`.
    pub number: Table<u32>,
    /// For each number, that of the block from which it was discovered.
    pub parent: Table<u32>,
    /// For each number, the first number after its descendants.
    pub end: Table<u32>,
}

impl Search {
    pub fn new(successors: &Lists, entry: u32) -> Self {
        let capacity = successors.num_keys() as usize;
        let mut search = Self {
            preorder: Table::with_capacity(capacity),
            number: Table::filled(successors.num_keys(), NONE),
            parent: Table::with_capacity(capacity),
            end: Table::with_capacity(capacity),
        };
        let mut current = search.discover(entry, NONE, successors);
        while current != NONE {
            // While a block is open, `end` counts the successors that it has yet to follow.
            let Some(index) = search.end[current].checked_sub(1) else {
                search.end[current] = search.preorder.count();
                current = search.parent[current];
                continue;
            };
            search.end[current] = index;
            let successor = successors[search.preorder[current]][index as usize];
            if !search.reached(successor) {
                current = search.discover(successor, current, successors);
            }
        }
        search
    }

    fn discover(&mut self, block: u32, parent: u32, successors: &Lists) -> u32 {
        self.parent.push(parent);
        self.end.push(successors[block].len() as u32);
        self.number[block] = self.preorder.add(block);
        self.number[block]
    }

    #[inline]
    pub fn reached(&self, block: u32) -> bool {
        self.number[block] != NONE
    }

    /// Whether number `ancestor` is number `descendant` or lies above it in the search tree.
    #[inline]
    pub fn is_ancestor(&self, ancestor: u32, descendant: u32) -> bool {
        (ancestor..self.end[ancestor]).contains(&descendant)
    }
}
