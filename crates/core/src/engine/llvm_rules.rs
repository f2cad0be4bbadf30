//! What LLVM 22 calls divergent although it need not be.
//!
//! [`Precision::Llvm`](crate::Precision::Llvm) switches the refinements off by adding these marks
//! to the exact ones. Each rule here only ever adds divergence, so none bears on soundness.

use super::budget::Budget;
use super::control::Control;
use super::index::only_item;
use super::record::Marker;
use super::round_trips::RoundTrips;
use super::temporal::Escapes;
use crate::graph::ROOT;
use crate::support::{NONE, Table};
use crate::{Block, Function, Inst, InstKind, Value};

pub(super) struct LlvmState {
    budget: Budget,
    round_trips: Option<RoundTrips>,
    /// Set once the round trips cost too much. From then on, whatever the exact searches find at
    /// and after a divergent exit is marked by LLVM's rules.
    is_estimating: bool,
    escapes: Option<Escapes>,
    /// For each block, whether it has been treated as a join.
    is_join: Table<bool>,
    /// For each cycle, whether it is among the following.
    has_exit: Table<bool>,
    /// The cycles in which LLVM sees a divergent exit, in the order of their discovery.
    cycles_with_exit: Vec<u32>,
}

impl LlvmState {
    pub fn new(budget: Budget) -> Self {
        Self {
            budget,
            round_trips: None,
            is_estimating: false,
            escapes: None,
            is_join: Table::default(),
            has_exit: Table::default(),
            cycles_with_exit: Vec::new(),
        }
    }

    pub fn is_out_of_budget(&self) -> bool {
        self.is_estimating || self.budget.is_gone()
    }

    fn sees_exit(&self, cycle: u32) -> bool {
        self.has_exit.get(cycle as usize) == Some(&true)
    }
}

