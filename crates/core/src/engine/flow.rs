//! The flow graph: the control-flow graph of one iteration of every cycle, which is acyclic.
//!
//! Each block is a node. Each cycle also has a *next* node, where the threads that go round again
//! meet. Edges that start an iteration lead there instead of to the header. A cycle with several
//! heads has a meeting node for each, and those lead to its next node.
//!
//! An edge that leaves cycles is set aside as an *exit*. In its place, a *virtual* edge leads to
//! its target from the next node of the outermost of those cycles.
//!
//! Two threads that part at a branch and take no exit are converged again at the first node that
//! they share.

use std::ops::Range;

use super::layout::Layout;
use crate::graph::{Cfg, Hierarchy, ROOT};
use crate::support::{Lists, NONE, Table};

/// Nodes are numbered in topological order. The nodes of a cycle form an interval that ends with
/// its next node, and so do the nodes that one node dominates, starting with itself.
pub(super) struct Flow {
    pub nodes: Table<Node>,
    /// Exits included. Sorted by target, then by source.
    pub edges: Table<Edge>,
    /// The edges from each node, without the exits.
    pub outgoing: Lists,
    /// The exits from each node.
    pub exits: Lists,
    /// For each block: where it runs, and where threads that start an iteration meet before it.
    body: Table<u32>,
    meeting: Table<u32>,
    /// For each cycle: its last node and its first.
    pub next: Table<u32>,
    pub start: Table<u32>,
}

#[derive(Clone, Copy)]
pub(super) struct Node {
    /// The block whose phis choose among the incoming edges. The next node of a cycle with
    /// several heads has none.
    pub block: u32,
    pub cycle: u32,
    /// The first node after those that it dominates.
    pub end: u32,
    pub first_edge: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub source: u32,
    pub target: u32,
    /// The block that it comes from, if it is an edge of the control-flow graph.
    pub block: u32,
    /// For an exit, the outermost cycle that it leaves.
    pub leaves: u32,
    /// The exits that a virtual edge stands for lie right before it. It links to the first of
    /// them, and they link to it. Any other edge links to itself.
    pub link: u32,
}

impl Flow {
    pub fn new(cfg: &Cfg, hierarchy: &Hierarchy) -> Self {
        let mut flow = Self::unordered(cfg, hierarchy);
        flow.renumber(&Layout::new(&flow, hierarchy));
        flow.link_exits();
        flow
    }

    /// Builds the nodes and the edges. The blocks' nodes come first, in the order of the search, so
    /// that the layout finds neighbours close in memory however the function orders its blocks.
    fn unordered(cfg: &Cfg, hierarchy: &Hierarchy) -> Self {
        let node = |block, cycle| Node {
            block,
            cycle,
            end: 0,
            first_edge: 0,
        };
        let mut blocks = cfg.search.preorder.clone();
        let mut body = cfg.search.number.clone();
        for block in (0..cfg.num_blocks()).filter(|&block| !cfg.is_reachable(block)) {
            body[block] = blocks.add(block);
        }
        let mut flow = Self {
            nodes: (blocks.iter())
                .map(|&block| node(block, hierarchy.cycle_of(block)))
                .collect(),
            edges: Table::with_capacity(cfg.predecessors.pool().len()),
            outgoing: Lists::default(),
            exits: Lists::default(),
            body,
            meeting: Table::filled(cfg.num_blocks(), NONE),
            next: Table::filled(1, NONE),
            start: Table::filled(hierarchy.count(), 0),
        };
        for cycle in 1..hierarchy.count() {
            let data = hierarchy.cycles[cycle];
            let block = if data.has_several_heads {
                NONE
            } else {
                data.header
            };
            flow.next.push(flow.nodes.add(node(block, cycle)));
        }
        for head in (0..cfg.num_blocks()).filter(|&block| hierarchy.blocks[block].is_head) {
            let cycle = hierarchy.cycle_of(head);
            flow.meeting[head] = flow.next[cycle];
            if hierarchy.cycles[cycle].has_several_heads {
                flow.meeting[head] = flow.nodes.add(node(head, cycle));
                flow.add_edge(flow.meeting[head], flow.next[cycle], NONE, NONE);
            }
        }
        let mut last_exit = Table::filled(hierarchy.count(), NONE);
        for (block, source) in cfg.predecessors.pairs() {
            let target = flow.arrival(hierarchy, source, block);
            let left =
                hierarchy.outermost_without(hierarchy.cycle_of(source), hierarchy.cycle_of(block));
            flow.add_edge(flow.body[source], target, source, left.unwrap_or(NONE));
            if let Some(cycle) = left
                && std::mem::replace(&mut last_exit[cycle], block) != block
            {
                flow.add_edge(flow.next[cycle], target, NONE, NONE);
            }
        }
        flow
    }

