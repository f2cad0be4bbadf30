//! Where the threads that part at a branch can meet, straight from the definitions.
//!
//! Each branch gets a graph of what follows it. There, the header of each cycle around the branch
//! stands for all later iterations, and so leads to the cycle's exits. By Menger's theorem, two
//! disjoint paths reach a node exactly when nothing but the branch dominates it.

use std::collections::{HashMap, HashSet};

use petgraph::algo::dominators;
use petgraph::graph::{DiGraph, NodeIndex};

use super::printout::{self, Function};
use super::syntax;

pub struct Flow {
    successors: Vec<Vec<usize>>,
    pub cycles: Vec<Cycle>,
}

pub struct Cycle {
    header: usize,
    blocks: HashSet<usize>,
    pub irreducible: bool,
}

/// What a branch causes if it is divergent.
#[derive(Default)]
pub struct Effects {
    /// Each join, with the predecessors through which the parted threads come.
    pub joins: Vec<(usize, Vec<usize>)>,
    /// The cycles that some threads leave while others go round again.
    pub left_cycles: Vec<usize>,
}

impl Cycle {
    pub fn contains(&self, block: usize) -> bool {
        self.blocks.contains(&block)
    }
}

impl Flow {
    pub fn new(function: &Function, cycles: &[printout::Cycle]) -> Self {
        let blocks: HashMap<&str, usize> = function.blocks.iter().copied().zip(0..).collect();
        let block = |name: &str| blocks.get(name).copied();
        let mut successors = vec![Vec::new(); function.blocks.len()];
        for terminator in function.instructions.iter().filter(|i| i.terminator) {
            let targets = &mut successors[terminator.block];
            targets.extend(syntax::labels(&terminator.text).filter_map(block));
            targets.sort_unstable();
            targets.dedup();
        }
        Self::from_edges(&function.blocks, successors, cycles)
    }

    /// `successors` has no repeats. `cycles` refer to blocks by their `names`.
    pub fn from_edges(
        names: &[&str],
        successors: Vec<Vec<usize>>,
        cycles: &[printout::Cycle],
    ) -> Self {
        let blocks: HashMap<&str, usize> = names.iter().copied().zip(0..).collect();
        let block = |name: &str| blocks.get(name).copied();
        let cycle = |cycle: &printout::Cycle| {
            let members = cycle.entries.iter().chain(&cycle.other_blocks);
            Some(Cycle {
                header: block(cycle.entries.first()?)?,
                blocks: members.filter_map(|name| block(name)).collect(),
                irreducible: cycle.entries.len() > 1,
            })
        };
        let cycles = cycles.iter().filter_map(cycle).collect();
        Self { successors, cycles }
    }

    pub fn cycles_around(&self, block: usize) -> impl Iterator<Item = (usize, &Cycle)> {
        let cycles = self.cycles.iter().enumerate();
        cycles.filter(move |(_, cycle)| cycle.contains(block))
    }

    pub fn effects(&self, branch: usize) -> Effects {
        if self.successors[branch].len() < 2 {
            return Effects::default();
        }
        let (graph, root) = self.graph_after(branch);
        let dominators = dominators::simple_fast(&graph, root);
        // The outermost dominator below the root; none for a node that is not reached.
        let gate = |node| {
            dominators
                .dominators(node)?
                .take_while(|&d| d != root)
                .last()
        };
        let edges: Vec<_> = (graph.raw_edges().iter())
            .filter_map(|edge| Some((gate(edge.source())?, edge.weight, edge.target().index())))
            .collect();

        let mut effects = Effects::default();
        for block in 0..self.successors.len() {
            if dominators.immediate_dominator(NodeIndex::new(block)) == Some(root) {
                let arriving = edges.iter().filter(|&&(_, _, to)| to == block);
                let predecessors = arriving.map(|&(_, from, _)| from).collect();
                effects.joins.push((block, predecessors));
            }
        }
        for (index, cycle) in self.cycles_around(branch) {
            let next_iteration = gate(NodeIndex::new(cycle.header));
            if edges.iter().any(|&(gate, from, to)| {
                cycle.contains(from) && !cycle.contains(to) && Some(gate) != next_iteration
            }) {
                effects.left_cycles.push(index);
            }
        }
        effects
    }

    /// The graph and its root. Blocks keep their indices, and an edge's weight is the block that
    /// the real edge leaves.
    fn graph_after(&self, branch: usize) -> (DiGraph<(), usize>, NodeIndex) {
        let mut graph = DiGraph::new();
        let nodes: Vec<_> = self.successors.iter().map(|_| graph.add_node(())).collect();
        for (block, successors) in self.successors.iter().enumerate() {
            match self.cycles_around(branch).find(|(_, c)| c.header == block) {
                Some((_, cycle)) => {
                    for &from in &cycle.blocks {
                        for &to in self.successors[from]
                            .iter()
                            .filter(|&&to| !cycle.contains(to))
                        {
                            graph.add_edge(nodes[block], nodes[to], from);
                        }
                    }
                }
                None => {
                    for &to in successors {
                        graph.add_edge(nodes[block], nodes[to], block);
                    }
                }
            }
        }
        // A node on each arm keeps a mere successor from counting as a join.
        let root = graph.add_node(());
        for &to in &self.successors[branch] {
            let arm = graph.add_node(());
            graph.add_edge(root, arm, branch);
            graph.add_edge(arm, nodes[to], branch);
        }
        (graph, root)
    }
}
