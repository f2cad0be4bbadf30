//! The search for the joins of threads that part at one node.
//!
//! Each edge out of the node starts a label, and labels flow along the flow graph in topological
//! order. A node that two labels reach is a join, and starts a label of its own. So a node's label
//! names its topmost dominator below the origin, and two edges bear different labels exactly when
//! disjoint paths lead to them.
//!
//! The search ends once all waiting nodes bear one label. The graph is acyclic, so no other label
//! can turn up later. Inside a cycle, that happens at its next node at the latest.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::flow::Flow;
use super::frontiers::{Bundle, Frontiers};
use crate::support::{NONE, Table};

#[derive(Clone, Copy)]
pub(super) struct Arrival {
    pub bundle: Bundle,
    pub label: u32,
    previous: u32,
}

/// Nodes that threads with one label passed while another label was still about.
#[derive(Clone)]
pub(super) struct Stretch {
    pub nodes: Range<u32>,
    pub label: u32,
}

#[derive(Clone, Copy)]
struct Visit {
    /// The search that this belongs to. Any other's is as good as blank.
    search: u32,
    label: u32,
    last_arrival: u32,
    is_join: bool,
    /// How many waiting nodes bear the label that this node starts.
    bearers: u32,
}

pub(super) struct JoinSearch {
    search: u32,
    visits: Table<Visit>,
    arrivals: Table<Arrival>,
    waiting: BinaryHeap<Reverse<u32>>,
    live_labels: u32,
    pub origin: u32,
    pub joins: Table<u32>,
    /// In ascending order.
    pub stretches: Table<Stretch>,
}

impl JoinSearch {
    pub fn new(flow: &Flow) -> Self {
        let blank = Visit {
            search: 0,
            label: NONE,
            last_arrival: NONE,
            is_join: false,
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
            stretches: Table::default(),
        }
    }

    /// Begins a search. Each edge from `origin` that `is_apart` gets a label of its own, and the
    /// others share one.
    pub fn start(&mut self, flow: &Flow, origin: u32, is_apart: impl Fn(u32) -> bool) {
        self.search += 1;
        self.origin = origin;
        self.arrivals.clear();
        self.waiting.clear();
        self.joins.clear();
        self.stretches.clear();
        self.live_labels = 0;
        self.visits[origin].bearers = 0;
        for &edge in &flow.outgoing[origin] {
            let bundle = Bundle::of_edge(flow, edge);
            let target = bundle.target;
            self.arrive(bundle, if is_apart(edge) { target } else { origin });
        }
    }

    /// Goes on until the search ends, or has taken more than `limit` steps. True if it has ended.
    pub fn run(&mut self, flow: &Flow, frontiers: &Frontiers, limit: u64) -> bool {
        while self.live_labels > 1
            && self.steps() <= limit
            && let Some(Reverse(node)) = self.waiting.pop()
        {
            let label = self.visits[node].label;
            let end = frontiers.advance(flow, node, |bundle| self.arrive(bundle, label));
            self.stretches.push(Stretch {
                nodes: node..end,
                label,
            });
            self.release(label);
        }
        self.live_labels <= 1
    }

    pub fn steps(&self) -> u64 {
        self.arrivals.len() as u64
    }

    fn arrive(&mut self, bundle: Bundle, label: u32) {
        let node = bundle.target;
        if !self.reached(node) {
            self.visits[node] = Visit {
                search: self.search,
                label,
                last_arrival: NONE,
                is_join: false,
                bearers: 0,
            };
            self.waiting.push(Reverse(node));
            self.bear(label);
        }
        let visit = self.visits[node];
        self.visits[node].last_arrival = self.arrivals.add(Arrival {
            bundle,
            label,
            previous: visit.last_arrival,
        });
        if visit.label != label && !visit.is_join {
            self.joins.push(node);
            self.visits[node].is_join = true;
            self.visits[node].label = node;
            self.bear(node);
            self.release(visit.label);
        }
    }

    fn bear(&mut self, label: u32) {
        self.live_labels += u32::from(self.visits[label].bearers == 0);
        self.visits[label].bearers += 1;
    }

    fn release(&mut self, label: u32) {
        self.visits[label].bearers -= 1;
        self.live_labels -= u32::from(self.visits[label].bearers == 0);
    }

    /// Whether the search came to `node`, rather than jumping over it or stopping short.
    #[inline]
    pub fn reached(&self, node: u32) -> bool {
        self.visits[node].search == self.search
    }

    /// The nodes that the search came to, some of them more than once.
    pub fn reached_nodes(&self) -> impl Iterator<Item = u32> {
        self.arrivals.iter().map(|arrival| arrival.bundle.target)
    }

    /// The labelled edges into a node that the search reached.
    pub fn arrivals(&self, node: u32) -> impl Iterator<Item = Arrival> {
        let at = |index: u32| self.arrivals.get(index as usize).copied();
        std::iter::successors(at(self.visits[node].last_arrival), move |arrival| {
            at(arrival.previous)
        })
    }

    /// The label with which the search passed `node`, unless it ended first.
    pub fn label_at(&self, node: u32) -> Option<u32> {
        let stretches = &self.stretches;
        let place = stretches.partition_point(|stretch| stretch.nodes.end <= node);
        let stretch = stretches.get(place)?;
        stretch.nodes.contains(&node).then_some(stretch.label)
    }

    /// For an unfinished search, a node before which all joins are found and have all their edges.
    pub fn first_undecided(&self) -> u32 {
        let front = self.waiting.peek();
        let front = front.map(|&Reverse(node)| self.visits[node].label);
        let waiting = self.waiting.iter().map(|&Reverse(node)| node);
        let others = waiting.filter(|&node| Some(self.visits[node].label) != front);
        others.min().unwrap_or(NONE)
    }
}
