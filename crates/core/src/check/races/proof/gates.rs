//! The barriers that some threads miss only because they do their last work and end.
//!
//! A thread that has ended counts as having come to a barrier. So if the others pass all barriers together, an
//! access that cannot follow some barrier comes before each access that only follows it.

use crate::check::pruned::pruned;
use crate::check::races::kernel::{Event, Kernel};
use crate::graph::controlling_branches;
use crate::support::{NONE, Table};
use crate::{Block, Inst, Regions, Scope};

const MAX_GATES: usize = 16;

pub(super) struct Gates<'a> {
    kernel: &'a Kernel<'a>,
    /// The blocks outside all loops that have such a barrier, each with those that it leads to.
    list: Vec<(u32, Table<bool>)>,
}

impl<'a> Gates<'a> {
    /// Those that cover `region`.
    pub fn new(kernel: &'a Kernel<'a>, region: Regions) -> Self {
        let (flow, verdicts) = (&kernel.body.flow, kernel.verdicts(Scope::Workgroup));
        let barrier = |&(inst, event): &(Inst, Event)| match event {
            Event::Barrier {
                scope: Scope::Workgroup,
                regions,
                ..
            } => Some((kernel.body.block_of(inst), regions)),
            Event::Unknown => Some((kernel.body.block_of(inst), None)),
            _ => None,
        };
        let barriers = Vec::from_iter(kernel.events.iter().filter_map(barrier));
        let waits_ahead = kernel
            .edges
            .reversed()
            .reached_from(barriers.iter().map(|it| it.0));
        // Lanes that are only masked off may do their last work after their subgroup's barrier.
        let own = kernel.body.meanings_of(kernel.body.body.frames.own());
        let has_independent_lanes = own.is_some_and(|it| it.has_independent_lanes());
        let can_end_first = |branch| {
            verdicts.is_divergent_branch(branch)
                && (has_independent_lanes
                    || !kernel.verdicts(Scope::Subgroup).is_divergent_branch(branch))
        };
        let graph = pruned(flow, |(from, to)| {
            let ways = &kernel.edges[from];
            let is_leaving = !waits_ahead[to] && ways.iter().any(|&it| waits_ahead[it]);
            ways.contains(&to) && !(is_leaving && can_end_first(Block(from)))
        });
        let is_divergent = (0..graph.num_blocks())
            .map(|it| it < flow.cfg.num_blocks() && verdicts.is_divergent_branch(Block(it)));
        let parted_at = controlling_branches(flow, Some(&graph), &Vec::from_iter(is_divergent));
        let are_whole = barriers.iter().all(|it| parted_at[it.0] == NONE);
        let gates = barriers.iter().filter(|(block, regions)| {
            are_whole
                && regions.is_some_and(|it| it.overlaps(region))
                && flow.cycles().innermost(Block(*block)).is_none()
        });
        let list = gates
            .take(MAX_GATES)
            .map(|it| (it.0, kernel.edges.reached_from([it.0])));
        Self {
            kernel,
            list: list.collect(),
        }
    }

    /// Whether one lies between the two `sites`.
    pub fn part(&self, sites: [usize; 2]) -> bool {
        let body = self.kernel.body;
        let [a, b] = sites.map(|it| body.block_of(self.kernel.sites[it].inst));
        self.list.iter().any(|(gate, follows)| {
            let is_between = |before: u32, after: u32| {
                !follows[before] && after != *gate && body.flow.dominators().dominates(*gate, after)
            };
            is_between(a, b) || is_between(b, a)
        })
    }
}
