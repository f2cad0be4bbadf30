//! Barrier intervals: which accesses two threads can make with no barrier between them.

use rustc_hash::FxHashMap;

use crate::check::pruned::pruned;
use crate::check::races::kernel::{Event, Kernel};
use crate::graph::controlling_branches;
use crate::slice::{Operation, Step};
use crate::support::{Lists, NONE, Table};
use crate::{Block, Cycle, Regions, Scope};

/// How many blocks without a choice may lie between a branch and the barrier that it leads to.
const MAX_STRAIGHT_BLOCKS: usize = 32;

/// How the iterations of two threads are related, when one is at each access of a pair.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Timing {
    /// They are in the same iteration of each loop around both, unless they have parted in it.
    Together,
    /// That holds outside this loop.
    Carried {
        cycle: Cycle,
        /// Which of the two is in a later iteration of it.
        later: usize,
        /// Whether that is the very next.
        is_next: bool,
    },
}

/// Some of the [`Intervals::bypasses`], with a bit for each.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Bypasses(u16);

impl Bypasses {
    pub const NONE: Self = Self(0);
}

/// The blocks, cut into segments at the barriers that order one region within one scope.
pub(super) struct Intervals<'a> {
    kernel: &'a Kernel<'a>,
    pub scope: Scope,
    /// How many segments its searches have been over.
    pub work: usize,
    /// For each block, a divergent branch that keeps some working threads from it, or `NONE`.
    parted_at: Table<u32>,
    /// For each block, a number that it shares with those which other threads may be in meanwhile.
    components: Vec<u32>,
    /// For each block its first segment, and in the end their number.
    firsts: Vec<u32>,
    /// For each site.
    segments: Vec<u32>,
    /// The edges by which all the threads together can go round a barrier.
    bypasses: Vec<(u32, u32)>,
    /// Those that the searches now leave out.
    closed: Bypasses,
    /// By those, by where they start, and by the depth of the loop around that within which no back edge is taken.
    reached: FxHashMap<(Bypasses, u32, usize), Table<bool>>,
}

impl<'a> Intervals<'a> {
    pub fn new(kernel: &'a Kernel<'a>, scope: Scope, region: Regions) -> Self {
        let (flow, verdicts) = (&kernel.body.flow, kernel.verdicts(scope));
        let count = flow.cfg.num_blocks();
        // A thread that has nothing more to do is not waited for, and races with nothing that follows.
        let keeps = |(from, to): (u32, u32)| {
            let ways = &kernel.edges[from];
            ways.contains(&to)
                && (kernel.has_work_ahead[to]
                    || !ways.iter().any(|&it| kernel.has_work_ahead[it])
                    || !verdicts.is_divergent_branch(Block(from)))
        };
        let graph = pruned(flow, keeps);
        let is_divergent =
            (0..graph.num_blocks()).map(|it| it < count && verdicts.is_divergent_branch(Block(it)));
        let parted_at = controlling_branches(flow, Some(&graph), &Vec::from_iter(is_divergent));
        let is_partial = |block: u32| block < count && parted_at[block] != NONE;
        let mut links = Vec::new();
        for from in 0..count {
            let mut joined = graph.successors[from]
                .iter()
                .copied()
                .chain([from])
                .filter(|&it| is_partial(it));
            let first = joined.next().unwrap_or(NONE);
            links.extend(joined.flat_map(|it| [(first, it), (it, first)]));
        }
        let mut this = Self {
            kernel,
            scope,
            work: 0,
            components: components(&Lists::group(count, links.into_iter()), is_partial),
            parted_at,
            firsts: vec![0],
            segments: vec![0; kernel.sites.len()],
            bypasses: Vec::new(),
            closed: Bypasses::NONE,
            reached: FxHashMap::default(),
        };
        this.cut(region);
        this.find_bypasses();
        this
    }

    /// For each block with a barrier, the other edge of the nearest branch that leads to it.
    fn find_bypasses(&mut self) {
        let (kernel, flow) = (self.kernel, &self.kernel.body.flow);
        let has_barrier = |&block: &u32| {
            let own = block as usize;
            self.firsts[own + 1] > self.firsts[own] + 1
        };
        let bypass = |mut block: u32| {
            for _ in 0..MAX_STRAIGHT_BLOCKS {
                let [from] = flow.cfg.predecessors[block] else {
                    return None;
                };
                if let [a, b] = kernel.edges[from] {
                    let is_whole =
                        !self.is_partial(from) && kernel.body.two_targets(from).is_some();
                    let to = if a == block { b } else { a };
                    // Every loop is left in the end.
                    let cycle = flow.cycles().innermost(Block(from));
                    let stays = cycle.is_none_or(|it| flow.cycles().contains(it, Block(to)));
                    return (is_whole && stays).then_some((from, to));
                }
                block = from;
            }
            None
        };
        let blocks = (0..flow.cfg.num_blocks()).filter(has_barrier);
        let mut found: Vec<_> = blocks.filter_map(bypass).collect();
        found.sort_unstable();
        found.dedup();
        found.truncate(u16::BITS as usize);
        self.bypasses = found;
    }

