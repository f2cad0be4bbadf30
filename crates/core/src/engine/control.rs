//! The consequences of divergent branches under one cycle hierarchy.

use std::cell::{OnceCell, RefCell};
use std::ops::Range;

use super::budget::Budget;
use super::details::Details;
use super::exits::Exits;
use super::flow::Flow;
use super::frontiers::Frontiers;
use super::index::Index;
use super::joins::JoinSearch;
use super::llvm_rules::LlvmState;
use super::long_searches::Prospects;
use super::open_phis::OpenPhis;
use super::operands::{Marks, Operands};
use super::record::Record;
use super::temporal::Escapes;
use super::variance::Variance;
use crate::graph::{ControlFlow, Copies, DominatorTree, Hierarchy, ROOT};
use crate::support::{NONE, Table};
use crate::{Function, Inst, Precision, Value};

/// What all hierarchies of a function share.
pub(super) struct Shared<'a, F> {
    pub index: Index<'a, F>,
    pub operands: &'a Operands<'a, F>,
    pub copies: Copies,
    /// Present if the function is irreducible.
    pub dominators: Option<&'a DominatorTree>,
    pub precision: Precision,
    /// Present if someone has asked for explanations.
    pub record: Option<&'a RefCell<Record>>,
    /// Present if the verdicts are to follow edits.
    pub details: Option<&'a RefCell<Details>>,
}

impl<'a, F: Function> Shared<'a, F> {
    pub fn new(
        function: &'a F,
        flow: &'a ControlFlow,
        operands: &'a Operands<'a, F>,
        precision: Precision,
        record: Option<&'a RefCell<Record>>,
    ) -> Self {
        let index = Index::new(function, &flow.cfg);
        Self {
            copies: index.copies(),
            index,
            operands,
            dominators: (flow.hierarchy().has_irreducible_cycle()).then(|| flow.dominators()),
            precision,
            record,
            details: None,
        }
    }
}

/// The cycles that divergence has affected, each by its header, in the order of discovery.
#[derive(Clone, Debug, Default)]
pub(crate) struct AffectedCycles {
    pub divergent_exit: Vec<u32>,
    /// Irreducible ones in which the threads' pairing depends on the choice of headers.
    pub entangled: Vec<u32>,
}

pub(super) struct Control<'a, F> {
    pub shared: &'a Shared<'a, F>,
    pub hierarchy: &'a Hierarchy,
    pub marks: &'a mut Marks,
    pub flow: Flow,
    pub frontiers: Frontiers,
    pub search: JoinSearch,
    pub exits: Exits,
    pub budget: Budget,
    pub prospects: Option<Prospects>,
    pub escapes: Option<Escapes>,
    /// For each cycle, whether it or one around it is entangled.
    pub is_entangled: Table<bool>,
    pub entangled: Vec<u32>,
    /// For each cycle, whether all that its branches could cause has been marked.
    pub is_given_up: Table<bool>,
    pub llvm: LlvmState,
    variance: OnceCell<Variance>,
    pub open_phis: OpenPhis,
}

/// Adds to `marks` all that follows from their new branches under `hierarchy`.
pub(super) fn propagate<F: Function>(
    shared: &Shared<'_, F>,
    hierarchy: &Hierarchy,
    marks: &mut Marks,
) -> AffectedCycles {
    if let Some(record) = shared.record {
        record.borrow_mut().hierarchies.push(hierarchy.clone());
    }
    let mut control = Control::new(shared, hierarchy, marks);
    loop {
        shared.operands.spread(control.marks);
        // Exits wait until no branch is left, so that one search serves all those of a cycle.
        if let Some(block) = control.marks.new_branches.pop() {
            control.take_branch(block);
        } else if !control.take_exits() {
            break;
        }
    }
    if let Some(details) = shared.details {
        control.note_details(&mut details.borrow_mut());
    }
    let headers = |cycles: &[u32]| {
        let headers = cycles.iter().map(|&cycle| hierarchy.cycles[cycle].header);
        headers.collect()
    };
    let with_exit = if control.is_llvm() {
        control.llvm_cycles_with_exit()
    } else {
        control.exits.cycles
    };
    AffectedCycles {
        divergent_exit: headers(&with_exit),
        entangled: headers(&control.entangled),
    }
}

impl<'a, F: Function> Control<'a, F> {
    pub fn new(shared: &'a Shared<'a, F>, hierarchy: &'a Hierarchy, marks: &'a mut Marks) -> Self {
        let flow = Flow::new(shared.index.cfg, hierarchy);
        let num_insts = shared.index.function.num_insts();
        let limit = || shared.index.function.search_budget();
        let budget = || Budget::new(num_insts + flow.edges.len(), limit());
        Self {
            shared,
            hierarchy,
            marks,
            frontiers: Frontiers::new(&flow),
            search: JoinSearch::new(&flow),
            exits: Exits::new(&flow),
            budget: budget(),
            prospects: None,
            escapes: None,
            is_entangled: Table::filled(hierarchy.count(), false),
            entangled: Vec::new(),
            is_given_up: Table::filled(hierarchy.count(), false),
            llvm: LlvmState::new(budget()),
            variance: OnceCell::new(),
            open_phis: OpenPhis::new(&shared.index),
            flow,
        }
    }

    pub fn is_llvm(&self) -> bool {
        self.shared.precision == Precision::Llvm
    }

