//! A limit on the work that is not linear by construction.
//!
//! No exact near-linear method is known: to find the joins of many branches is at least as hard as
//! to find a cycle of four edges in a sparse graph. So searches draw on a budget. When it is gone,
//! each may still take a few steps, and one that needs more assumes the worst.

/// What any function may spend. No function of the corpora comes near it.
const BASE: u64 = 1 << 20;
const PER_ITEM: u64 = 16;
/// What a search may take when the budget is gone.
pub(super) const SHORT_SEARCH: u64 = 64;

pub(super) struct Budget {
    left: u64,
    short_search: u64,
}

impl Budget {
    /// For a function with so many instructions and edges, which may state a `limit`.
    pub fn new(size: usize, limit: Option<u64>) -> Self {
        Self {
            left: limit.unwrap_or(BASE + PER_ITEM * size as u64),
            short_search: limit.map_or(SHORT_SEARCH, |it| it.min(SHORT_SEARCH)),
        }
    }

    /// How many steps the next search may take.
    pub fn allowance(&self) -> u64 {
        self.left.max(self.short_search)
    }

    pub fn is_gone(&self) -> bool {
        self.left == 0
    }

    pub fn spend(&mut self, steps: u64) {
        self.left = self.left.saturating_sub(steps);
    }
}
