//! A client's graph, copied into flat lists.

use super::search::Search;
use crate::support::Lists;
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
        Self::from_successors(successor_lists(graph), graph.entry().0)
    }

    pub fn from_successors(successors: Lists, entry: u32) -> Self {
        let search = Search::new(&successors, entry);
        let edges = successors.pairs();
        let edges = edges.filter(|&(source, _)| search.reached(source));
        let backwards = edges.map(|(source, target)| (target, source));
        let predecessors = Lists::group(successors.num_keys(), backwards);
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

    /// Whether threads can get to `block` and leave it by different edges.
    #[inline]
    pub fn can_split(&self, block: u32) -> bool {
        self.successors[block].len() > 1 && self.is_reachable(block)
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

pub(super) fn successor_lists(graph: &impl Graph) -> Lists {
    let mut successors = Lists::default();
    for block in (0..graph.num_blocks()).map(Block::new) {
        successors.push(graph.successors(block).map(|successor| successor.0));
    }
    successors
}
