//! A kernel's accesses, and all that orders them.

use std::cell::LazyCell;
use std::ops::Deref;

use rustc_hash::FxHashSet;

use super::bases::Bases;
use super::forwarding::Forwarding;
use crate::graph::controlling_branches;
use crate::ipa::UnitRef;
use crate::slice::{Id, MAX_BYTES, Slice, Step};
use crate::support::{Lists, NONE, Table};
use crate::{
    Assertion, Atomicity, Block, Inst, InstKind, Regions, Scope, Synchronization, Uniformity, Value,
};

/// What a [marked](Step::Marked) instruction does.
#[derive(Clone, Copy)]
pub(super) enum Event {
    /// See [`Synchronization::Barrier`].
    Barrier {
        scope: Scope,
        regions: Option<Regions>,
        mask: Option<Id>,
    },
    Fence(Regions),
    CommitCopies,
    AwaitCopies {
        commits: bool,
    },
    Unknown,
    /// No valid launch gets here.
    Trap,
    /// In a valid launch this is not 0.
    Assume(Id),
}

impl Event {
    pub fn operand(self) -> Option<Id> {
        match self {
            Self::Barrier { mask, .. } => mask,
            Self::Assume(condition) => Some(condition),
            _ => None,
        }
    }
}

/// An [`Extent`](crate::Extent) of a slice.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub count: Id,
    pub unit: u32,
    pub rows: u32,
    pub stride: Id,
    pub group: Option<Scope>,
    pub is_asynchronous: bool,
}

impl Extent {
    /// Those of a row of `count` elements, unless they are none or too many.
    pub fn bytes(self, count: u64) -> Option<u32> {
        let bytes = u32::try_from(count).ok()?.checked_mul(self.unit)?;
        (1..=MAX_BYTES).contains(&bytes).then_some(bytes)
    }
}

pub(super) struct Kernel<'a> {
    slice: Slice<'a>,
    /// Within a workgroup, and within a subgroup.
    verdicts: [&'a Uniformity<'a>; 2],
    pub events: Vec<(Inst, Event)>,
    /// For each site.
    pub bases: Vec<Bases>,
    /// For each site, what it writes.
    pub stored: Vec<Option<Id>>,
    /// The same as a store and its operand. Where that is [read back](Forwarding) from the thread's own array,
    /// they are those that have put it there.
    pub stores: Vec<Option<(Inst, Value)>>,
    /// For each site, [what decides that](crate::MemoryOperation::stored_from).
    pub stored_from: Vec<Option<Id>>,
    /// For each site, what it [adds](crate::MemoryOperation::added).
    pub added: Vec<Option<Id>>,
    pub extents: Vec<Option<Extent>>,
    /// The edges that a thread can take.
    pub edges: Lists,
    /// For each block, whether a thread that enters it may still access memory or wait for others.
    pub has_work_ahead: Table<bool>,
    /// Whether the lanes of a subgroup run each instruction together.
    pub is_in_step: bool,
}

impl<'a> Deref for Kernel<'a> {
    type Target = Slice<'a>;

    fn deref(&self) -> &Slice<'a> {
        &self.slice
    }
}

