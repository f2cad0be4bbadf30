//! Finds the threads that have parted at a branch and that the specification does not promise to bring
//! together again, although the control flow lets them meet. See [`Reconvergence`](crate::Reconvergence).

use rustc_hash::FxHashMap;

use super::instances::{Instance, Instances};
use super::local::{CheckSite, guard};
use super::pruned::pruned;
use super::{Location, Reason};
use crate::graph::controlling_branches;
use crate::ipa::{Analysis, Solver};
use crate::scopes::{Prepared, Purpose};
use crate::support::{Lists, NONE, Table};
use crate::{Block, Func, Options, Program, Scope, Workers};

/// For some units, which blocks end in a branch that is divergent within their [group](group_of).
pub(super) type GroupBranches = FxHashMap<Func, Vec<bool>>;

/// The threads that must enter a construct together for those of `scope` to meet at its end. Nothing if
/// they always meet as early as they can.
fn group_of(root: &Instance<'_>, scope: Scope) -> Option<Scope> {
    let groups = root.needs.reconvergence.as_ref()?.groups.iter().copied();
    Some(groups.filter(|&it| it >= scope).min().unwrap_or(scope))
}

/// Analyses the units whose group is wider than `scope` within that group.
pub(super) fn group_branches<P: Program>(
    analysis: &Analysis<'_, P>,
    instances: &Instances<'_>,
    scope: Scope,
    workers: &impl Workers,
) -> Result<GroupBranches, P::Error> {
    let group = |unit: &Func| group_of(&instances.list[*instances.first.get(unit)?], scope);
    let mut branches = GroupBranches::default();
    for &wider in Scope::ALL.iter().filter(|&&it| it > scope) {
        if !instances.first.keys().any(|it| group(it) == Some(wider)) {
            continue;
        }
        let options = Options {
            scope: wider,
            ..Options::default()
        };
        let mut solver = Solver::new(&analysis.expansion, Purpose::of(options, true).scopes);
        let solved = solver.solve(analysis, workers, |_, unit, verdicts| {
            let verdicts = verdicts.last().filter(|_| group(&unit.id) == Some(wider))?;
            Some((unit.id, verdicts.marks.branches.to_vec()))
        });
        for of_unit in solved.into_iter().flatten() {
            branches.extend(of_unit?);
        }
    }
    Ok(branches)
}

/// Where the threads of one scope may still be apart in a unit.
pub(super) struct Apart<'a> {
    /// Those of the unit, of which the first has the number `first`.
    instances: &'a [Instance<'a>],
    first: usize,
    /// For each [node](inside), the branch at which the threads there may have parted, or `NONE`.
    branches: Table<u32>,
    /// The same for the group, if that is wider.
    of_group: Option<Table<u32>>,
}

/// Each block has two nodes. This one stands for its threads that do not come by a back edge.
fn entry(block: u32) -> u32 {
    2 * block
}

/// This one stands for all its threads.
fn inside(block: u32) -> u32 {
    2 * block + 1
}

