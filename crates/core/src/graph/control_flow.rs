//! A function's control-flow graph, with all that is derived from it alone.

use std::borrow::Cow;
use std::sync::{LazyLock, OnceLock};

use super::{Cfg, DominatorTree, Hierarchy};
use crate::support::Lists;
use crate::{Block, Cycles, Graph, PostDominators};

/// Each part is computed once, and shared by every scope, explanation and check.
#[derive(Clone, Debug)]
pub(crate) struct ControlFlow {
    pub cfg: Cfg,
    /// Headers in ascending order, each with its [merge block](Graph::loop_merge).
    pub loop_merges: Vec<(Block, Block)>,
    /// Holds the hierarchy if there is a cycle. Otherwise `acyclic` does.
    cycles: Cycles<'static>,
    acyclic: Option<Hierarchy>,
    dominators: OnceLock<DominatorTree>,
    post_dominators: OnceLock<PostDominators<'static>>,
}

impl ControlFlow {
    /// Most library functions are one block without edges, and share one graph.
    #[inline]
    pub fn new(graph: &impl Graph) -> Cow<'static, Self> {
        static LONE_BLOCK: LazyLock<ControlFlow> = LazyLock::new(|| {
            let no_edges = Lists::group(1, std::iter::empty());
            ControlFlow::of_cfg(Cfg::from_successors(no_edges, 0), Vec::new())
        });
        if graph.num_blocks() == 1 && graph.successors(Block(0)).next().is_none() {
            return Cow::Borrowed(&LONE_BLOCK);
        }
        let blocks = (0..graph.num_blocks()).map(Block::new);
        let merges = blocks.filter_map(|it| Some((it, graph.loop_merge(it)?)));
        Cow::Owned(Self::of_cfg(Cfg::new(graph), merges.collect()))
    }

    pub fn of_cfg(cfg: Cfg, loop_merges: Vec<(Block, Block)>) -> Self {
        log::debug!("built a CFG of {} blocks", cfg.num_blocks());
        let (cycles, acyclic) = match Hierarchy::of_search(&cfg) {
            hierarchy if hierarchy.count() == 1 => (Cycles::NONE, Some(hierarchy)),
            hierarchy => (Cycles::from_hierarchy(hierarchy), None),
        };
        Self {
            cfg,
            loop_merges,
            cycles,
            acyclic,
            dominators: OnceLock::new(),
            post_dominators: OnceLock::new(),
        }
    }

    pub fn cycles(&self) -> &Cycles<'static> {
        &self.cycles
    }

    pub fn hierarchy(&self) -> &Hierarchy {
        let hierarchy = self.cycles.hierarchy().or(self.acyclic.as_ref());
        hierarchy.expect("one of the two holds it")
    }

    pub fn dominators(&self) -> &DominatorTree {
        (self.dominators).get_or_init(|| DominatorTree::new(&self.cfg))
    }

    pub fn post_dominators(&self) -> &PostDominators<'static> {
        (self.post_dominators).get_or_init(|| PostDominators::of_successors(&self.cfg.successors))
    }

    pub fn loop_merge(&self, header: Block) -> Option<Block> {
        let position = self.loop_merges.binary_search_by_key(&header, |it| it.0);
        Some(self.loop_merges[position.ok()?].1)
    }

    /// The reachable blocks. Each follows its predecessors outside cycles, and what a block
    /// dominates comes right after it if `groups_dominated`.
    pub fn forward_order(&self, groups_dominated: bool) -> Vec<u32> {
        let search = &self.cfg.search;
        let count = search.preorder.count();
        let latest_first = (search.end.iter().zip(search.preorder.iter()))
            .map(|(end, &block)| (count - end, block));
        let mut order = Lists::group(count, latest_first).pool().to_vec();
        if groups_dominated {
            let (dominators, mut number) = (self.dominators(), search.number.clone());
            (order.iter().zip(0..)).for_each(|(&block, index)| number[block] = index);
            let parent = |index: u32| number[dominators.immediate(order[index as usize])];
            let (place, _) = super::preorder(order.len() as u32, parent);
            (search.preorder.iter())
                .for_each(|&block| order[place[number[block]] as usize] = block);
        }
        order
    }
}
