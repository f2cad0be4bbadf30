//! A client's graph, copied into flat lists.

use std::sync::LazyLock;

use super::search::Search;
use crate::table::Lists;
use crate::{Block, Graph};

#[derive(Clone, Debug)]
pub(crate) struct Cfg {
    pub successors: Lists,
    /// Only the reachable ones, once for each edge, in ascending order.
    pub predecessors: Lists,
    pub search: Search,
}

impl Cfg {
    pub fn new(graph: &impl Graph) -> Self {
        let mut successors = Lists::default();
        for block in 0..graph.num_blocks() {
            successors.push(
                graph
                    .successors(Block::new(block))
                    .map(|successor| successor.0),
            );
        }
        Self::from_successors(successors, graph.entry().0)
    }

    /// The graph of any function that is one block without edges, as most library functions are.
    #[inline]
    pub fn of_lone_block(graph: &impl Graph) -> Option<&'static Self> {
        static LONE_BLOCK: LazyLock<Cfg> =
            LazyLock::new(|| Cfg::from_successors(Lists::group(1, std::iter::empty()), 0));
        let is_lone = graph.num_blocks() == 1 && graph.successors(Block(0)).next().is_none();
        is_lone.then(|| &*LONE_BLOCK)
    }

    pub fn from_successors(successors: Lists, entry: u32) -> Self {
        let search = Search::new(&successors, entry);
        let edges = successors
            .pairs()
            .filter(|&(source, _)| search.reached(source));
        let predecessors = Lists::group(
            successors.num_keys(),
            edges.map(|(source, target)| (target, source)),
        );
        Self {
            successors,
            predecessors,
            search,
        }
    }

    #[inline]
    pub fn num_blocks(&self) -> u32 {
        self.successors.num_keys()
    }

    pub fn entry(&self) -> u32 {
        self.search.preorder[0]
    }

    #[inline]
    pub fn is_reachable(&self, block: u32) -> bool {
        // Mostly all are, and in a huge function the lookup would miss the cache.
        self.search.preorder.count() == self.num_blocks() || self.search.reached(block)
    }
}
