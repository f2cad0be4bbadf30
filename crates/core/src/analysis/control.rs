//! The consequences of divergent branches under one cycle hierarchy.

use super::copies::{Copies, only_item};
use super::flow::Flow;
use super::frontiers::Frontiers;
use super::index::Index;
use super::joins::{Join, JoinSearch};
use super::llvm_rules::LlvmState;
use super::operands::{Marks, Operands};
use super::phis::{PhiComparison, Scene};
use super::temporal::{Escape, Escapes, retain_reachable};
use super::variance::Variance;
use super::{Settings, Step};
use crate::graph::{DominatorTree, Hierarchy, ROOT};
use crate::table::{NONE, Table};
use crate::{Block, Function, Inst, InstKind, Precision, Rule, Value};

/// What all hierarchies of a function share.
pub(super) struct Shared<'a, F> {
    pub index: Index<'a, F>,
    pub operands: &'a Operands<'a, F>,
    pub copies: Copies,
    /// Present if the function is irreducible.
    pub dominators: Option<DominatorTree>,
    pub settings: Settings,
}

/// The cycles that divergence has affected, each by its header, in the order of discovery.
#[derive(Clone, Debug, Default)]
pub(crate) struct AffectedCycles {
    pub divergent_exit: Vec<u32>,
    /// Irreducible ones in which the threads' pairing depends on the choice of headers.
    pub entangled: Vec<u32>,
}

#[derive(Clone, Default)]
pub(super) struct CycleState {
    /// The nodes outside that some threads go to while others go round again.
    divergent_exits: Vec<u32>,
    has_new_exits: bool,
    is_listed: bool,
    /// Whether it, or a cycle around it, is entangled.
    pub is_entangled: bool,
    pub has_all_uses_marked: bool,
}

pub(super) struct Control<'a, F> {
    pub shared: &'a Shared<'a, F>,
    pub hierarchy: &'a Hierarchy,
    pub marks: &'a mut Marks,
    pub flow: Flow,
    pub frontiers: Frontiers,
    pub search: JoinSearch,
    pub cycles: Table<CycleState>,
    pub affected: AffectedCycles,
    pub llvm: LlvmState,
    comparison: PhiComparison,
    variance: Option<Variance>,
    escapes: Option<Escapes>,
    /// For each node, whether no join can mark any more of its phis.
    is_settled: Table<bool>,
    is_divergent_exit: Table<u32>,
    holds_one_value: Table<Option<bool>>,
    cycles_with_new_exits: Vec<u32>,
}

/// Adds to `marks` all that follows from their new branches under `hierarchy`.
pub(super) fn propagate<F: Function>(
    shared: &Shared<'_, F>,
    hierarchy: &Hierarchy,
    marks: &mut Marks,
) -> AffectedCycles {
    let flow = Flow::new(shared.index.cfg, hierarchy);
    let mut control = Control {
        shared,
        hierarchy,
        marks,
        frontiers: Frontiers::new(&flow),
        search: JoinSearch::new(&flow),
        cycles: Table::filled(hierarchy.count(), CycleState::default()),
        affected: AffectedCycles::default(),
        llvm: LlvmState::default(),
        comparison: PhiComparison::new(&shared.index),
        variance: None,
        escapes: None,
        is_settled: Table::filled(flow.nodes.count(), false),
        is_divergent_exit: Table::filled(flow.nodes.count(), NONE),
        holds_one_value: Table(vec![None; shared.index.function.num_insts()]),
        cycles_with_new_exits: Vec::new(),
        flow,
    };
    loop {
        shared.operands.spread(control.marks);
        if let Some(block) = control.marks.new_branches.pop() {
            control.follow_branch(block);
        } else if let Some(cycle) = control.cycles_with_new_exits.pop() {
            control.mark_temporal_uses(cycle);
        } else {
            return control.affected;
        }
    }
}

