//! The search for the joins of one branch.
//!
//! Each edge out of the branch starts a label, and labels flow along the flow graph in topological
//! order. A node that two labels reach is a join, and starts a label of its own. So a node's label
//! names its topmost dominator in the graph rooted at the branch, and two edges bear different
//! labels exactly when disjoint paths lead to them.
//!
//! The search stops once all waiting nodes bear one label. The graph is acyclic, so no other label
//! can turn up later. A post-dominator of the control-flow graph gives no such promise.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::flow::Flow;
use super::frontiers::{Bundle, Frontiers};
use crate::graph::Hierarchy;
use crate::table::{NONE, Table};

#[derive(Clone, Copy)]
pub(super) struct Join {
    pub node: u32,
    /// The first edge that brought a second label.
    pub first_conflict: u32,
    /// Whether a real edge met another label. If not, the node is a join only because threads
    /// leave a cycle in different iterations.
    pub by_real_edge: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Arrival {
    pub edges: Bundle,
    pub label: u32,
    previous: u32,
}

#[derive(Clone, Copy)]
struct Visit {
    /// The search that this belongs to. Any other's is as good as blank.
    search: u32,
    label: u32,
    last_arrival: u32,
    join: u32,
    /// How many waiting nodes bear the label that this node starts.
    bearers: u32,
}

pub(super) struct JoinSearch {
    search: u32,
    visits: Table<Visit>,
    arrivals: Table<Arrival>,
    waiting: BinaryHeap<Reverse<u32>>,
    live_labels: u32,
    /// Where the last search started.
    pub origin: u32,
    pub joins: Table<Join>,
    /// Whether a label reached a node of an irreducible cycle.
    pub met_irreducible_cycle: bool,
}

impl JoinSearch {
    pub fn new(flow: &Flow) -> Self {
        let blank = Visit {
            search: 0,
            label: NONE,
            last_arrival: NONE,
            join: NONE,
            bearers: 0,
        };
        Self {
            search: 0,
            visits: Table::filled(flow.nodes.count(), blank),
            arrivals: Table::default(),
            waiting: BinaryHeap::new(),
            live_labels: 0,
            origin: NONE,
            joins: Table::default(),
            met_irreducible_cycle: false,
        }
    }

    /// Finds the joins of the edges out of `origin`. Labels end at the node `dead_end`, if given.
    pub fn run(
        &mut self,
        flow: &Flow,
        frontiers: &Frontiers,
        hierarchy: &Hierarchy,
        origin: u32,
        dead_end: Option<u32>,
    ) {
        self.search += 1;
        self.origin = origin;
        self.arrivals.clear();
        self.waiting.clear();
        self.joins.clear();
        self.live_labels = 0;
        for &edge in &flow.outgoing[origin] {
            let edges = Bundle::of_edge(flow, edge);
            self.arrive(edges, edges.target);
        }
        while self.live_labels > 1
            && let Some(Reverse(node)) = self.waiting.pop()
        {
            let label = self.visits[node].label;
            let hides_dead_end =
                dead_end.is_some_and(|end| (node..flow.nodes[node].end).contains(&end));
            match frontiers.of(flow, node) {
                Some(frontier) if !hides_dead_end => {
                    frontier.iter().for_each(|&edges| self.arrive(edges, label))
                }
                _ if dead_end == Some(node) => {}
                _ => flow.outgoing[node]
                    .iter()
                    .for_each(|&edge| self.arrive(Bundle::of_edge(flow, edge), label)),
            }
            self.release(label);
        }
        let is_irreducible =
            |node: u32| hierarchy.cycles[flow.nodes[node].cycle].within_irreducible;
        self.met_irreducible_cycle = is_irreducible(origin)
            || self
                .arrivals
                .iter()
                .any(|arrival| is_irreducible(arrival.edges.target));
    }

    fn arrive(&mut self, edges: Bundle, label: u32) {
        let node = edges.target;
        if !self.reached(node) {
            self.visits[node] = Visit {
                search: self.search,
                label,
                last_arrival: NONE,
                join: NONE,
                bearers: 0,
            };
            self.waiting.push(Reverse(node));
            self.bear(label);
        }
        let visit = self.visits[node];
        self.visits[node].last_arrival = self.arrivals.add(Arrival {
            edges,
            label,
            previous: visit.last_arrival,
        });
        if visit.label == label {
            return;
        }
        if visit.join == NONE {
            self.visits[node].join = self.joins.add(Join {
                node,
                first_conflict: edges.first,
                by_real_edge: false,
            });
            self.visits[node].label = node;
            self.bear(node);
            self.release(visit.label);
        }
        self.joins[self.visits[node].join].by_real_edge |= edges.has_real_edge;
    }

    fn bear(&mut self, label: u32) {
        self.live_labels += u32::from(self.visits[label].bearers == 0);
        self.visits[label].bearers += 1;
    }

    fn release(&mut self, label: u32) {
        self.visits[label].bearers -= 1;
        self.live_labels -= u32::from(self.visits[label].bearers == 0);
    }

    /// Whether the last search came to `node`, rather than jumping over it or stopping short.
    #[inline]
    pub fn reached(&self, node: u32) -> bool {
        self.visits[node].search == self.search
    }

    /// The labelled edges into a node that the last search reached.
    pub fn arrivals(&self, node: u32) -> impl Iterator<Item = Arrival> {
        let at = |index: u32| self.arrivals.get(index as usize).copied();
        std::iter::successors(at(self.visits[node].last_arrival), move |arrival| {
            at(arrival.previous)
        })
    }
}