impl<'a> Kernel<'a> {
    pub fn new(unit: UnitRef<'a>, verdicts: [&'a Uniformity<'a>; 2]) -> Self {
        let (body, unit) = (unit.prepared.body.with_clients(unit.clients), unit.prepared);
        let (mut events, mut stored, mut added) = (Vec::new(), Vec::new(), Vec::new());
        let (mut stores, mut stored_from, mut extents) = (Vec::new(), Vec::new(), Vec::new());
        let slice = Slice::new(unit, body, Scope::Workgroup, |definitions, sites| {
            let forwarding = LazyCell::new(|| Forwarding::new(unit, body));
            for site in sites {
                let (own, frame) = (&site.operation, body.frames.of_inst(site.inst));
                let value = own.stored.and_then(|it| frame.source(it).as_value());
                stores.push(value.map(|it| {
                    forwarding
                        .stored(it, definitions)
                        .unwrap_or((site.inst, it))
                }));
                let mut add = |source| definitions.add_clients(site.inst, source);
                stored.push(own.stored.map(&mut add));
                stored_from.push(own.stored_from.map(&mut add));
                added.push(own.added.map(&mut add));
                extents.push(own.extent.map(|it| Extent {
                    count: add(it.count),
                    unit: it.unit,
                    rows: it.rows,
                    stride: add(it.stride),
                    group: it.group,
                    is_asynchronous: it.is_asynchronous,
                }));
            }
            let may_order =
                |&it: &Inst| body.kind(it) != InstKind::Phi && body.frames.entered_by(it).is_none();
            for inst in unit.live_originals().filter(may_order) {
                let Some((meanings, own, frame)) = body.ask(inst) else {
                    continue;
                };
                match body.assertion(inst) {
                    Some(Assertion::Fails) => events.push((inst, Event::Trap)),
                    Some(Assertion::Holds(condition)) => {
                        events.push((inst, Event::Assume(definitions.add(condition))))
                    }
                    None => {
                        for it in meanings.synchronization(own, &unit.points_to.within(body, frame))
                        {
                            let event = match it {
                                Synchronization::Barrier {
                                    scope,
                                    regions,
                                    mask,
                                } => {
                                    let mask = mask.map(|it| definitions.add_clients(inst, it));
                                    Event::Barrier {
                                        scope,
                                        regions,
                                        mask,
                                    }
                                }
                                Synchronization::Fence(regions) => Event::Fence(regions),
                                Synchronization::CommitCopies => Event::CommitCopies,
                                Synchronization::AwaitCopies { commits } => {
                                    Event::AwaitCopies { commits }
                                }
                                Synchronization::Unknown => Event::Unknown,
                            };
                            events.push((inst, event));
                        }
                    }
                }
            }
            events.iter().map(|it| it.0).collect()
        });
        let cfg = &body.flow.cfg;
        let is_live =
            |&(from, to): &(u32, u32)| cfg.is_reachable(from) && unit.live.contains(from, to);
        let edges = Lists::group(cfg.num_blocks(), cfg.successors.pairs().filter(is_live));
        let waits = events
            .iter()
            .filter(|it| matches!(it.1, Event::Barrier { .. } | Event::Unknown));
        let work = slice
            .sites
            .iter()
            .map(|it| it.inst)
            .chain(waits.map(|it| it.0));
        Self {
            verdicts,
            bases: Bases::of_all(&slice),
            stored,
            stores,
            stored_from,
            added,
            extents,
            has_work_ahead: edges
                .reversed()
                .reached_from(work.map(|it| body.block_of(it))),
            edges,
            is_in_step: body.layout.geometry.is_in_step,
            events,
            slice,
        }
    }

