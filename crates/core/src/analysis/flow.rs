//! The flow graph: the control-flow graph of one iteration of every cycle, which is acyclic.
//!
//! Each block is a node. Each cycle also has a *next* node, where the threads that go round again
//! meet. Edges that start an iteration lead there instead of to the header. From there a *virtual*
//! edge leads to each of the cycle's exits, because such a thread will leave by one of them later.
//! A cycle with several heads has a meeting node for each, and those lead to its next node.
//!
//! Two threads that part at a branch are converged again at the first node that they share.

use std::ops::Range;

use super::layout::Layout;
use crate::graph::{Cfg, Hierarchy, ROOT};
use crate::table::{Lists, NONE, Table};

/// Nodes are numbered in topological order. The nodes of a cycle form an interval that ends with
/// its next node, and so do the nodes that one node dominates, starting with itself.
pub(super) struct Flow {
    pub nodes: Table<Node>,
    /// Sorted by target, then by source.
    pub edges: Table<Edge>,
    pub outgoing: Lists,
    /// For each block: where it runs, and where threads that start an iteration meet before it.
    pub body: Table<u32>,
    meeting: Table<u32>,
    /// For each cycle.
    pub next: Table<u32>,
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
    /// The block that the edge leaves, unless it is virtual.
    pub block: u32,
    /// A virtual edge stands for the edges from here up to itself, which leave the same cycle for
    /// the same target. A real edge stands for itself.
    pub stands_for: u32,
}

impl Flow {
    pub fn new(cfg: &Cfg, hierarchy: &Hierarchy) -> Self {
        let mut flow = Self::unordered(cfg, hierarchy);
        let layout = Layout::new(&flow, cfg, hierarchy);
        flow.renumber(&layout);
        flow
    }

    /// Builds the nodes and the edges, with each block's node under the block's own number.
    fn unordered(cfg: &Cfg, hierarchy: &Hierarchy) -> Self {
        let node = |block, cycle| Node {
            block,
            cycle,
            end: 0,
            first_edge: 0,
        };
        let mut flow = Self {
            nodes: (0..cfg.num_blocks())
                .map(|block| node(block, hierarchy.cycle_of(block)))
                .collect(),
            edges: Table(Vec::with_capacity(cfg.predecessors.pool().len())),
            outgoing: Lists::default(),
            body: (0..cfg.num_blocks()).collect(),
            meeting: Table::filled(cfg.num_blocks(), NONE),
            next: Table(vec![NONE]),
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
                flow.add_edge(flow.meeting[head], flow.next[cycle], NONE);
            }
        }
        let mut last_exit = Table::filled(hierarchy.count(), NONE);
        for (block, source) in cfg.predecessors.pairs() {
            let target = flow.arrival(hierarchy, source, block);
            flow.add_edge(source, target, source);
            let mut cycle = hierarchy.cycle_of(source);
            while !hierarchy.contains(cycle, block) && last_exit[cycle] != block {
                last_exit[cycle] = block;
                flow.add_edge(flow.next[cycle], target, NONE);
                cycle = hierarchy.tree.parent(cycle);
            }
        }
        flow.index_outgoing();
        flow
    }

    fn add_edge(&mut self, source: u32, target: u32, block: u32) {
        self.edges.push(Edge {
            source,
            target,
            block,
            stands_for: 0,
        });
    }

    fn index_outgoing(&mut self) {
        self.outgoing = Lists::group(
            self.nodes.count(),
            self.edges.iter().map(|edge| edge.source).zip(0..),
        );
    }

    fn renumber(&mut self, layout: &Layout) {
        let count = self.nodes.count();
        let mut old_number = Table::filled(count, 0);
        (0..count).for_each(|node| old_number[layout.number[node]] = node);
        let by_source = old_number.iter().flat_map(|&node| &self.outgoing[node]);
        let incoming = Lists::group(
            count,
            by_source.map(|&edge| (layout.number[self.edges[edge].target], edge)),
        );
        self.nodes = (0..count)
            .map(|new| {
                let old = old_number[new];
                Node {
                    end: new + layout.dominated[old],
                    first_edge: incoming.range(new).start,
                    ..self.nodes[old]
                }
            })
            .collect();
        let renumbered = incoming
            .pool()
            .iter()
            .map(|&edge| self.edges[edge])
            .zip(0..)
            .map(|(edge, stands_for)| Edge {
                source: layout.number[edge.source],
                target: layout.number[edge.target],
                block: edge.block,
                stands_for,
            });
        self.edges = renumbered.collect();
        for table in [&mut self.body, &mut self.meeting, &mut self.next] {
            table
                .iter_mut()
                .filter(|node| **node != NONE)
                .for_each(|node| *node = layout.number[*node]);
        }
        self.index_outgoing();

        for index in 0..self.edges.count() {
            let edge = self.edges[index];
            if self.is_next(edge.source) {
                let cycle_start =
                    edge.source + 1 - layout.cycle_size[self.nodes[edge.source].cycle];
                let earlier = self.nodes[edge.target].first_edge..index;
                let outside = self
                    .edges
                    .slice(earlier.clone())
                    .partition_point(|other| other.source < cycle_start);
                self.edges[index].stands_for = earlier.start + outside as u32;
            }
        }
    }

    #[inline]
    pub fn body(&self, block: u32) -> u32 {
        self.body[block]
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
        let end = self
            .nodes
            .get(node as usize + 1)
            .map_or(self.edges.count(), |after| after.first_edge);
        self.nodes[node].first_edge..end
    }

    /// Whether `node` is the next node of its cycle.
    #[inline]
    pub fn is_next(&self, node: u32) -> bool {
        let cycle = self.nodes[node].cycle;
        cycle != ROOT && self.next[cycle] == node
    }
}
