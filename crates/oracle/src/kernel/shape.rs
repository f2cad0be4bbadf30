//! Random control-flow graphs, and their dominators. Sets of blocks are bit masks.

use std::fmt;

use fastrand::Rng;

use super::MAX_TARGETS;
use crate::hierarchy::{Hierarchy, Successors};

/// The kind of control flow that a kernel has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// No cycle.
    Acyclic,
    /// At least one loop, and no cycle with several entries.
    Reducible,
    /// At least one cycle with several entries.
    Irreducible,
}

impl Family {
    /// Every family, in the order of the variants.
    pub const ALL: [Self; 3] = [Self::Acyclic, Self::Reducible, Self::Irreducible];

    pub(super) fn of(graph: &Successors) -> Self {
        let hierarchy = Hierarchy::llvm(graph);
        if hierarchy.cycles.is_empty() {
            Self::Acyclic
        } else if hierarchy.is_reducible(graph) {
            Self::Reducible
        } else {
            Self::Irreducible
        }
    }
}

impl fmt::Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Acyclic => "acyclic",
            Self::Reducible => "reducible",
            Self::Irreducible => "irreducible",
        })
    }
}

/// A graph in which every reachable block but the entry has a predecessor with a lower number, so
/// that a block's dominators come before it.
pub(crate) fn random_graph(rng: &mut Rng, family: Family) -> Vec<Vec<usize>> {
    let mut graph = loop {
        let mut graph = random_dag(rng);
        if family != Family::Acyclic {
            add_cycles(rng, &mut graph, family);
        }
        if Family::of(&graph) == family {
            break graph;
        }
    };
    let blocks = graph.len();
    if rng.u8(..12) == 0 {
        let targets = &mut graph[rng.usize(..blocks)];
        if (1..MAX_TARGETS).contains(&targets.len()) {
            targets.push(targets[rng.usize(..targets.len())]);
        }
    }
    if rng.u8(..16) == 0 {
        let unreachable = (0..rng.u8(1..=2)).map(|_| rng.usize(1..=blocks));
        graph.push(unreachable.collect());
    }
    for targets in &mut graph {
        rng.shuffle(targets);
    }
    graph
}

fn add_edge(graph: &mut [Vec<usize>], from: usize, to: usize) {
    let targets = &mut graph[from];
    if targets.len() < MAX_TARGETS && !targets.contains(&to) {
        targets.push(to);
    }
}

fn random_dag(rng: &mut Rng) -> Vec<Vec<usize>> {
    let blocks = rng.usize(4..=10);
    let mut graph = vec![Vec::new(); blocks];
    for block in 1..blocks {
        let distance = if rng.bool() { 1 } else { rng.usize(1..=3) };
        add_edge(&mut graph, block.saturating_sub(distance), block);
    }
    for block in 0..blocks - 1 {
        let extra = match (graph[block].len(), rng.u8(..12)) {
            (0, 0) => 0,
            (0, 1..=7) | (1, 0..=4) | (2, 0) => 1,
            (0, _) | (1, 5) => 2,
            _ => 0,
        };
        for _ in 0..extra {
            add_edge(&mut graph, block, rng.usize(block + 1..blocks));
        }
    }
    graph
}

fn add_cycles(rng: &mut Rng, graph: &mut [Vec<usize>], family: Family) {
    let dominators = dominators(graph);
    let last = graph.len() - 1;
    for _ in 0..rng.u8(1..=4) {
        // An edge from the last block usually makes a loop that nothing leaves.
        let from = match rng.u8(..32) {
            0 => last,
            _ => rng.usize(1..last),
        };
        let anywhere = family == Family::Irreducible && rng.u8(..3) > 0;
        let heads = (1..=from).filter(|&to| anywhere || dominators[from] >> to & 1 == 1);
        let heads: Vec<_> = heads.collect();
        // Sometimes the block becomes a latch that is not also an exit.
        if let [only] = graph[from][..]
            && rng.u8(..3) == 0
            && graph[..from].iter().any(|targets| targets.contains(&only))
        {
            graph[from].clear();
        }
        add_edge(graph, from, heads[rng.usize(..heads.len())]);
    }
}

/// For each block, the blocks without which the entry does not reach it. An unreachable block has
/// none, not even itself.
pub(crate) fn dominators(graph: &Successors) -> Vec<u64> {
    let reachable = reachable_without(graph, 0);
    let mut dominators = vec![0; graph.len()];
    for removed in 0..graph.len() {
        let lost = reachable & !reachable_without(graph, 1 << removed);
        for block in crate::bits(lost) {
            dominators[block] |= 1 << removed;
        }
    }
    dominators
}

fn reachable_without(graph: &Successors, removed: u64) -> u64 {
    let (mut seen, mut open) = (0_u64, 1 & !removed);
    while let Some(block) = crate::bits(open).next() {
        seen |= 1 << block;
        open = graph[block].iter().fold(open, |open, to| open | 1 << to) & !seen & !removed;
    }
    seen
}

/// For each block, the blocks with an edge to it.
pub(crate) fn predecessors(graph: &Successors) -> Vec<u64> {
    let mut predecessors = vec![0; graph.len()];
    for (from, targets) in graph.iter().enumerate() {
        for &to in targets {
            predecessors[to] |= 1 << from;
        }
    }
    predecessors
}