    fn add_edge(&mut self, source: u32, target: u32, block: u32, leaves: u32) {
        self.edges.push(Edge {
            source,
            target,
            block,
            leaves,
            link: NONE,
        });
    }

    fn edges_by_source(&self, include: impl Fn(&Edge) -> bool + Copy) -> Lists {
        let edges = self.edges.iter();
        let edges = edges.zip(0..).filter(move |(edge, _)| include(edge));
        let pairs = edges.map(|(edge, index)| (edge.source, index));
        Lists::group(self.nodes.count(), pairs)
    }

    fn renumber(&mut self, layout: &Layout) {
        let count = self.nodes.count();
        for edge in self.edges.iter_mut() {
            (edge.source, edge.target) = (layout.number[edge.source], layout.number[edge.target]);
        }
        let targets = self.edges.iter().map(|edge| edge.target).zip(0..);
        let incoming = Lists::group(count, targets);
        let in_order = incoming.pool().iter();
        self.edges = in_order.map(|&edge| self.edges[edge]).collect();
        for node in 0..count {
            let Range { start, end } = incoming.range(node);
            if end - start > 1 {
                self.edges.0[start as usize..end as usize].sort_unstable_by_key(|edge| edge.source);
            }
        }
        self.outgoing = self.edges_by_source(|edge| edge.leaves == NONE);
        self.exits = self.edges_by_source(|edge| edge.leaves != NONE);
        for (node, old) in self.nodes.clone().iter().zip(0..) {
            let new = layout.number[old];
            self.nodes[new] = Node {
                end: new + layout.dominated[old],
                first_edge: incoming.range(new).start,
                ..*node
            };
        }
        for table in [&mut self.body, &mut self.meeting, &mut self.next] {
            let used = table.iter_mut().filter(|node| **node != NONE);
            used.for_each(|node| *node = layout.number[*node]);
        }
        for cycle in 1..self.next.count() {
            self.start[cycle] = self.next[cycle] + 1 - layout.cycle_size[cycle];
        }
    }

    fn link_exits(&mut self) {
        let mut first = 0;
        for index in 0..self.edges.count() {
            if self.edges[index].leaves == NONE {
                self.edges[index].link = first;
                (first..index).for_each(|exit| self.edges[exit].link = index);
                first = index + 1;
            }
        }
    }

    #[inline]
    pub fn body(&self, block: u32) -> u32 {
        self.body[block]
    }

    /// The node of each block, in the order of the blocks.
    pub fn bodies(&self) -> &[u32] {
        &self.body
    }

    /// Whether a block runs at `node`.
    #[inline]
    pub fn is_body(&self, node: u32) -> bool {
        self.body.get(self.nodes[node].block as usize) == Some(&node)
    }

    /// Where the threads that start an iteration at `head` meet.
    #[inline]
    pub fn meeting(&self, head: u32) -> u32 {
        self.meeting[head]
    }

    /// The node that the edge from `source` to `block` leads to.
    ///
    /// A thread that enters an irreducible cycle at its header has passed the header once, like one
    /// that entered elsewhere and came round. So it goes to the meeting node too.
    #[inline]
    pub fn arrival(&self, hierarchy: &Hierarchy, source: u32, block: u32) -> u32 {
        let data = hierarchy.blocks[block];
        let meets = data.is_head
            && (hierarchy.is_irreducible(data.innermost)
                || hierarchy.contains(data.innermost, source));
        if meets {
            self.meeting[block]
        } else {
            self.body[block]
        }
    }

    #[inline]
    pub fn incoming(&self, node: u32) -> Range<u32> {
        let next = self.nodes.get(node as usize + 1);
        let end = next.map_or(self.edges.count(), |after| after.first_edge);
        self.nodes[node].first_edge..end
    }

    /// Whether `node` is the next node of its cycle.
    #[inline]
    pub fn is_next(&self, node: u32) -> bool {
        self.next[self.nodes[node].cycle] == node
    }

    /// The nodes of `cycle`.
    pub fn interval(&self, cycle: u32) -> Range<u32> {
        debug_assert_ne!(cycle, ROOT);
        self.start[cycle]..self.next[cycle] + 1
    }

    /// Where the exits from `nodes` lie in their pool.
    pub fn exits_from(&self, nodes: Range<u32>) -> Range<u32> {
        if nodes.is_empty() {
            0..0
        } else {
            self.exits.range(nodes.start).start..self.exits.range(nodes.end - 1).end
        }
    }

    /// The exit at this place in their pool.
    pub fn exit(&self, place: u32) -> Edge {
        self.edges[self.exits.pool()[place]]
    }
}
