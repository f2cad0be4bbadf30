//! Turns the functions that threads can reach into *units*: bodies with their callees inlined, which
//! the engine takes as one. A function whose every call is inlined needs no unit of its own.

use rustc_hash::{FxHashMap, FxHashSet};

use super::References;
use super::budget::Budget;
use super::layouts::{layout, prepare_launched};
use super::references::function_in;
use crate::body::{Axes, Body, BodyRef, Call, Clients, ThreadLayout};
use crate::memory::PointsTo;
use crate::scopes::{Prepared, Purpose};
use crate::support::Table;
use crate::{Func, Launches, Source, Storage, Workers};

/// A function that is called through a pointer can pass on another, so many times.
const MAX_POINTER_ROUNDS: usize = 4;
/// Such calls may double a unit, and add this many instructions.
const FREE_POINTER_INSTS: usize = 1 << 14;

pub(crate) struct Expansion {
    pub references: References,
    /// The functions in which threads start, among those that are kept.
    pub roots: FxHashSet<Func>,
    /// The functions that are kept, as they were lowered.
    pub bodies: FxHashMap<Func, Body>,
    pub units: FxHashMap<Func, Prepared>,
    pub launches: FxHashMap<Func, Launches>,
    /// For each axis, the functions that lead to a read of an id or a size along it.
    reading: [Table<bool>; 3],
    ways_in: FxHashMap<Func, WaysIn>,
}

/// How threads come into a function that is kept.
#[derive(Default)]
struct WaysIn {
    is_inlined: bool,
    /// For each parameter, the constant or the regions that all the calls pass which are not inlined.
    /// `None` if there is no such call.
    arguments: Option<Vec<Option<Source>>>,
    /// What holds in all the units that make such a call.
    layout: Option<ThreadLayout>,
    /// Its address gets where it is not followed.
    is_taken: bool,
}

