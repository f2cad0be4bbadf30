//! A copy of the function as it was last read, with its verdicts and its cycles.
//!
//! It has what a client cannot be asked for: the users of a value, the predecessors of a block,
//! and what was there before an edit. Any part can change without a look at the rest.

use std::ops::Range;

use super::caution::Setting;
use crate::engine::Leaving;
use crate::support::{NONE, Table};
use crate::{InstKind, Rule, Uniformity};

#[derive(Clone, Default)]
pub(super) struct Mirror {
    pub blocks: Table<BlockData>,
    pub insts: Table<InstData>,
    pub values: Table<ValueData>,
    /// The operands of each instruction are one run. Runs that were outgrown stay behind.
    pub uses: Table<Use>,
    pub entry: u32,
    /// How many instructions lie in blocks, how many operands they have, and how many edges there are.
    pub num_insts: usize,
    pub num_uses: usize,
    pub num_edges: usize,
    /// The last of the numbers with which a search marks what it has seen.
    pub stamp: u32,
    pub is_exact: bool,
    /// Whether a fresh run's verdicts on one part depend on the rest only as the rules say.
    pub is_local: bool,
    /// If a cycle is entangled at full precision, how many hierarchies the engine would try.
    pub hierarchy_limit: Option<usize>,
    /// See [`Details::is_union`](crate::engine::Details::is_union).
    pub is_union: bool,
    /// These four are never taken back, so they may be true of an earlier state only.
    pub has_custom_rule: bool,
    pub has_irreducible_cycle: bool,
    /// A region in a cycle has led straight to a return, so a cycle may have [`Leaving::SomeExits`] though none is divergent.
    pub has_unseen_exit: bool,
    /// A phi follows a result that comes from a dead block. That need not dominate anything, so
    /// values can depend on themselves outside any cycle.
    pub has_dead_entry: bool,
    /// The depth of the innermost spanning cycle, if there is one. Then `outside` has all the blocks that
    /// lie outside it, and perhaps others.
    pub max_span_depth: u32,
    pub outside: Vec<u32>,
    /// Present if the function is refined, so that these are the verdicts of the [cautious rules](super::caution).
    pub cautious_in: Option<Setting>,
    /// Whether those take any load to be under a lock.
    pub may_hold_lock: bool,
    /// The verdicts on a refined function, until it is edited.
    pub refined: Option<Uniformity<'static>>,
}

#[derive(Clone, Default)]
pub(super) struct BlockData {
    /// Those of dead blocks too, once for each edge.
    pub successors: Vec<u32>,
    pub predecessors: Vec<u32>,
    /// While an update finds the cycles, so many of the successors are those from before it.
    pub num_old_edges: usize,
    pub is_known: bool,
    pub is_live: bool,
    /// Whether it is in [`Mirror::outside`].
    pub is_listed: bool,
    /// It is dead, but an edge that is being added leads to it.
    pub may_revive: bool,
    /// Grows along most edges. It steers the search for regions, which is right without it.
    pub rank: u64,
    pub num_insts: u32,
    /// The header of the innermost cycle around it.
    pub cycle: u32,
    /// Valid if it is a header.
    pub headed: CycleData,
    pub divergent_terminators: u32,
    /// Whether the other verdicts are those that follow from a divergent branch here.
    pub parts_threads: bool,
    /// For a block with two predecessors, whether threads that parted meet here, if that is known.
    pub is_join: Option<bool>,
    pub mark: u32,
    /// What the search that has marked it keeps of it.
    pub note: u32,
}