    pub fn such_bypasses(&self, mut holds: impl FnMut((u32, u32)) -> bool) -> Bypasses {
        let chosen = self.bypasses.iter().enumerate().filter(|it| holds(*it.1));
        Bypasses(chosen.fold(0, |all, it| all | 1 << it.0))
    }

    pub fn is_partial(&self, block: u32) -> bool {
        self.parted_at[block] != NONE
    }

    fn cut(&mut self, region: Regions) {
        let kernel = self.kernel;
        let all_lanes = u64::MAX >> (64 - kernel.body.layout.geometry.lanes.unwrap_or(64));
        let is_full = |mask: Option<usize>| match mask.map(|it| kernel.operation(kernel.source(it)))
        {
            None => Some(true),
            Some(&Operation::Constant(bits)) => Some(!bits as u64 & all_lanes == 0),
            _ => None,
        };
        // A barrier that only some threads reach may pair up with any other of its scope.
        let is_sound = |wanted: Scope| {
            !kernel.events.iter().any(|&(inst, event)| {
                let may_pair = matches!(event, Event::Barrier { scope, regions, mask } if scope == wanted && (regions.is_some() || scope == Scope::Workgroup) && is_full(mask) != Some(false));
                may_pair && self.is_partial(kernel.body.block_of(inst))
            })
        };
        let scopes: Vec<_> = [Scope::Workgroup, Scope::Subgroup]
            .into_iter()
            .filter(|&it| it >= self.scope && is_sound(it))
            .collect();
        let mut segment = 0;
        for (block, code) in (0..).zip(&kernel.blocks) {
            let mut fenced = Regions::NONE;
            for &step in &code.steps {
                match step {
                    Step::Access(site) => (self.segments[site], fenced) = (segment, Regions::NONE),
                    Step::Marked(event) => match kernel.events[event].1 {
                        Event::Fence(regions) => fenced = fenced.union(regions),
                        Event::Barrier {
                            scope,
                            regions: Some(regions),
                            mask,
                        } => {
                            let is_whole = scopes.contains(&scope)
                                && is_full(mask) == Some(true)
                                && !self.is_partial(block);
                            segment +=
                                u32::from(is_whole && regions.union(fenced).overlaps(region));
                        }
                        _ => {}
                    },
                    Step::Define(_) => {}
                }
            }
            segment += 1;
            self.firsts.push(segment);
        }
    }

    pub fn block_of(&self, site: usize) -> u32 {
        self.kernel.body.block_of(self.kernel.sites[site].inst)
    }

    /// The cycles around `block`, outermost first.
    fn nest(&self, block: u32) -> Vec<Cycle> {
        let cycles = self.kernel.body.flow.cycles();
        let mut nest: Vec<_> =
            std::iter::successors(cycles.innermost(Block(block)), |&it| cycles.parent(it))
                .collect();
        nest.reverse();
        nest
    }

    /// Whether a path leads from the segment `from` to the start of `to` without a barrier, and without a
    /// back edge of the `depth` outermost cycles around `from`.
    fn leads(&mut self, from: u32, depth: usize, to: u32) -> bool {
        let (kernel, firsts) = (self.kernel, &self.firsts);
        let block_of = |segment: u32| firsts.partition_point(|&it| it <= segment) as u32 - 1;
        let key = (self.closed, from, depth);
        if !self.reached.contains_key(&key) {
            let closed = self.bypasses.iter().enumerate();
            let closed =
                Vec::from_iter(closed.filter(|it| key.0.0 >> it.0 & 1 == 1).map(|it| *it.1));
            let cycles = kernel.body.flow.cycles();
            let barred: Vec<_> = self.nest(block_of(from))[..depth]
                .iter()
                .map(|&it| cycles.header(it).0)
                .collect();
            let (mut pending, mut is_reached) =
                (vec![from], Table::filled(firsts[firsts.len() - 1], false));
            while let Some(segment) = pending.pop() {
                let block = block_of(segment);
                let is_last = segment + 1 == firsts[block as usize + 1];
                for next in kernel.edges[block].iter().filter(|it| {
                    is_last && !barred.contains(it) && !closed.contains(&(block, **it))
                }) {
                    let next = firsts[*next as usize];
                    pending
                        .extend((!std::mem::replace(&mut is_reached[next], true)).then_some(next));
                }
            }
            self.work += is_reached.len();
            self.reached.insert(key, is_reached);
        }
        self.reached[&key][to]
    }