impl Expansion {
    /// `bodies` has all that `roots` lead to. Callers come first, since what they leave of their
    /// calls decides which other units there are.
    pub fn new(
        references: References,
        (mut bodies, launches): (FxHashMap<Func, Body>, FxHashMap<Func, Launches>),
        mut roots: FxHashSet<Func>,
        (clients, purpose): (&(dyn Clients + Sync), Purpose<'_>),
        workers: &impl Workers,
    ) -> Self {
        let has_globals = |body: &Body| {
            (body.variables.iter()).any(|it| matches!(it.storage, Storage::Global { .. }))
        };
        let naming = bodies.iter().filter(|it| has_globals(it.1));
        let naming: Vec<_> = naming.map(|it| it.0.0).collect();
        let callers = references.named.reversed();
        let may_name = callers.reached_from(naming);
        let axes: Vec<_> = bodies.iter().map(|it| (it.0.0, it.1.axes_read())).collect();
        let reading = [0, 1, 2]
            .map(|axis| callers.reached_from(axes.iter().filter(|it| it.1[axis]).map(|it| it.0)));
        for call in bodies.values_mut().flat_map(|it| &mut it.interface.calls) {
            call.may_name_globals =
                may_name[call.callee.0] || !references.declarations[call.callee.0].has_body;
        }
        let budget = Budget::new(&references, &bodies);
        roots.retain(|id| bodies.contains_key(id));
        let mut ways_in: FxHashMap<_, WaysIn> =
            bodies.keys().map(|&it| (it, WaysIn::default())).collect();
        for (from, to) in references.named.pairs().take_while(|_| !bodies.is_empty()) {
            if let Some(ways) = ways_in.get_mut(&Func(to))
                && (references.is_recursive[to] || !bodies.contains_key(&Func(from)))
            {
                (ways.arguments, ways.layout) = (Some(Vec::new()), Some(ThreadLayout::default()));
            }
        }
        let mut this = Self {
            references,
            roots,
            bodies,
            units: FxHashMap::default(),
            launches,
            reading,
            ways_in,
        };
        // The units that no caller bears on are made all at once, so that no level waits for them.
        let is_open =
            |id: &Func| this.roots.contains(id) || !this.references.declarations[id.0].is_private;
        let levels = this.references.groups.iter().rev().flatten().copied();
        let open = Vec::from_iter(levels.filter(|it| this.bodies.contains_key(it) && is_open(it)));
        let units = workers.map(&open, |id| this.expand(id, &budget, clients, purpose));
        (open.into_iter().zip(units)).for_each(|(id, unit)| this.add(id, unit));
        for level in (0..this.references.groups.len()).rev() {
            let mut wanted = this.references.groups[level].clone();
            wanted.retain(|&id| !this.units.contains_key(&id) && this.needs_unit(id));
            let units = workers.map(&wanted, |id| this.expand(id, &budget, clients, purpose));
            (wanted.into_iter().zip(units)).for_each(|(id, unit)| this.add(id, unit));
        }
        this
    }

    fn needs_unit(&self, id: Func) -> bool {
        self.ways_in
            .get(&id)
            .is_some_and(|ways| !ways.is_inlined || ways.is_taken || ways.arguments.is_some())
    }

    /// Whether a call of it may be left that is not inlined.
    pub fn is_called(&self, id: Func) -> bool {
        (self.ways_in.get(&id)).map_or(self.references.is_referenced[id.0], |it| {
            it.arguments.is_some()
        })
    }

    /// How the threads of the root `id` are arranged under `launches`, if it uses all the axes that it reads.
    pub fn layout_of_root(&self, id: Func, launches: &Launches) -> ThreadLayout {
        let axes = (!self.references.is_referenced[id.0]).then(|| self.axes_read([id]));
        layout(&self.bodies[&id], launches, axes)
    }

    fn axes_read(&self, functions: impl IntoIterator<Item = Func> + Clone) -> Axes {
        [0, 1, 2].map(|axis| {
            functions
                .clone()
                .into_iter()
                .any(|it| self.reading[axis][it.0])
        })
    }

    /// Whether a unit lets its address go.
    pub fn is_taken(&self, id: Func) -> bool {
        self.ways_in.get(&id).is_some_and(|it| it.is_taken)
    }

    fn expand(
        &self,
        id: Func,
        budget: &Budget,
        clients: &dyn Clients,
        purpose: Purpose<'_>,
    ) -> Prepared {
        let (references, ways) = (&self.references, &self.ways_in[&id]);
        let mut body = self.bodies[&id].clone();
        let (none, is_root) = (Launches::default(), self.roots.contains(&id));
        let launches = self.launches.get(&id).unwrap_or(&none);
        let inline = |body| self.inline(body, budget, clients, purpose);
        if is_root && !references.is_referenced[id.0] {
            let of_calls =
                |it: &Prepared| self.axes_read(it.body.interface.calls.iter().map(|it| it.callee));
            return prepare_launched((body, launches, self.axes_read([id])), inline, of_calls);
        }
        body.layout = layout(&body, launches, None);
        if references.declarations[id.0].is_private && !ways.is_taken && !is_root {
            if let Some(inherited) = ways
                .layout
                .as_ref()
                .filter(|it| !it.arrangements.is_empty())
            {
                body.layout = inherited.clone();
            }
            let parameters = body.interface.parameters.iter();
            for (parameter, &passed) in parameters.zip(ways.arguments.iter().flatten()) {
                if let Some(stated) = parameter.and_then(|it| body.stated.get_mut(it.index())) {
                    *stated = passed.or(*stated);
                }
            }
        }
        inline(body)
    }

    fn inline(
        &self,
        mut body: Body,
        budget: &Budget,
        clients: &dyn Clients,
        purpose: Purpose<'_>,
    ) -> Prepared {
        let (references, id) = (&self.references, body.function());
        let size = |callee| budget.inlined_size(references, callee);
        let (mut room, mut round) = (None, 0);
        body.reserve(budget.size(id));
        loop {
            body.inline(|callee| size(callee).map(|_| &self.bodies[&callee]));
            let points_to = PointsTo::new(body.with_clients(clients));
            let room = room.get_or_insert(FREE_POINTER_INSTS + body.insts.len());
            let mut calls = calls_through_pointers(body.with_clients(clients), &points_to);
            calls.retain(|call| {
                let left = size(call.callee).and_then(|it| room.checked_sub(it));
                left.map(|left| *room = left).is_some()
            });
            if calls.is_empty() || round == MAX_POINTER_ROUNDS {
                let is_called = references.is_referenced[id.0];
                return Prepared::new((body, points_to), clients, purpose, is_called);
            }
            (body.refinable).retain(|inst| calls.binary_search_by_key(inst, |it| it.inst).is_err());
            body.interface.calls.append(&mut calls);
            body.interface.calls.sort_by_key(|it| it.inst);
            round += 1;
        }
    }

    fn add(&mut self, id: Func, unit: Prepared) {
        let mut taken = Vec::new();
        let functions: FxHashSet<_> = unit.body.frames.list.iter().map(|it| it.function).collect();
        for function in functions {
            self.ways_in.entry(function).or_default().is_inlined |= function != id;
            let mentions = self.references.mentions(&self.bodies[&function]);
            taken.extend(mentions.hidden);
            let followed = mentions.followed.into_iter();
            taken.extend(followed.filter(|&it| unit.points_to.has_escaped(it)));
        }
        for call in &unit.body.interface.calls {
            taken.extend(call.arguments.iter().copied().filter_map(function_in));
            let Some(ways) = self.ways_in.get_mut(&call.callee) else {
                continue;
            };
            let own = &unit.body.layout;
            ways.layout = Some(
                ways.layout
                    .take()
                    .map_or_else(|| own.clone(), |it| it.join(own)),
            );
            let count = self
                .bodies
                .get(&call.callee)
                .map(|it| it.interface.parameters.len());
            if count != Some(call.arguments.len()) {
                ways.arguments = Some(Vec::new());
            }
            let known = call.arguments.iter().map(|&it| unit.points_to.known(it));
            let first = || known.clone().collect();
            let all = ways.arguments.get_or_insert_with(first);
            (all.iter_mut().zip(known)).for_each(|(all, own)| *all = either(*all, own));
        }
        for function in taken {
            let ways = self.ways_in.entry(function);
            ways.and_modify(|it| it.is_taken = true);
        }
        self.units.insert(id, unit);
    }
}

/// What holds of two arguments.
fn either(a: Option<Source>, b: Option<Source>) -> Option<Source> {
    match (a?, b?) {
        (Source::Pointer(a), Source::Pointer(b)) => Some(Source::Pointer(a.union(b))),
        (it @ Source::Pointer(_), Source::Bits(0)) | (Source::Bits(0), it @ Source::Pointer(_)) => {
            Some(it)
        }
        (a, b) => (a == b).then_some(a),
    }
}

/// The indirect calls whose pointers are constants, in order.
fn calls_through_pointers(body: BodyRef<'_>, points_to: &PointsTo) -> Vec<Call> {
    let resolve = |&inst| {
        let (meanings, own, frame) = body.ask(inst)?;
        let refined = meanings.refine(own, &points_to.within(body, frame));
        let callee = refined.callee?;
        let arguments = body.clients.call_arguments(frame.function, own).into_iter();
        let arguments = arguments.enumerate();
        let arguments = arguments.map(|(position, value)| match value {
            Some(value) => Source::Value(frame.value(value)),
            None => meanings.constant_operand(own, position),
        });
        Some(Call {
            inst,
            callee,
            arguments: arguments.collect(),
            may_name_globals: true,
        })
    };
    // Nearly no body has such a constant.
    let candidates = body.refinable.iter();
    let candidates = candidates.take_while(|_| points_to.has_functions);
    candidates.filter_map(resolve).collect()
}