impl BlockData {
    pub fn unknown() -> Self {
        Self {
            cycle: NONE,
            ..Self::default()
        }
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct CycleData {
    pub parent: u32,
    /// The header of the outermost cycle around it, or its own.
    pub outermost: u32,
    /// The same for the innermost that held most of the function when it was analysed, or [`NONE`].
    pub span: u32,
    pub depth: u32,
    pub is_irreducible: bool,
    /// These two hold if they do of a cycle around it.
    pub within_irreducible: bool,
    pub is_entangled: bool,
    pub leaving: Leaving,
    /// Of an outermost cycle, a block whose divergent branch has left it straight for a block in no
    /// cycle. That may have changed since.
    pub divergent_exit: Option<u32>,
}

/// Stands for the whole function, whose header is [`NONE`].
const NO_CYCLE: CycleData = CycleData {
    parent: NONE,
    outermost: NONE,
    span: NONE,
    depth: 0,
    is_irreducible: false,
    within_irreducible: false,
    is_entangled: false,
    leaving: Leaving::Together,
    divergent_exit: None,
};

bitflags::bitflags! {
    /// The queues in which an instruction waits.
    #[derive(Clone, Copy)]
    pub(super) struct Queued: u8 {
        const UNREAD = 1;
        const VARIED = 2;
        const DIRTY = 4;
        const SUSPECT = 8;
    }
}

#[derive(Clone)]
pub(super) struct InstData {
    /// [`NONE`] for a number that is not in use.
    pub block: u32,
    pub kind: InstKind,
    /// [`Rule::AlwaysUniform`] for any but a terminator.
    pub branch_rule: Rule,
    pub is_divergent_branch: bool,
    /// See [`Mirror::is_decisive`].
    pub is_decisive: bool,
    pub queued: Queued,
    pub uses: Range<u32>,
    pub first_output: u32,
    pub mark: u32,
}

impl InstData {
    pub const UNKNOWN: Self = Self {
        block: NONE,
        kind: InstKind::Opaque,
        branch_rule: Rule::AlwaysUniform,
        is_divergent_branch: false,
        is_decisive: false,
        queued: Queued::empty(),
        uses: 0..0,
        first_output: NONE,
        mark: 0,
    };
}

#[derive(Clone, Copy)]
pub(super) struct ValueData {
    pub is_known: bool,
    pub is_divergent: bool,
    pub rule: Rule,
    pub definition: u32,
    pub next_output: u32,
    pub first_use: u32,
    /// The header of the innermost cycle in which it can change.
    pub variance: u32,
    pub mark: u32,
    pub note: u32,
}

impl ValueData {
    pub const UNKNOWN: Self = Self {
        is_known: false,
        is_divergent: true,
        rule: Rule::NeverUniform,
        definition: NONE,
        next_output: NONE,
        first_use: NONE,
        variance: NONE,
        mark: 0,
        note: 0,
    };
}

/// An operand, in the doubly linked list of its value's uses.
#[derive(Clone, Copy)]
pub(super) struct Use {
    pub value: u32,
    pub user: u32,
    /// For a phi, the block that it comes from.
    pub source: u32,
    /// Whether threads can see different instances of the value here. Between updates, that is
    /// unknown only of divergent values.
    pub is_temporal: Option<bool>,
    previous: u32,
    pub next: u32,
}

impl Use {
    pub fn new(user: u32, value: u32, source: u32) -> Self {
        Self {
            value,
            user,
            source,
            is_temporal: None,
            previous: NONE,
            next: NONE,
        }
    }
}

impl Mirror {
    /// The measure of what a fresh analysis costs.
    pub fn size(&self) -> usize {
        self.num_insts + self.num_edges
    }

    pub fn new_stamp(&mut self) -> u32 {
        self.stamp += 1;
        self.stamp
    }

    /// Puts `new` at `index` of the pool, or at its end, and into its value's list.
    pub fn link(&mut self, index: u32, mut new: Use) {
        new.previous = NONE;
        new.next = std::mem::replace(&mut self.values[new.value].first_use, index);
        if new.next != NONE {
            self.uses[new.next].previous = index;
        }
        match self.uses.get_mut(index as usize) {
            Some(place) => *place = new,
            None => self.uses.push(new),
        }
        self.num_uses += 1;
    }

    pub fn unlink(&mut self, index: u32) {
        let old = self.uses[index];
        match old.previous {
            NONE => self.values[old.value].first_use = old.next,
            previous => self.uses[previous].next = old.next,
        }
        if old.next != NONE {
            self.uses[old.next].previous = old.previous;
        }
        self.num_uses -= 1;
    }

    pub fn operands(&self, inst: u32) -> &[Use] {
        self.uses.slice(self.insts[inst].uses.clone())
    }

    pub fn outputs(&self, inst: u32) -> impl Iterator<Item = u32> {
        let some = |value| (value != NONE).then_some(value);
        let first = some(self.insts[inst].first_output);
        std::iter::successors(first, move |&it| some(self.values[it].next_output))
    }

    pub fn uses_of(&self, value: u32) -> impl Iterator<Item = &Use> {
        let at = |index: u32| self.uses.get(index as usize);
        std::iter::successors(at(self.values[value].first_use), move |it| at(it.next))
    }

    /// Whether a thread can come by this entry of a phi. Any other operand counts as live.
    pub fn is_live_entry(&self, operand: &Use) -> bool {
        operand.source == NONE || self.blocks[operand.source].is_live
    }

    pub fn is_divergent_use(&self, operand: &Use) -> bool {
        self.values[operand.value].is_divergent || operand.is_temporal == Some(true)
    }

    /// The block that defines `value`, unless it is an input.
    pub fn home(&self, value: u32) -> u32 {
        match self.values[value].definition {
            NONE => NONE,
            inst => self.insts[inst].block,
        }
    }

    pub fn cycle_of_value(&self, value: u32) -> u32 {
        match self.home(value) {
            NONE => NONE,
            block => self.blocks[block].cycle,
        }
    }

    pub fn cycle_of_inst(&self, inst: u32) -> u32 {
        self.blocks[self.insts[inst].block].cycle
    }

    pub fn cycle(&self, header: u32) -> &CycleData {
        match header {
            NONE => &NO_CYCLE,
            _ => &self.blocks[header].headed,
        }
    }

    /// The innermost cycle around `block`.
    pub fn around(&self, block: u32) -> &CycleData {
        self.cycle(self.blocks[block].cycle)
    }

    /// The innermost cycle that encloses both.
    pub fn common(&self, mut a: u32, mut b: u32) -> u32 {
        if self.cycle(a).outermost != self.cycle(b).outermost {
            return NONE;
        }
        while a != b {
            match self.cycle(a).depth >= self.cycle(b).depth {
                true => a = self.cycle(a).parent,
                false => b = self.cycle(b).parent,
            }
        }
        a
    }

    pub fn contains(&self, cycle: u32, block: u32) -> bool {
        self.common(cycle, self.blocks[block].cycle) == cycle
    }
}