impl<F: Function> Control<'_, F> {
    /// Whether LLVM's rule has marked every use outside `cycle` already.
    pub fn has_marked_all_uses(&self, cycle: u32) -> bool {
        self.llvm.sees_exit(cycle) && !self.is_entangled[cycle]
    }

    /// The cycles to report as having a divergent exit: those that LLVM overlooks, unless it has
    /// given up on them anyway, and then its own.
    pub fn llvm_cycles_with_exit(&self) -> Vec<u32> {
        let is_overlooked =
            |&&cycle: &&u32| !self.llvm.sees_exit(cycle) && !self.is_entangled[cycle];
        let overlooked = self.exits.cycles.iter().filter(is_overlooked);
        let cycles = overlooked.chain(&self.llvm.cycles_with_exit);
        cycles.copied().collect()
    }

    /// Follows the exact search from `block`, whose results are still at hand.
    pub fn add_llvm_verdicts(&mut self, block: u32, is_complete: bool) {
        let cycle = self.hierarchy.cycle_of(block);
        let has_cycles_in_play = cycle != ROOT || self.irreducible_cycle_met(block).is_some();
        if !has_cycles_in_play {
            return self.mark_found_joins();
        }
        let cfg = self.shared.index.cfg;
        let kept = self.llvm.round_trips.take();
        let mut round_trips =
            kept.unwrap_or_else(|| RoundTrips::new(cfg, self.hierarchy, &self.flow));
        let is_local = is_complete && self.stays_in_its_iteration(block, &round_trips);
        let (hierarchy, flow) = (self.hierarchy, (&self.flow, &self.frontiers));
        let mut found_exits = &[][..];
        if is_local {
            self.mark_found_joins();
        } else if round_trips.run(cfg, hierarchy, flow, block, &mut self.llvm.budget) {
            let findings = &mut round_trips.findings;
            self.give_up_on_cycles(block, &mut findings.joins);
            let joins = findings.joins.iter();
            joins.for_each(|&join| self.mark_phis_as_llvm_does(join));
            found_exits = &findings.exits;
        } else {
            self.estimate(block);
        }
        let successors = cfg.successors[block].iter();
        let own_exits = successors.filter(|&&successor| !hierarchy.contains(cycle, successor));
        for &exit in own_exits.chain(found_exits) {
            // LLVM picks the cycle that was left by its depth alone.
            let tree = &hierarchy.tree;
            let exit_depth = tree.depth(hierarchy.cycle_of(exit));
            self.mark_all_uses(tree.highest(cycle, |above| tree.depth(above) > exit_depth));
        }
        self.llvm.round_trips = Some(round_trips);
    }

    /// Follows the exact search from the divergent exits of `cycle`.
    pub fn add_llvm_verdicts_for_exits(&mut self, cycle: u32, targets: &[u32]) {
        if self.llvm.is_estimating {
            self.mark_found_joins();
            targets
                .iter()
                .for_each(|&target| self.mark_phis_as_llvm_does(self.flow.nodes[target].block));
            self.mark_all_uses(cycle);
            self.give_up_on_cycles_met(self.hierarchy.cycles[cycle].header);
        }
    }

    /// Whether LLVM's labels, too, merge before any takes an exit, and none can come round to meet
    /// another. Then it finds the same joins.
    fn stays_in_its_iteration(&self, block: u32, round_trips: &RoundTrips) -> bool {
        let (origin, cycle) = (self.search.origin, self.hierarchy.cycle_of(block));
        let stretches = self.search.stretches.iter();
        let stretches = stretches.map(|stretch| self.with_cycles_gone_round(stretch.nodes.clone()));
        let mut all = stretches.chain(std::iter::once(origin..origin + 1));
        let takes_an_exit = all.any(|nodes| round_trips.has_exit(&self.flow, nodes, cycle));
        let is_closed = |node| {
            let dominators = self.shared.dominators.as_ref();
            let is_dominated = dominators
                .is_some_and(|tree| tree.strictly_dominates(block, self.flow.nodes[node].block));
            is_dominated
                && (self.flow.nodes[node].cycle == cycle
                    || !self.hierarchy.is_irreducible(self.flow.nodes[node].cycle))
        };
        !takes_an_exit
            && (self.irreducible_cycle_met(block).is_none()
                || self.search.reached_nodes().all(is_closed))
    }

    /// A cycle within an irreducible one that holds `block` or a node that the search reached.
    fn irreducible_cycle_met(&self, block: u32) -> Option<u32> {
        self.irreducible_cycles_met(block).next()
    }

    fn irreducible_cycles_met(&self, block: u32) -> impl Iterator<Item = u32> {
        let reached = self.search.reached_nodes();
        let reached = reached.map(|node| self.flow.nodes[node].cycle);
        let cycles = std::iter::once(self.hierarchy.cycle_of(block)).chain(reached);
        cycles.filter(|&cycle| self.hierarchy.cycles[cycle].within_irreducible)
    }

    /// Marks about what the round trips from `block` would have found, erring towards more.
    fn estimate(&mut self, block: u32) {
        if !std::mem::replace(&mut self.llvm.is_estimating, true) {
            self.exits.revisit_all(&self.flow);
        }
        self.mark_found_joins();
        self.give_up_on_cycles_met(block);
    }

    fn give_up_on_cycles_met(&mut self, block: u32) {
        for cycle in self.irreducible_cycles_met(block).collect::<Vec<_>>() {
            if !self.is_given_up[cycle] {
                let outermost = self.hierarchy.outermost_irreducible(cycle);
                self.mark_everything_in(outermost);
                self.entangle(outermost);
            }
        }
    }

    fn mark_found_joins(&mut self) {
        for index in 0..self.search.joins.count() {
            self.mark_phis_as_llvm_does(self.flow.nodes[self.search.joins[index]].block);
        }
    }

    pub fn mark_phis_as_llvm_does(&mut self, block: u32) {
        let index = &self.shared.index;
        let count = index.cfg.num_blocks() as usize;
        self.llvm.is_join.resize(count, false);
        if block == NONE || std::mem::replace(&mut self.llvm.is_join[block], true) {
            return;
        }
        self.blame(Marker::LlvmJoin(block));
        for (phi, output) in index.phis(block) {
            if self.llvm_would_mark(phi, output) {
                self.marks.mark(output);
            }
        }
    }

    /// Whether [`Self::mark_phis_as_llvm_does`] would mark any.
    pub fn would_llvm_mark_any(&mut self, block: u32) -> bool {
        let index = &self.shared.index;
        let mut steps = 0;
        let mut phis = index
            .phis(block)
            .inspect(|&(phi, _)| steps += index.function.operands(phi).count() as u64);
        let found = self.llvm.is_join.get(block as usize) != Some(&true)
            && phis.any(|(phi, output)| self.llvm_would_mark(phi, output));
        drop(phis);
        self.budget.spend(steps);
        found
    }

    /// At a join, LLVM spares only the phis of a single value, apart from undefs and themselves.
    fn llvm_would_mark(&self, phi: Inst, output: Value) -> bool {
        let index = &self.shared.index;
        let values = || {
            let operands = index.function.operands(phi);
            operands.filter(|&value| value != output && !index.is_undefined(value))
        };
        self.can_mark(output) && values().next().is_some() && only_item(values()).is_none()
    }

    /// Once a cycle has a divergent exit, LLVM marks every use of its values outside it.
    fn mark_all_uses(&mut self, cycle: u32) {
        let count = self.hierarchy.count() as usize;
        self.llvm.has_exit.resize(count, false);
        if std::mem::replace(&mut self.llvm.has_exit[cycle], true) {
            return;
        }
        self.llvm.cycles_with_exit.push(cycle);
        if self.is_entangled[cycle] {
            return;
        }
        let kept = self.llvm.escapes.take();
        let mut escapes = kept.unwrap_or_else(|| self.find_escapes(&self.defining_cycles()));
        self.blame(Marker::LlvmUses(cycle));
        for place in escapes.from(self.hierarchy, cycle) {
            escapes.unmarked.remove(place);
            let escape = &escapes.escapes[place];
            self.mark_use(escape.user, escape.value, cycle);
        }
        self.llvm.escapes = Some(escapes);
    }

    /// For each value, the innermost cycle around its definition.
    fn defining_cycles(&self) -> Table<u32> {
        let (function, cfg) = (self.shared.index.function, self.shared.index.cfg);
        let mut cycles = Table::filled(function.num_values() as u32, ROOT);
        for block in (0..cfg.num_blocks()).filter(|&it| self.hierarchy.cycle_of(it) != ROOT) {
            let cycle = self.hierarchy.cycle_of(block);
            for inst in function.insts(Block(block)) {
                function.outputs(inst).for_each(|it| cycles[it.0] = cycle);
            }
        }
        cycles
    }

    /// Marks everything in the irreducible cycles that `joins` lie in, and drops those joins.
    fn give_up_on_cycles(&mut self, branch: u32, joins: &mut Vec<u32>) {
        let mut cycles = Vec::new();
        joins.sort_unstable();
        joins.dedup();
        joins.retain(|&join| {
            // The test can climb through every cycle around the join.
            let around = self.hierarchy.cycle_of(join);
            let depth = self.hierarchy.tree.depth(around);
            let cycle = if self.hierarchy.cycles[around].within_irreducible
                && u64::from(depth) > self.llvm.budget.allowance()
            {
                Some(self.hierarchy.outermost_irreducible(around))
            } else {
                self.cycle_with_diverged_entry(branch, join)
            };
            self.llvm.budget.spend(cycle.map_or(0, |_| depth.into()));
            cycles.extend(cycle);
            cycle.is_none()
        });
        cycles.sort_by_key(|&cycle| std::cmp::Reverse(self.hierarchy.tree.depth(cycle)));
        cycles
            .into_iter()
            .for_each(|cycle| self.mark_everything_in(self.widen_if_unaffordable(cycle)));
    }

    fn mark_everything_in(&mut self, cycle: u32) {
        let function = self.shared.index.function;
        if !self.list_entangled(cycle) {
            return;
        }
        self.blame(Marker::LlvmEntanglement(cycle));
        for block in self.blocks_of(cycle) {
            let insts = function.insts(Block(block));
            let insts = insts.filter(|&inst| function.kind(inst) != InstKind::Terminator);
            for output in insts.flat_map(|inst| function.outputs(inst)) {
                if self.can_mark(output) {
                    self.marks.mark(output);
                }
            }
        }
    }

    /// The "diverged entry" test of LLVM's "Convergence And Uniformity" document, or failing that
    /// the irreducible cycle that the diverged paths entered from outside.
    fn cycle_with_diverged_entry(&self, branch: u32, join: u32) -> Option<u32> {
        let (hierarchy, dominators) = (self.hierarchy, self.shared.dominators.as_ref()?);
        let (of_join, of_branch) = (hierarchy.cycle_of(join), hierarchy.cycle_of(branch));
        let is_unguarded = |cycle| {
            cycle != ROOT && !dominators.strictly_dominates(hierarchy.cycles[cycle].header, join)
        };
        let mut around_both = hierarchy.common(of_join, of_branch);
        if hierarchy.is_irreducible(around_both)
            && is_unguarded(around_both)
            && !dominators.strictly_dominates(branch, join)
        {
            while is_unguarded(hierarchy.tree.parent(around_both)) {
                around_both = hierarchy.tree.parent(around_both);
            }
            return Some(around_both);
        }
        let entered = hierarchy.outermost_without(of_join, of_branch);
        entered.filter(|&entered| hierarchy.is_irreducible(entered))
    }
}
