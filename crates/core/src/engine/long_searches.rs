//! Searches that run long: cutting them short where they can find nothing new, and assuming the
//! worst where the budget is gone.

use std::ops::Range;

use super::budget::SHORT_SEARCH;
use super::control::Control;
use super::flow::Flow;
use super::min_tree::MinTree;
use crate::Function;
use crate::graph::{Hierarchy, Tree};
use crate::support::{NONE, Table};

/// Where a search can still find something.
pub(super) struct Prospects {
    /// For each node, its nearest post-dominator in the flow graph, or else the last node. No
    /// label but its own gets past that.
    horizon: Table<u32>,
    /// The nodes at which a join may still mark something, keyed by their nearest dominators. Two
    /// labels can meet only where that lies at or before their origin.
    open_joins: MinTree,
    /// The exits of irreducible cycles, which two labels can enter from outside.
    side_exits: MinTree,
}

impl Prospects {
    fn new(flow: &Flow, hierarchy: &Hierarchy) -> Self {
        let count = flow.nodes.count();
        // Node `n` is `count - n` in the tree, under a root that follows every dead end.
        let mut tree = Tree::new();
        for node in (0..count).rev() {
            let leaving = flow.outgoing[node].iter();
            let successors = leaving.map(|&edge| count - flow.edges[edge].target);
            tree.add_leaf(successors.reduce(|a, b| tree.common(a, b)).unwrap_or(0));
        }
        let mut dominator = Table::filled(count, 0);
        for node in 0..count {
            let children = std::iter::successors(Some(node + 1), |&child| {
                flow.nodes.get(child as usize).map(|child| child.end)
            });
            let within = children.take_while(|&child| child < flow.nodes[node].end);
            within.for_each(|child| dominator[child] = node);
        }
        let is_merge = |node| flow.incoming(node).len() > 1;
        let leaves_irreducible = |place| hierarchy.is_irreducible(flow.exit(place).leaves);
        Self {
            horizon: (0..count)
                .map(|node| count - tree.parent(count - node).max(1))
                .collect(),
            open_joins: MinTree::new((0..count).map(|node| {
                if is_merge(node) {
                    dominator[node]
                } else {
                    NONE
                }
            })),
            side_exits: MinTree::new(
                (0..flow.exits.pool().count())
                    .map(|place| if leaves_irreducible(place) { 0 } else { NONE }),
            ),
        }
    }
}

impl<F: Function> Control<'_, F> {
    /// Runs the search that was started in `cycle`. If that is cut short, this deals with the rest,
    /// and returns the node from which on the search's own joins are to be ignored.
    pub fn finish_search(&mut self, cycle: u32) -> Option<u32> {
        let allowance = self.budget.allowance();
        let mut limit = SHORT_SEARCH.min(allowance);
        let mut cut = None;
        while !self.search.run(&self.flow, &self.frontiers, limit) {
            let origin = self.search.origin;
            let kept = self.prospects.take();
            let mut prospects = kept.unwrap_or_else(|| Prospects::new(&self.flow, self.hierarchy));
            let horizon = prospects.horizon[origin];
            let joins = self.search.first_undecided()..horizon + 1;
            // Also those that have been passed: what they mean depends on where the search ends.
            let passed = origin + 1..horizon;
            if limit == allowance {
                self.assume_the_worst(&mut prospects, joins.clone(), passed, cycle);
                cut = Some(joins.start);
            } else if !self.can_find_more(&mut prospects, joins.clone(), passed, cycle) {
                cut = Some(joins.start);
            }
            self.prospects = Some(prospects);
            if cut.is_some() {
                break;
            }
            limit = (2 * self.search.steps()).min(allowance);
        }
        self.budget.spend(self.search.steps());
        cut
    }

    fn can_find_more(
        &mut self,
        prospects: &mut Prospects,
        joins: Range<u32>,
        passed: Range<u32>,
        cycle: u32,
    ) -> bool {
        while let Some(node) = prospects
            .open_joins
            .first(joins.clone(), self.search.origin)
        {
            if !self.is_settled(node) {
                return true;
            }
            prospects.open_joins.remove(node);
        }
        let exits = self.flow.exits_from(passed.clone());
        while let Some(place) = prospects.side_exits.first(exits.clone(), 0) {
            if !self.exits.is_divergent[self.flow.exit(place).link] {
                return true;
            }
            prospects.side_exits.remove(place);
        }
        self.exits.has_unmarked(&self.flow, passed, cycle)
    }

    /// Takes every node that could be a join for one, and every exit on the way for divergent. Each
    /// is dealt with once, however many searches give up on it.
    fn assume_the_worst(
        &mut self,
        prospects: &mut Prospects,
        joins: Range<u32>,
        passed: Range<u32>,
        cycle: u32,
    ) {
        while let Some(node) = prospects.open_joins.take(joins.clone(), self.search.origin) {
            self.give_up_on_join(node);
        }
        let exits = self.flow.exits_from(passed.clone());
        while let Some(place) = prospects.side_exits.take(exits.clone(), 0) {
            self.exits.mark(&self.flow, place);
        }
        self.exits.mark_leaving(&self.flow, passed, cycle);
    }
}