impl<'a> Apart<'a> {
    /// `is_divergent` speaks of the branches within `scope`, and `in_group` within a wider group.
    pub fn new(
        (instances, first): (&'a [Instance<'a>], usize),
        scope: Scope,
        is_divergent: &[bool],
        in_group: Option<&Vec<bool>>,
    ) -> Option<Self> {
        group_of(&instances[0], scope)?;
        let (unit, starts) = (instances[0].unit, starts_of_constructs(instances));
        let group_branches = in_group.map_or(is_divergent, Vec::as_slice);
        // A merge block that a part of the group misses promises nothing to the rest.
        let live = pruned(&unit.body.flow, |(from, to)| unit.live.contains(from, to));
        let partial = controlling_branches(&unit.body.flow, Some(&live), group_branches);
        let of_group = spread(unit, &starts, group_branches, |merge| {
            partial[merge] == NONE
        });
        let (branches, of_group) = match in_group {
            None => (of_group, None),
            Some(_) => {
                let meets = |merge| of_group[entry(merge)] == NONE;
                (spread(unit, &starts, is_divergent, meets), Some(of_group))
            }
        };
        Some(Self {
            instances,
            first,
            branches,
            of_group,
        })
    }

    /// Why the threads at `site` of `instance` may be apart, if they part in that instance or in its
    /// callees. Otherwise a call on the way there has the reason.
    pub fn reason(&self, instance: &Instance<'_>, site: &CheckSite) -> Option<Reason> {
        let (body, frames) = (&instance.unit.body, &instance.unit.body.frames);
        let block = body.block_of(instance.frame.inst(site.at.inst));
        let branch = Some(self.branches[inside(block)]).filter(|&it| it != NONE)?;
        let terminator = body.original(body.terminator(branch)?);
        let own = instance
            .frame
            .inst(frames.lift_inst(instance.frame, terminator)?);
        let Location { calls, gap, .. } = Location::below(body, terminator, frames.depth(own));
        let number = frames.number_of(terminator);
        let home = &self.instances[number];
        let own_block = frames.lift_block(home.frame, Block(branch))?;
        Some(Reason::Apart {
            guard: guard(home, self.first + number, own_block.0),
            calls,
            gap,
            is_nested: (self.of_group.as_ref()).is_some_and(|it| it[inside(branch)] != NONE),
        })
    }
}

/// For each merge block of the unit, the node at which threads enter its construct, or else `NONE`.
fn starts_of_constructs(instances: &[Instance<'_>]) -> Table<u32> {
    let body = &instances[0].unit.body;
    let mut starts = Table::filled(body.num_blocks(), NONE);
    for Instance { frame, needs, .. } in instances {
        let head = |block: Block| frame.blocks.start + block.0;
        if let Some(promise) = &needs.reconvergence {
            for &(header, merge) in &promise.selections {
                starts[head(merge)] = inside(body.frames.tail(frame, header).0);
            }
            for &(header, merge) in &promise.loops {
                starts[head(merge)] = entry(head(header));
            }
        }
    }
    starts
}

/// For each node, the first divergent branch that leads there other than through a merge block where its
/// threads `meet`. Threads are as close together there as they were at the start of its construct.
fn spread(
    unit: &Prepared,
    starts: &Table<u32>,
    is_divergent: &[bool],
    meet: impl Fn(u32) -> bool + Copy,
) -> Table<u32> {
    let (flow, count) = (&unit.body.flow, unit.body.num_blocks());
    let search = &flow.cfg.search;
    let is_merge = move |block| starts[block] != NONE && meet(block);
    let target = |from, to| match search.is_ancestor(search.number[to], search.number[from]) {
        _ if !unit.live.contains(from, to) => None,
        true => Some(inside(to)),
        false => (!is_merge(to)).then_some(entry(to)),
    };
    let edges = flow.cfg.successors.pairs();
    let edges = edges.filter(|it| flow.cfg.is_reachable(it.0));
    let edges = edges.filter_map(|(from, to)| Some((inside(from), target(from, to)?)));
    let merges = (0..count).filter(|&it| is_merge(it));
    let edges = (edges.chain(merges.map(|it| (starts[it], entry(it)))))
        .chain((0..count).map(|it| (entry(it), inside(it))));
    let edges = Lists::group(2 * count, edges);

    let mut blamed = Table::filled(2 * count, NONE);
    let parts =
        |&it: &u32| is_divergent[it as usize] && flow.cfg.can_split(it) && unit.live.is_live(it);
    for branch in flow.forward_order(false).into_iter().filter(parts) {
        let successors = flow.cfg.successors[branch].iter();
        let mut pending: Vec<_> = successors.filter_map(|&it| target(branch, it)).collect();
        while let Some(node) = pending.pop() {
            if blamed[node] == NONE {
                blamed[node] = branch;
                pending.extend(&edges[node]);
            }
        }
    }
    blamed
}
