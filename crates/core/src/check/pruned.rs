//! A control-flow graph without the edges by which threads leave for good.

use crate::Block;
use crate::graph::{Cfg, ControlFlow};
use crate::support::{Lists, NONE};

/// A graph with some edges left out.
///
/// A loop that loses its last exit would have no post-dominators to speak of. Its back edges lead to
/// an added block instead, which stands for the next iteration.
pub(super) fn pruned(flow: &ControlFlow, keeps: impl Fn((u32, u32)) -> bool) -> Cfg {
    let (cfg, cycles) = (&flow.cfg, flow.cycles());
    let mut edges: Vec<_> = cfg.successors.pairs().filter(|&it| keeps(it)).collect();
    let mut headers = Vec::new();
    for cycle in cycles.iter() {
        let parent = cycles.parent(cycle);
        headers.push(parent.map_or(cycles.header(cycle).0, |it| headers[it.index()]));
    }
    // The header of the outermost cycle around a block.
    let header = |block| (cycles.innermost(Block(block))).map(|it| headers[it.index()]);
    let mut has_exit = vec![false; cfg.num_blocks() as usize];
    for &(from, to) in &edges {
        if let Some(own) = header(from).filter(|&it| Some(it) != header(to)) {
            has_exit[own as usize] = true;
        }
    }
    let (mut count, mut added) = (cfg.num_blocks(), vec![NONE; has_exit.len()]);
    for (from, to) in &mut edges {
        if header(*from) == Some(*to) && !has_exit[*to as usize] {
            let next_iteration = &mut added[*to as usize];
            if *next_iteration == NONE {
                (*next_iteration, count) = (count, count + 1);
            }
            *to = *next_iteration;
        }
    }
    Cfg::from_successors(Lists::group(count, edges.iter().copied()), cfg.entry())
}
