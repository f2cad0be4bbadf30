//! How much code `audit` runs. Each entry runs all that it calls, so many entries over one long
//! helper would take time by the product of the two.

/// Each instruction of the module may be among those of so many entries, on average.
const ENTRIES_PER_INST: usize = 64;
/// Any module may have this many in all.
const FREE_INSTS: usize = 1 << 22;

/// In the instructions of the functions that an entry can reach.
pub struct Budget(usize);

impl Budget {
    pub const UNLIMITED: Self = Self(usize::MAX);

    /// For a module of so many instructions.
    pub fn new(insts: usize) -> Self {
        Self(FREE_INSTS.max(ENTRIES_PER_INST.saturating_mul(insts)))
    }

    pub fn spend(&mut self, insts: usize) {
        self.0 = self.0.saturating_sub(insts);
    }

    pub fn is_gone(&self) -> bool {
        self.0 == 0
    }
}

#[test]
fn only_many_entries_over_much_shared_code_use_it_up() {
    let is_gone = |entries: usize, shared: usize| {
        let mut budget = Budget::new(10 * entries + shared);
        budget.spend(entries * (10 + shared));
        budget.is_gone()
    };
    assert!(!is_gone(1_000, 4_000) && !is_gone(60, 1_000_000) && !is_gone(1_000_000, 500));
    assert!(is_gone(2_500, 25_000));
}