    /// Whether either site can follow the other in one iteration of the cycles around both.
    fn are_in_sequence(&mut self, sites: [usize; 2], depth: usize) -> bool {
        let [a, b] = sites.map(|it| self.segments[it]);
        a == b || self.leads(a, depth, b) || self.leads(b, depth, a)
    }

    /// All the ways in which two threads can be at these `sites` with no barrier between, if their workgroup
    /// takes none of the `closed` edges.
    pub fn timings(&mut self, sites: [usize; 2], closed: Bypasses) -> Vec<Timing> {
        self.closed = closed;
        let blocks = sites.map(|it| self.block_of(it));
        let (mut common, cycles) = (self.nest(blocks[0]), self.kernel.body.flow.cycles());
        common.retain(|&it| cycles.contains(it, Block(blocks[1])));
        let are_parted = self.is_partial(blocks[0])
            && self.components[blocks[0] as usize] == self.components[blocks[1] as usize];
        let in_sequence = self.are_in_sequence(sites, common.len());
        if self.scope == Scope::Subgroup && self.kernel.is_in_step {
            let may_meet = sites[0] == sites[1] || are_parted && !in_sequence;
            return Vec::from_iter(may_meet.then_some(Timing::Together));
        }
        let mut timings = Vec::from_iter((are_parted || in_sequence).then_some(Timing::Together));
        for (depth, &cycle) in common.iter().enumerate() {
            let (header, segments) = (cycles.header(cycle).0, sites.map(|it| self.segments[it]));
            let start = self.firsts[header as usize];
            // Threads that have parted are together in no iteration, and share nothing that such a loop computes.
            if self.is_partial(header) {
                break;
            }
            for later in 0..1 + usize::from(sites[0] != sites[1]) {
                if self.leads(segments[1 - later], depth, start)
                    && (start == segments[later] || self.leads(start, depth + 1, segments[later]))
                {
                    let is_next = !self.leads(start, depth, start);
                    timings.push(Timing::Carried {
                        cycle,
                        later,
                        is_next,
                    });
                }
            }
        }
        timings
    }

    /// Whether two threads that are at `sites` with this `timing` write what the verdicts say that they agree on.
    pub fn share_value(&self, sites: [usize; 2], timing: Timing) -> bool {
        let (kernel, [first, second]) = (self.kernel, sites.map(|it| self.kernel.stores[it]));
        first
            .filter(|_| first == second)
            .is_some_and(|(store, value)| {
                let cycle = kernel
                    .body
                    .flow
                    .cycles()
                    .innermost(Block(kernel.body.block_of(store)));
                !kernel.verdicts(self.scope).is_divergent_use(store, value)
                    && cycle.is_none_or(|it| self.share_iteration(it, sites, timing))
            })
    }

    /// Whether two threads that are at `sites` with this `timing` have last run the same iteration of `cycle`.
    pub fn share_iteration(&self, cycle: Cycle, sites: [usize; 2], timing: Timing) -> bool {
        let cycles = self.kernel.body.flow.cycles();
        std::iter::successors(Some(cycle), |&it| cycles.parent(it)).all(|around| {
            let [a, b] = sites.map(|it| cycles.contains(around, Block(self.block_of(it))));
            let is_carrier = matches!(timing, Timing::Carried { cycle, .. } if cycle == around);
            a == b && !is_carrier && !self.is_partial(cycles.header(around).0)
        })
    }
}

/// For each block that `is_member`, the least of those that `links` join it with.
fn components(links: &Lists, is_member: impl Fn(u32) -> bool) -> Vec<u32> {
    let mut numbers = vec![NONE; links.num_keys() as usize];
    for first in (0..links.num_keys()).filter(|&it| is_member(it)) {
        let mut pending = vec![first];
        while let Some(block) = pending.pop() {
            if numbers[block as usize] == NONE {
                numbers[block as usize] = first;
                pending.extend(&links[block]);
            }
        }
    }
    numbers
}