    /// Those within `scope`, which is the workgroup or the subgroup.
    pub fn verdicts(&self, scope: Scope) -> &Uniformity<'a> {
        self.verdicts[usize::from(scope == Scope::Subgroup)]
    }

    pub fn is_uniform(&self, id: Id, scope: Scope) -> bool {
        let definition = &self.definitions[id];
        definition.value.map_or(definition.inst.is_none(), |it| {
            !self.verdicts(scope).is_divergent(it)
        })
    }

    /// Those of `site`, or of each of its rows, if they are the same in every run.
    pub fn bytes(&self, site: usize) -> Option<u32> {
        let of_row = |it: Extent| it.bytes(self.constant(it.count)? as u64);
        self.sites[site]
            .operation
            .bytes
            .or_else(|| of_row(self.extents[site]?))
    }

    /// The threads that make the access of `site` together.
    pub fn group(&self, site: usize) -> Option<Scope> {
        self.extents[site]?.group
    }

    pub fn is_asynchronous(&self, site: usize) -> bool {
        self.extents[site].is_some_and(|it| it.is_asynchronous)
    }

    /// What decides the bytes of `site`, besides its address.
    pub fn sizes(&self, site: usize) -> impl Iterator<Item = Id> {
        self.extents[site]
            .into_iter()
            .flat_map(|it| [it.count, it.stride])
    }

    /// What decides the value that `site` writes.
    pub fn value(&self, site: usize) -> Option<Id> {
        self.stored[site]
            .or(self.stored_from[site])
            .or(self.added[site])
    }

    /// See [`Meanings::unsigned_parameters`](crate::Meanings::unsigned_parameters).
    pub fn unsigned_parameters(&self) -> Vec<Id> {
        let first = self
            .body
            .insts(self.body.flow.cfg.entry())
            .find(|&it| self.body.is_original(it));
        let Some((meanings, _, frame)) = first.and_then(|it| self.body.ask(it)) else {
            return Vec::new();
        };
        let values = Vec::from_iter(
            meanings
                .unsigned_parameters()
                .into_iter()
                .map(|it| frame.value(it)),
        );
        let is_among = |&id: &Id| {
            let own = &self.definitions[id];
            matches!(own.operation, crate::slice::Operation::Argument)
                && own.value.is_some_and(|it| values.contains(&it))
        };
        self.inputs().filter(is_among).collect()
    }

    /// The instructions that may access any memory.
    pub fn unseen_code(&self) -> impl Iterator<Item = Inst> {
        self.events
            .iter()
            .filter(|it| matches!(it.1, Event::Unknown))
            .map(|it| it.0)
    }

    /// Whether two sites race if they meet unordered.
    pub fn may_conflict(&self, first: usize, second: usize) -> bool {
        let [a, b] = [first, second].map(|it| &self.sites[it].operation);
        (a.is_write || b.is_write)
            && !(a.atomicity == Atomicity::Atomic && b.atomicity == Atomicity::Atomic)
            && self.common_regions(first, second) != Regions::NONE
            && self.bases[first].may_meet(&self.bases[second])
    }

    pub fn common_regions(&self, first: usize, second: usize) -> Regions {
        let is_common = |&region: &Regions| {
            [first, second]
                .iter()
                .all(|&it| self.bases[it].regions.overlaps(region))
        };
        [Regions::GLOBAL, Regions::SHARED]
            .into_iter()
            .filter(is_common)
            .fold(Regions::NONE, Regions::union)
    }

    /// Two sites as a key: a write first, and of two writes the lower.
    pub fn pair(&self, a: usize, b: usize) -> (usize, usize) {
        let key = |site: usize| (!self.sites[site].operation.is_write, site);
        if key(a) <= key(b) { (a, b) } else { (b, a) }
    }

    /// `roots`, and all that they are computed from.
    pub fn sources_of(&self, roots: impl IntoIterator<Item = Id>) -> Vec<bool> {
        let (mut pending, mut is_source) =
            (Vec::from_iter(roots), vec![false; self.definitions.len()]);
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut is_source[id], true) {
                pending.extend(self.operation(id).operands());
            }
        }
        is_source
    }

    /// A barrier of the workgroup that a branch on the result of `site` decides about.
    pub fn barrier_guarded_by(&self, site: usize) -> Option<Inst> {
        let count = self.definitions.len() as u32;
        let is_result = |&id: &u32| {
            let definition = &self.definitions[id as Id];
            definition.value.is_some() && definition.inst == Some(self.sites[site].inst)
        };
        let follows = self.users().reached_from((0..count).filter(is_result));
        let is_divergent: Vec<_> = self
            .blocks
            .iter()
            .map(|it| it.condition.is_some_and(|it| follows[it as u32]))
            .collect();
        let branches = controlling_branches(&self.body.flow, None, &is_divergent);
        let mut barriers = self.events.iter().filter(|it| {
            matches!(
                it.1,
                Event::Barrier {
                    scope: Scope::Workgroup,
                    ..
                }
            )
        });
        Some(
            barriers
                .find(|it| branches[self.body.block_of(it.0)] != NONE)?
                .0,
        )
    }

    /// The definitions that lie in a cycle, and are used outside the innermost one.
    pub fn live_outs(&self) -> FxHashSet<Id> {
        let cycles = self.body.flow.cycles();
        let mut found = FxHashSet::default();
        for (block, code) in (0..).zip(&self.blocks) {
            let used = code.steps.iter().flat_map(|step| match *step {
                Step::Access(site) => Vec::from_iter(self.sizes(site).chain(self.value(site))),
                Step::Marked(event) => Vec::from_iter(self.events[event].1.operand()),
                Step::Define(_) => Vec::new(),
            });
            let used = used.chain(code.condition).chain(
                code.definitions()
                    .flat_map(|it| self.operation(it).operands()),
            );
            found.extend(used.filter(|&id| {
                let home = self.block_of(id).and_then(|it| cycles.innermost(Block(it)));
                home.is_some_and(|it| !cycles.contains(it, Block(block)))
            }));
        }
        found
    }
}