impl<F: Function> Control<'_, F> {
    fn follow_branch(&mut self, block: u32) {
        if !super::can_split(self.shared.index.cfg, block) {
            return;
        }
        let is_llvm = self.shared.settings.precision == Precision::Llvm;
        if !is_llvm && self.cycles[self.hierarchy.cycle_of(block)].is_entangled {
            return;
        }
        let entangled = self.follow_edges_from(self.flow.body(block));
        if is_llvm {
            self.add_llvm_verdicts(block);
        }
        self.entangle(entangled);
    }

    /// Marks what follows when threads part at `origin`. Returns the cycles that this entangles.
    fn follow_edges_from(&mut self, origin: u32) -> Vec<u32> {
        self.search
            .run(&self.flow, &self.frontiers, self.hierarchy, origin, None);
        let mut entangled = Vec::new();
        for index in 0..self.search.joins.count() {
            let join = self.search.joins[index];
            let node = self.flow.nodes[join.node];
            if let Some(cycle) = self.cycle_left_apart(join) {
                self.add_divergent_exit(cycle, join.node);
            }
            let step = match join.by_real_edge {
                true if self.flow.body.get(node.block as usize) == Some(&join.node) => Step::Joins,
                true => Step::HeaderJoins,
                false => Step::ExitJoins,
            };
            if node.block == NONE {
                entangled.push(node.cycle);
            } else if self.shared.settings.takes(step) {
                self.mark_phis(join.node, false);
            }
        }
        entangled
    }

    /// If `join` is a divergent exit, the outermost cycle that it leaves.
    ///
    /// A cycle's nodes come before its exits. So if the first conflict comes from a cycle around
    /// the origin, one label leaves that cycle here while another goes round it.
    pub fn cycle_left_apart(&self, join: Join) -> Option<u32> {
        let cycle_of = |node: u32| self.flow.nodes[node].cycle;
        let source = self.flow.edges[join.first_conflict].source;
        let left = self
            .hierarchy
            .outermost_without(cycle_of(source), cycle_of(join.node))?;
        self.hierarchy
            .encloses(left, cycle_of(self.search.origin))
            .then_some(left)
    }

    fn mark_phis(&mut self, node: u32, each_alone: bool) {
        if self.is_settled[node] {
            return;
        }
        let Shared { index, copies, .. } = self.shared;
        let mut is_settled = true;
        for (phi, output) in index.phis(self.flow.nodes[node].block) {
            if !self.can_mark(output) || self.holds_one_value(phi, output) {
                continue;
            }
            let scene = Scene {
                index,
                hierarchy: self.hierarchy,
                flow: &self.flow,
                copies,
                search: &self.search,
            };
            if self.comparison.can_differ(&scene, phi, node, each_alone) {
                self.marks.mark(output);
            } else {
                is_settled = false;
            }
        }
        self.is_settled[node] = is_settled;
    }

    pub fn can_mark(&self, value: Value) -> bool {
        !self.marks.values[value.0] && self.shared.index.function.rule(value) != Rule::AlwaysUniform
    }

    /// Whether `phi` can be taken to be one other value, whichever edge a thread comes by.
    ///
    /// An undefined entry can be taken to be that value. An entry that is the phi itself keeps the
    /// instance of an earlier iteration, which is the same only if the value never changes there.
    fn holds_one_value(&mut self, phi: Inst, output: Value) -> bool {
        if let Some(known) = self.holds_one_value[phi.0] {
            return known;
        }
        let Shared { index, copies, .. } = self.shared;
        let values = || {
            index
                .live_entries(phi)
                .map(|(_, value)| copies.original(value))
        };
        let mut others = values()
            .filter(|&value| value != output && !index.is_undefined(value))
            .peekable();
        let answer = others.peek().is_none()
            || only_item(others).is_some_and(|only| {
                let cycle = self.hierarchy.cycle_of(index.block_of(phi));
                values().all(|value| value != output) || !self.changes_in(cycle, only)
            });
        self.holds_one_value[phi.0] = Some(answer);
        answer
    }

    fn changes_in(&mut self, cycle: u32, value: Value) -> bool {
        let Shared { index, copies, .. } = self.shared;
        let variance = self
            .variance
            .get_or_insert_with(|| Variance::new(index, self.hierarchy, copies));
        cycle != ROOT && variance.changes_in(self.hierarchy, cycle, value)
    }

    fn add_divergent_exit(&mut self, cycle: u32, exit: u32) {
        self.list_divergent_exit(cycle);
        if std::mem::replace(&mut self.is_divergent_exit[exit], cycle) == cycle {
            return;
        }
        let state = &mut self.cycles[cycle];
        state.divergent_exits.push(exit);
        if !std::mem::replace(&mut state.has_new_exits, true) {
            self.cycles_with_new_exits.push(cycle);
        }
    }

    pub fn list_divergent_exit(&mut self, cycle: u32) {
        if !std::mem::replace(&mut self.cycles[cycle].is_listed, true) {
            self.affected
                .divergent_exit
                .push(self.hierarchy.cycles[cycle].header);
        }
    }

    /// Two threads see different instances of a value only if it changes in a cycle that one of
    /// them left before the other. That one took a divergent exit, and went from there to the use.
    fn mark_temporal_uses(&mut self, cycle: u32) {
        self.cycles[cycle].has_new_exits = false;
        let exits = std::mem::take(&mut self.cycles[cycle].divergent_exits);
        if self.cycles[cycle].has_all_uses_marked || !self.shared.settings.takes(Step::TemporalUses)
        {
            return;
        }
        let mut escapes = self.escapes_from(cycle);
        escapes.retain(|escape| self.changes_in(cycle, escape.value));
        retain_reachable(&mut escapes, &exits, &self.flow, &self.frontiers);
        escapes
            .iter()
            .for_each(|escape| self.mark_use(escape.user, escape.value, cycle));
    }

    pub fn escapes_from(&mut self, cycle: u32) -> Vec<Escape> {
        let escapes = self
            .escapes
            .get_or_insert_with(|| Escapes::new(&self.shared.index, self.hierarchy, &self.flow));
        escapes.from(self.hierarchy, cycle).collect()
    }

    pub fn mark_use(&mut self, user: Inst, value: Value, cycle: u32) {
        let header = self.hierarchy.cycles[cycle].header;
        self.marks
            .temporal_uses
            .entry((user, value))
            .or_insert(header);
        self.shared
            .operands
            .taint(self.marks, user, self.shared.index.block_of(user));
    }

    /// Gives up on the pairing of threads in cycles where they have gone to different heads.
    ///
    /// Under some hierarchy they may then be in any iterations, come to any block by different
    /// edges, and leave by any exits. Only what is the same throughout the cycle stays uniform.
    fn entangle(&mut self, mut cycles: Vec<u32>) {
        while let Some(cycle) = cycles.pop() {
            let Some(blocks) = self.list_entangled(cycle) else {
                continue;
            };
            blocks
                .into_iter()
                .for_each(|block| self.entangle_block(block, cycle));
            let next = self.flow.next[cycle];
            cycles.extend(self.follow_edges_from(next));
            for slot in self.flow.outgoing.range(next) {
                let exit = self.flow.edges[self.flow.outgoing.pool()[slot]].target;
                self.add_divergent_exit(cycle, exit);
                self.mark_phis(exit, true);
            }
        }
    }

    /// Records that `cycle` is entangled. Returns its blocks, unless that was known.
    pub fn list_entangled(&mut self, cycle: u32) -> Option<Vec<u32>> {
        if self.cycles[cycle].is_entangled {
            return None;
        }
        self.affected
            .entangled
            .push(self.hierarchy.cycles[cycle].header);
        (cycle..self.hierarchy.cycles[cycle].end)
            .for_each(|inner| self.cycles[inner].is_entangled = true);
        let nodes = (0..self.flow.next[cycle])
            .rev()
            .map(|node| (node, self.flow.nodes[node]));
        let inside = nodes.take_while(|(_, node)| self.hierarchy.encloses(cycle, node.cycle));
        let bodies = inside
            .filter(|&(number, node)| node.block != NONE && self.flow.body(node.block) == number);
        Some(bodies.map(|(_, node)| node.block).collect())
    }

    fn entangle_block(&mut self, block: u32, cycle: u32) {
        let index = &self.shared.index;
        for (phi, output) in index.phis(block) {
            if self.can_mark(output) && !self.holds_one_value(phi, output) {
                self.marks.mark(output);
            }
        }
        for user in index.function.insts(Block(block)) {
            let is_phi = index.function.kind(user) == InstKind::Phi;
            for value in index.function.operands(user) {
                let is_from_afar = index
                    .definition(value)
                    .is_some_and(|inst| is_phi || index.block_of(inst) != block);
                if is_from_afar && !self.marks.values[value.0] && self.changes_in(cycle, value) {
                    self.mark_use(user, value, cycle);
                }
            }
        }
    }
}