    /// Marks what the divergent branch of `block` causes, short of the consequences of its exits.
    pub fn take_branch(&mut self, block: u32) {
        self.exits.culprit = block;
        self.recording(None, |this| this.follow_branch(block));
    }

    /// Marks what one cycle's new divergent exits cause. Returns whether there were any.
    pub fn take_exits(&mut self) -> bool {
        let Some((cycle, targets)) = self.exits.take_new() else {
            return false;
        };
        self.recording(Some(cycle), |this| this.follow_exits(cycle, &targets));
        true
    }

    fn follow_branch(&mut self, block: u32) {
        let (origin, cycle) = (self.flow.body(block), self.hierarchy.cycle_of(block));
        if !self.shared.index.cfg.can_split(block) || self.is_given_up[cycle] {
            return;
        }
        self.search.start(&self.flow, origin, |_| true);
        let is_complete = self.follow_search(origin..origin + 1, cycle);
        if self.is_llvm() {
            self.add_llvm_verdicts(block, is_complete);
        }
    }

    /// A thread that took a divergent exit of `cycle` can meet one that stayed, and took any exit
    /// later. Threads that take the other exits take them together.
    fn follow_exits(&mut self, cycle: u32, new_targets: &[u32]) {
        let next = self.flow.next[cycle];
        if self.flow.outgoing[next].len() as u64 > self.budget.allowance() {
            self.exits
                .mark_leaving(&self.flow, self.flow.interval(cycle), cycle);
        }
        self.search
            .start(&self.flow, next, |edge| self.exits.is_divergent[edge]);
        let around = self.hierarchy.tree.parent(cycle);
        self.follow_search(self.flow.interval(cycle), around);
        (new_targets.iter()).for_each(|&target| self.mark_phis(target, true));
        if self.is_llvm() {
            self.add_llvm_verdicts_for_exits(cycle, new_targets);
        }
        self.mark_temporal_uses(cycle, new_targets);
    }

    /// Finishes the search for threads that part at `parting`, inside `cycle`, and marks what it
    /// finds. Returns whether it ran to its end.
    fn follow_search(&mut self, parting: Range<u32>, cycle: u32) -> bool {
        let cut = self.finish_search(cycle);
        self.exits.mark_leaving(&self.flow, parting, cycle);
        if cut.is_none() && self.hierarchy.count() > 1 {
            self.mark_exits_on_the_way(cycle);
        }
        for index in 0..self.search.joins.count() {
            let join = self.search.joins[index];
            if join >= cut.unwrap_or(NONE) {
                continue;
            } else if self.flow.nodes[join].block == NONE {
                self.entangle(self.flow.nodes[join].cycle);
            } else {
                self.mark_phis(join, false);
            }
        }
        cut.is_none()
    }

    /// An exit is divergent if it bears another label than the next node of a cycle that it leaves.
    ///
    /// All labels merge before the next node of `cycle`, so there that holds of whatever the search
    /// passed. It can hold in an inner cycle too, if labels came in by different entries.
    fn mark_exits_on_the_way(&mut self, cycle: u32) {
        let tree = &self.hierarchy.tree;
        for stretch in self.search.stretches.iter() {
            let nodes = self.with_cycles_gone_round(stretch.nodes.clone());
            let mut mixed = self.flow.nodes[stretch.nodes.start].cycle;
            if !self.exits.has_unmarked(&self.flow, nodes.clone(), mixed) {
                continue;
            }
            let keeps_label = |inner| {
                inner > cycle && self.search.label_at(self.flow.next[inner]) == Some(stretch.label)
            };
            if !self.hierarchy.cycles[mixed].within_irreducible {
                mixed = cycle;
            } else if keeps_label(mixed) {
                mixed = tree.parent(tree.highest(mixed, keeps_label));
            }
            self.exits.mark_leaving(&self.flow, nodes, mixed);
        }
    }

    /// A thread that passes a cycle's next node can get to all of that cycle.
    pub fn with_cycles_gone_round(&self, nodes: Range<u32>) -> Range<u32> {
        let is_gone_round = |cycle| cycle != ROOT && self.flow.next[cycle] < nodes.end;
        let innermost = self.flow.nodes[nodes.start].cycle;
        match is_gone_round(innermost) {
            true => {
                self.flow.start[self.hierarchy.tree.highest(innermost, is_gone_round)]..nodes.end
            }
            false => nodes,
        }
    }

    pub fn variance(&self) -> &Variance {
        self.variance
            .get_or_init(|| Variance::new(&self.shared.index, self.hierarchy, &self.shared.copies))
    }

    pub fn changes_in(&self, cycle: u32, value: Value) -> bool {
        cycle != ROOT && self.hierarchy.encloses(cycle, self.variance().of(value))
    }

    /// Records that `user` can see `value` from different iterations of `cycle`.
    pub fn mark_use(&mut self, user: Inst, value: Value, cycle: u32) {
        let header = self.hierarchy.cycles[cycle].header;
        let entry = self.marks.temporal_uses.entry((user, value));
        entry.or_insert(header);
        if let Some(record) = self.shared.record {
            return self.record_use(&mut record.borrow_mut(), user, value);
        }
        let block = self.shared.index.block_of(user);
        self.shared.operands.taint(self.marks, user, block);
    }
}
