//! Shortcuts across the flow graph.
//!
//! Threads that reach a node together stay together, as far as an earlier branch is concerned,
//! through everything that the node dominates. So a search can jump straight to the edges that
//! leave that region: its dominance frontier. Frontiers can be quadratic in total, so only short
//! ones are kept, and a node without one is left by its own edges.

use std::ops::Range;

use super::flow::Flow;
use crate::support::Table;

/// The most targets that a kept frontier has.
const WIDTH: usize = 6;

/// Adjacent edges into one node, with the exits that the virtual ones stand for.
#[derive(Clone, Copy)]
pub(super) struct Bundle {
    pub target: u32,
    first: u32,
    last: u32,
}

impl Bundle {
    #[inline]
    pub fn of_edge(flow: &Flow, index: u32) -> Self {
        let edge = flow.edges[index];
        Self {
            target: edge.target,
            first: edge.link,
            last: index,
        }
    }

    pub fn edges(self) -> Range<u32> {
        self.first..self.last + 1
    }

    fn absorb(&mut self, other: Self) {
        self.first = self.first.min(other.first);
        self.last = self.last.max(other.last);
    }
}

#[derive(Clone, Copy, Default)]
struct Frontier {
    start: u32,
    end: u32,
    /// The farthest target that did not fit, or 0. Only the farthest ones are kept, because they
    /// are the ones that can lie beyond an enclosing region too.
    farthest_dropped: u32,
}

pub(super) struct Frontiers {
    frontiers: Table<Frontier>,
    pool: Table<Bundle>,
}

impl Frontiers {
    pub fn new(flow: &Flow) -> Self {
        let mut this = Self {
            frontiers: Table::filled(flow.nodes.count(), Frontier::default()),
            pool: Table::default(),
        };
        let mut bundles = Vec::new();
        for node in (0..flow.nodes.count()).rev() {
            let end = flow.nodes[node].end;
            let mut farthest_dropped = 0;
            bundles.clear();
            let leaving = flow.outgoing[node].iter();
            bundles.extend(leaving.map(|&edge| Bundle::of_edge(flow, edge)));
            let mut child = node + 1;
            while child < end {
                let frontier = this.frontiers[child];
                bundles.extend(this.pool.slice(frontier.start..frontier.end));
                farthest_dropped = farthest_dropped.max(frontier.farthest_dropped);
                child = flow.nodes[child].end;
            }
            bundles.retain(|bundle| bundle.target >= end);
            bundles.sort_unstable_by_key(|bundle| std::cmp::Reverse(bundle.target));
            bundles.dedup_by(|later, kept| {
                let is_same = later.target == kept.target;
                if is_same {
                    kept.absorb(*later);
                }
                is_same
            });
            farthest_dropped =
                farthest_dropped.max(bundles.get(WIDTH).map_or(0, |bundle| bundle.target));
            let start = this.pool.count();
            this.pool.extend(bundles.iter().take(WIDTH));
            this.frontiers[node] = Frontier {
                start,
                end: this.pool.count(),
                farthest_dropped,
            };
        }
        this
    }

    /// The edges that leave all that `node` dominates, unless they are too many to be kept.
    #[inline]
    pub fn of(&self, flow: &Flow, node: u32) -> Option<&[Bundle]> {
        let frontier = self.frontiers[node];
        (frontier.farthest_dropped < flow.nodes[node].end)
            .then(|| self.pool.slice(frontier.start..frontier.end))
    }

    /// Passes on the edges by which threads that are together at `node` go on. Returns the first
    /// node that this does not skip.
    #[inline]
    pub fn advance(&self, flow: &Flow, node: u32, mut follow: impl FnMut(Bundle)) -> u32 {
        if let Some(bundles) = self.of(flow, node) {
            bundles.iter().copied().for_each(follow);
            return flow.nodes[node].end;
        }
        let leaving = flow.outgoing[node].iter();
        leaving.for_each(|&edge| follow(Bundle::of_edge(flow, edge)));
        node + 1
    }
}
