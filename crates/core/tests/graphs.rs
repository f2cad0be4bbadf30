//! The graph algorithms against their definitions, on arbitrary small graphs.

use proptest::prelude::*;
use wavelens_core::{Block, Cycles, Dominators, Graph, PostDominators};

#[derive(Debug)]
struct Edges(Vec<Vec<usize>>);

impl Graph for Edges {
    fn num_blocks(&self) -> usize {
        self.0.len()
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.0[block.index()].iter().copied().map(Block::new)
    }
}

impl Edges {
    /// What `starts` reach through `allowed` blocks, in the order of a search like LLVM's.
    fn reach(&self, starts: &[usize], allowed: impl Fn(usize) -> bool) -> Vec<usize> {
        let (mut found, mut pending) = (Vec::new(), starts.to_vec());
        while let Some(block) = pending.pop() {
            if allowed(block) && !found.contains(&block) {
                found.push(block);
                pending.extend(&self.0[block]);
            }
        }
        found
    }

    /// Each cycle as its header and its sorted blocks.
    fn cycles_by_definition(&self) -> Vec<(usize, Vec<usize>)> {
        let mut cycles = Vec::new();
        let mut regions = vec![self.reach(&[0], |_| true)];
        while let Some(mut region) = regions.pop() {
            while let Some(&first) = region.first() {
                let after =
                    |block: usize| self.reach(&self.0[block], |other| region.contains(&other));
                let on_cycle =
                    |block: &usize| after(first).contains(block) && after(*block).contains(&first);
                let mut cycle: Vec<usize> = region.iter().copied().filter(on_cycle).collect();
                region.retain(|block| *block != first && !cycle.contains(block));
                if !cycle.is_empty() {
                    regions.push(cycle[1..].to_vec());
                    cycle.sort_unstable();
                    cycles.push((first, cycle));
                }
            }
        }
        cycles.sort();
        cycles
    }
}

fn graphs() -> impl Strategy<Value = Edges> {
    (1..12_usize)
        .prop_flat_map(|size| prop::collection::vec(prop::collection::vec(0..size, 0..4), size))
        .prop_map(Edges)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_dominator_cuts_every_path_from_the_entry(graph in graphs()) {
        let dominators = Dominators::new(&graph);
        let reachable = graph.reach(&[0], |_| true);
        for cut in 0..graph.0.len() {
            let without = graph.reach(&[0], |block| block != cut);
            for block in 0..graph.0.len() {
                let expected = reachable.contains(&block) && !without.contains(&block);
                prop_assert_eq!(dominators.dominates(Block::new(cut), Block::new(block)), expected);
            }
        }
    }

    #[test]
    fn a_post_dominator_cuts_every_path_to_a_root(graph in graphs()) {
        let post_dominators = PostDominators::new(&graph);
        let is_root = |block: &usize| post_dominators.roots().contains(&Block::new(*block));
        for block in 0..graph.0.len() {
            let roots_reached = graph.reach(&[block], |_| true).into_iter().filter(is_root).count();
            prop_assert!(roots_reached >= 1);
            prop_assert!(!is_root(&block) || roots_reached == 1);
            for cut in 0..graph.0.len() {
                let escapes = graph.reach(&[block], |other| other != cut).iter().any(is_root);
                prop_assert_eq!(post_dominators.post_dominates(Block::new(cut), Block::new(block)), !escapes);
            }
        }
    }

    #[test]
    fn cycles_are_the_nested_strongly_connected_regions(graph in graphs()) {
        let cycles = Cycles::new(&graph);
        let reachable = graph.reach(&[0], |_| true);
        let mut found = Vec::new();
        for cycle in cycles.iter() {
            let mut blocks: Vec<usize> = cycles.blocks(cycle).map(Block::index).collect();
            blocks.sort_unstable();
            let outside = || reachable.iter().filter(|source| !blocks.contains(source));
            let is_entry = |block: usize| block == 0 || outside().any(|&source| graph.0[source].contains(&block));
            for &block in &blocks {
                prop_assert_eq!(cycles.is_entry(cycle, Block::new(block)), is_entry(block));
            }
            prop_assert_eq!(cycles.is_reducible(cycle), blocks.iter().filter(|&&block| is_entry(block)).count() == 1);
            found.push((cycles.header(cycle).index(), blocks));
        }
        found.sort();
        prop_assert_eq!(found, graph.cycles_by_definition());
    }
}

#[test]
fn a_deep_nest_needs_no_deep_stack() {
    const DEPTH: usize = 100_000;
    let headers = (0..DEPTH).map(|level| vec![level + 1]);
    let latches = (0..DEPTH).map(|level| vec![DEPTH - 1 - level, DEPTH + level + 1]);
    let graph = Edges(headers.chain(latches).chain([vec![]]).collect());
    let (innermost, exit) = (Block::new(DEPTH), Block::new(2 * DEPTH));

    let cycles = Cycles::new(&graph);
    assert_eq!(
        cycles.innermost(innermost).map(|cycle| cycles.depth(cycle)),
        Some(DEPTH)
    );
    assert!(Dominators::new(&graph).dominates(innermost, exit));
    assert!(PostDominators::new(&graph).post_dominates(exit, innermost));
}
