//! What LLVM 22 calls divergent although it need not be.
//!
//! [`Precision::Llvm`](crate::Precision::Llvm) switches the refinements off by adding these marks
//! to the exact ones. Each rule here only ever adds divergence, so none bears on soundness.

use super::control::Control;
use super::copies::only_item;
use super::round_trips::{Findings, RoundTrips};
use crate::graph::{DominatorTree, ROOT};
use crate::table::{NONE, Table};
use crate::{Block, Function, InstKind};

#[derive(Default)]
pub(super) struct LlvmState {
    round_trips: Option<RoundTrips>,
    /// For each block, whether it has been treated as a join.
    is_join: Table<bool>,
}

impl<F: Function> Control<'_, F> {
    /// Follows the exact search from `block`, whose results are still at hand.
    pub fn add_llvm_verdicts(&mut self, block: u32) {
        let cycle = self.hierarchy.cycle_of(block);
        let cfg = self.shared.index.cfg;
        let findings = match &self.shared.dominators {
            Some(dominators) if self.search.met_irreducible_cycle => {
                let round_trips = self
                    .llvm
                    .round_trips
                    .get_or_insert_with(|| RoundTrips::new(cfg));
                let mut findings = round_trips.run(cfg, self.hierarchy, &self.flow, block);
                self.give_up_on_cycles(dominators, block, &mut findings.joins);
                findings
            }
            _ => self.reducible_findings(block),
        };
        findings
            .joins
            .iter()
            .for_each(|&join| self.mark_all_phis(join));
        let direct_exits = cfg.successors[block]
            .iter()
            .filter(|&&successor| !self.hierarchy.contains(cycle, successor));
        for &exit in direct_exits.chain(&findings.exits) {
            // LLVM picks the cycle that was left by its depth alone.
            let tree = &self.hierarchy.tree;
            let exit_depth = tree.depth(self.hierarchy.cycle_of(exit));
            self.mark_all_uses(tree.highest(cycle, |above| tree.depth(above) > exit_depth));
        }
    }

    fn reducible_findings(&mut self, block: u32) -> Findings {
        // LLVM follows no label round the cycle that the branch itself heads.
        let own_cycle = self.hierarchy.blocks[block]
            .is_head
            .then(|| self.hierarchy.cycle_of(block));
        if let Some(cycle) = own_cycle {
            self.search.run(
                &self.flow,
                &self.frontiers,
                self.hierarchy,
                self.flow.body(block),
                Some(self.flow.next[cycle]),
            );
        }
        let mut findings = Findings::default();
        for &join in self.search.joins.iter() {
            let block = self.flow.nodes[join.node].block;
            if join.by_real_edge {
                findings.joins.push(block);
            }
            if self
                .cycle_left_apart(join)
                .is_some_and(|left| Some(left) != own_cycle)
            {
                findings.exits.push(block);
            }
        }
        findings
    }

    /// At a join, LLVM spares only the phis of a single value, apart from undefs and themselves.
    fn mark_all_phis(&mut self, block: u32) {
        let index = &self.shared.index;
        self.llvm
            .is_join
            .resize(index.cfg.num_blocks() as usize, false);
        if block == NONE || std::mem::replace(&mut self.llvm.is_join[block], true) {
            return;
        }
        for (phi, output) in index.phis(block) {
            let values = || {
                index
                    .function
                    .operands(phi)
                    .filter(|&value| value != output && !index.is_undefined(value))
            };
            if self.can_mark(output) && values().next().is_some() && only_item(values()).is_none() {
                self.marks.mark(output);
            }
        }
    }

    /// Once a cycle has a divergent exit, LLVM marks every use of its values outside it.
    fn mark_all_uses(&mut self, cycle: u32) {
        self.list_divergent_exit(cycle);
        let state = &mut self.cycles[cycle];
        if !state.is_entangled && !std::mem::replace(&mut state.has_all_uses_marked, true) {
            for escape in self.escapes_from(cycle) {
                self.mark_use(escape.user, escape.value, cycle);
            }
        }
    }

    /// Marks everything in the irreducible cycles that `joins` lie in, and drops those joins.
    fn give_up_on_cycles(&mut self, dominators: &DominatorTree, branch: u32, joins: &mut Vec<u32>) {
        let mut cycles = Vec::new();
        joins.retain(|&join| {
            let cycle = self.cycle_with_diverged_entry(dominators, branch, join);
            cycles.extend(cycle);
            cycle.is_none()
        });
        cycles.sort_by_key(|&cycle| std::cmp::Reverse(self.hierarchy.tree.depth(cycle)));
        let function = self.shared.index.function;
        for cycle in cycles {
            for block in self.list_entangled(cycle).unwrap_or_default() {
                let insts = function
                    .insts(Block(block))
                    .filter(|&inst| function.kind(inst) != InstKind::Terminator);
                for output in insts.flat_map(|inst| function.outputs(inst)) {
                    if self.can_mark(output) {
                        self.marks.mark(output);
                    }
                }
            }
        }
    }

    /// The "diverged entry" test of LLVM's "Convergence And Uniformity" document, or failing that
    /// the irreducible cycle that the diverged paths entered from outside.
    fn cycle_with_diverged_entry(
        &self,
        dominators: &DominatorTree,
        branch: u32,
        join: u32,
    ) -> Option<u32> {
        let hierarchy = self.hierarchy;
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
        hierarchy
            .outermost_without(of_join, of_branch)
            .filter(|&entered| hierarchy.is_irreducible(entered))
    }
}
