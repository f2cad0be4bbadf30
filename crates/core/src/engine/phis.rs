//! Whether the threads that meet at a join can bring different values to a phi.

use std::ops::Range;

use super::flow::Flow;
use super::index::Index;
use super::joins::JoinSearch;
use crate::graph::{Copies, Hierarchy};
use crate::support::{NONE, Table};
use crate::{Function, Inst, Value};

/// What the comparison reads.
pub(super) struct Scene<'a, F> {
    pub index: &'a Index<'a, F>,
    pub hierarchy: &'a Hierarchy,
    pub flow: &'a Flow,
    pub copies: &'a Copies,
    pub search: &'a JoinSearch,
}

/// A phi's value on one edge.
#[derive(Clone, Copy)]
struct Entry {
    value: u32,
    /// The first edge after this that brings another value.
    run_end: u32,
}

pub(super) struct PhiComparison {
    /// For each phi, where its entries start in the pool: for the edges into its block's meeting
    /// node, and for those into its body.
    starts: Table<[u32; 2]>,
    pool: Table<Entry>,
    value_from_block: Table<u32>,
    /// For each phi, the last comparison that looked through it.
    seen: Table<u32>,
    comparison: u32,
    pending: Vec<Value>,
    /// How many more entries may be looked at. With none left, every phi can differ.
    pub steps_left: u64,
}

impl PhiComparison {
    pub fn new(index: &Index<'_, impl Function>) -> Self {
        let num_insts = index.function.num_insts() as u32;
        Self {
            starts: Table::filled(num_insts, [NONE; 2]),
            pool: Table::default(),
            value_from_block: Table::filled(index.cfg.num_blocks(), NONE),
            seen: Table::filled(num_insts, 0),
            comparison: 0,
            pending: Vec::new(),
            steps_left: 0,
        }
    }

    /// Whether two threads that parted at the search's origin can bring different values to `phi`
    /// at the join `node`. If `each_alone`, threads with one label need not be together either.
    ///
    /// An undefined entry can be taken to be what the other thread brings. If the remaining edges
    /// bear one label, their threads were together at its node, so a later branch chose for them.
    /// Otherwise it takes two different values for the phi to differ.
    pub fn can_differ<F: Function>(
        &mut self,
        scene: &Scene<'_, F>,
        phi: Inst,
        node: u32,
        each_alone: bool,
    ) -> bool {
        self.pending.clear();
        let (mut first_label, mut has_two_labels) = (None, each_alone);
        for arrival in scene.search.arrivals(node) {
            if self.steps_left == 0 {
                return true;
            }
            let before = self.pending.len();
            self.push_values(scene, phi, node, arrival.bundle.edges());
            let mut added = self.pending[before..].iter();
            if added.any(|&value| !scene.index.is_undefined(value)) {
                has_two_labels |= *first_label.get_or_insert(arrival.label) != arrival.label;
            }
        }
        self.pending.retain(|&it| !scene.index.is_undefined(it));
        let has_two_values = self.pending.windows(2).any(|pair| pair[0] != pair[1]);
        (has_two_labels && has_two_values && self.sources_differ(scene, node))
            || self.steps_left == 0
    }

    /// Traces the pending values back through the phis between the origin and `join`.
    fn sources_differ<F: Function>(&mut self, scene: &Scene<'_, F>, join: u32) -> bool {
        self.comparison += 1;
        let mut source = None;
        while let Some(value) = self.pending.pop() {
            if !self.look_through(scene, value, join) && *source.get_or_insert(value) != value {
                return true;
            }
        }
        false
    }

    /// If the threads ran the phi that defines `value` on their way from the origin to `join`,
    /// queues the values that it can have chosen for them.
    fn look_through<F: Function>(&mut self, scene: &Scene<'_, F>, value: Value, join: u32) -> bool {
        let (index, hierarchy) = (scene.index, scene.hierarchy);
        let (flow, search) = (scene.flow, scene.search);
        let Some(phi) = index.defining_phi(value) else {
            return false;
        };
        let block = index.block_of(phi);
        let (node, cycle) = (flow.body(block), hierarchy.cycle_of(block));
        let left = hierarchy.outermost_without(cycle, flow.nodes[join].cycle);
        // A thread that entered a cycle from the side may have gone round it, and run the phi again
        // by any edge.
        let may_have_run_again = left.is_some_and(|left| hierarchy.is_irreducible(left));
        let is_head = hierarchy.blocks[block].is_head;
        if node <= search.origin
            || node >= join
            || may_have_run_again
            || (is_head && left.is_none())
        {
            return false;
        }
        if std::mem::replace(&mut self.seen[phi.0], self.comparison) == self.comparison {
            return true;
        }
        let is_on_labelled_path = left.is_none_or(|left| left == cycle && is_head);
        if is_on_labelled_path && search.reached(node) {
            for arrival in search.arrivals(node).take(self.steps_left as usize) {
                self.push_values(scene, phi, node, arrival.bundle.edges());
            }
        } else {
            self.push_values(scene, phi, node, flow.incoming(node));
        }
        if is_head {
            let meeting = flow.meeting(block);
            self.push_values(scene, phi, meeting, flow.incoming(meeting));
        }
        true
    }

    /// Queues the values of `phi` on some of the edges into `node`, one for each run of equals.
    fn push_values<F: Function>(
        &mut self,
        scene: &Scene<'_, F>,
        phi: Inst,
        node: u32,
        edges: Range<u32>,
    ) {
        let start = self.entries(scene, phi, node);
        let first_edge = scene.flow.nodes[node].first_edge;
        let mut edge = edges.start;
        while edge < edges.end && self.steps_left > 0 {
            self.steps_left -= 1;
            let entry = self.pool[start + (edge - first_edge)];
            if entry.value != NONE {
                self.pending.push(Value(entry.value));
            }
            edge = entry.run_end;
        }
    }

    /// Where the entries of `phi` for the edges into `node` start. They are made on first use.
    fn entries<F: Function>(&mut self, scene: &Scene<'_, F>, phi: Inst, node: u32) -> u32 {
        let flow = scene.flow;
        let side = usize::from(flow.is_body(node));
        if self.starts[phi.0][side] != NONE {
            return self.starts[phi.0][side];
        }
        for (block, value) in scene.index.live_entries(phi) {
            self.value_from_block[block] = scene.copies.original(value).0;
        }
        let start = self.pool.count();
        let incoming = flow.incoming(node);
        let mut value = NONE;
        for edge in flow.edges.slice(incoming.clone()) {
            // A virtual edge follows an edge that it stands for, and adds nothing to that run.
            if edge.block != NONE {
                value = self.value_from_block[edge.block];
            }
            self.pool.push(Entry {
                value,
                run_end: incoming.end,
            });
        }
        let slots = start + 1..self.pool.count();
        for (slot, edge) in slots.zip(incoming.start + 1..incoming.end).rev() {
            let after = self.pool[slot];
            let is_same = self.pool[slot - 1].value == after.value;
            self.pool[slot - 1].run_end = if is_same { after.run_end } else { edge };
        }
        self.starts[phi.0][side] = start;
        start
    }
}
