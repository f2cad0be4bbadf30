//! A first look at every function, without analysis: where threads start, and what they can reach.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;

use super::Context;
use super::context::is_in_selected;
use crate::ipa::References;
use crate::support::Table;
use crate::{Block, Declaration, Func, Inst, Place, Procedure, Value};

pub(super) struct Outline {
    pub functions: Vec<Sketch>,
    pub has_entry_point: bool,
    /// The functions that all threads enter together.
    pub starts: Vec<Func>,
    /// For each function, whether a thread that may meet a demand or a race can run it.
    pub is_reached: Table<bool>,
}

#[derive(Default)]
pub(super) struct Sketch {
    /// Whether it may have any [needs](Procedure::needs).
    pub has_needs: bool,
    /// The terminators that end a thread.
    pub discards: Vec<Inst>,
    /// See [`Needs::captures`](crate::Needs::captures).
    pub captures: Vec<Value>,
    pub is_entry_point: bool,
    /// Whether it is part of a library or a header, and not the user's.
    pub is_built_in: bool,
    /// Whether its debug information puts it in a compiler's or a vendor's header.
    pub is_in_header: bool,
    /// Whether a thread that starts in it is taken to end when it returns.
    pub is_last: bool,
    /// Whether the user has picked it, or has picked nothing.
    pub is_selected: bool,
    /// Whether it is an entry point whose data races are looked for.
    pub may_race: bool,
    wants_races: bool,
    has_demands: bool,
    has_place: bool,
    /// Whether it or a function that the compiler has inlined in it is selected.
    holds_selected: bool,
    /// Whether another file may call it, and it is to be checked for that.
    is_exported: bool,
}

impl Sketch {
    pub fn new<F: Procedure>(
        function: &F,
        declaration: Declaration,
        context: &impl Context<F>,
    ) -> Self {
        let (needs, place) = (function.needs(&()), context.own_place(function));
        let ends = (0..function.num_blocks()).map(Block::new);
        let ends = ends.filter(|&it| function.successors(it).next().is_none());
        let ends = ends.filter_map(|it| function.insts(it).last());
        let is_in_header = place.as_ref().is_some_and(|it| context.is_built_in(it));
        let is_selected = !context.has_selection() || context.is_selected(function);
        let mut insts =
            (needs.demands.iter().map(|it| it.0)).chain(function.calls().map(|it| it.0));
        let describes_sharing = function
            .meanings()
            .is_some_and(|it| it.geometry().describes_sharing);
        Self {
            has_needs: !needs.is_empty(),
            discards: ends.filter(|&it| function.is_discard(it)).collect(),
            is_entry_point: declaration.is_entry_point,
            is_built_in: is_in_header,
            is_in_header,
            is_last: false,
            is_selected,
            may_race: declaration.is_entry_point && describes_sharing,
            wants_races: context.wants_races() || context.asks_for_races(function),
            has_demands: !needs.demands.is_empty()
                || function
                    .meanings()
                    .is_some_and(|it| !it.lane_operations().is_empty()),
            has_place: place.is_some(),
            holds_selected: is_selected || insts.any(|it| is_in_selected(context, function, it)),
            is_exported: !(declaration.is_private || declaration.is_named_elsewhere)
                && context.checks_export(function),
            captures: needs.captures.clone(),
        }
    }
}

impl Outline {
    /// `functions` has an entry for each function of the program, and `places` gives the
    /// [`places_of_sites`] of one.
    pub fn new(
        mut functions: Vec<Sketch>,
        references: &References,
        has_selection: bool,
        places: &dyn Fn(Func) -> Vec<Vec<Place>>,
    ) -> Self {
        // Debug information on some functions and not on others means a library was linked in.
        if functions.iter().any(|it| it.has_place) {
            (functions.iter_mut()).for_each(|it| it.is_built_in |= !it.has_place);
        }
        let wants_races = functions.iter().any(|it| it.wants_races);
        (functions.iter_mut()).for_each(|it| it.may_race &= wants_races);
        let declaration = |id: &Func| references.declarations[id.0];
        let callers = references.named.reversed();
        let such =
            |holds: &dyn Fn(&Func) -> bool| Vec::from_iter(references.definitions().filter(holds));
        let leading_to = |seeds: Vec<Func>| callers.reached_from(seeds.iter().map(|it| it.0));
        let leads_to_demand = leading_to(such(&|id| functions[id.index()].has_demands));

        let mut starts = such(&|id| declaration(id).is_entry_point);
        let has_entry_point = !starts.is_empty();
        let is_called = references.named.reached_from(starts.iter().map(|it| it.0));
        // A function that the compiler has inlined, as clang does with `__forceinline__`, is called too.
        let inlined = LazyCell::new(|| {
            let callers = such(&|id| is_called[id.0] && leads_to_demand[id.0]);
            let sites = callers.into_iter().flat_map(places);
            FxHashSet::from_iter(sites.flat_map(|it| it.into_iter().rev().skip(1)))
        });
        let is_inlined = |id| {
            let mut own = places(id).into_iter().filter_map(|mut it| it.pop());
            own.any(|it| inlined.contains(&it))
        };
        let is_export = |id: &Func| {
            let sketch = &functions[id.index()];
            let may_matter = sketch.is_exported && !sketch.is_built_in && leads_to_demand[id.0];
            !has_entry_point || may_matter && !is_called[id.0] && !is_inlined(*id)
        };
        starts.extend(outermost(references, &starts, such(&is_export)));
        // An export gets the benefit of the doubt: its caller may do nothing after it.
        (starts.iter()).for_each(|id| functions[id.index()].is_last = has_entry_point);
        starts.extend(such(&|id| declaration(id).is_parallel_region));
        if has_selection {
            let leads_to_selected = leading_to(such(&|id| functions[id.index()].holds_selected));
            starts.retain(|id| leads_to_selected[id.0]);
            let selected = such(&|id| functions[id.index()].is_selected);
            starts.extend(outermost(references, &starts, selected));
        }
        let held = such(&|id| declaration(id).is_named_elsewhere && !is_launched(declaration(id)));
        let roots = starts.iter().chain(&held).map(|it| it.0);
        let roots = roots.filter(|&it| leads_to_demand[it] || functions[it as usize].may_race);
        Self {
            is_reached: references.named.reached_from(roots),
            functions,
            has_entry_point,
            starts,
        }
    }
}

/// The places of each operation of `function` that needs other threads, and of each call.
pub(super) fn places_of_sites<F: Procedure>(
    function: &F,
    context: &impl Context<F>,
) -> Vec<Vec<Place>> {
    let demands = function.needs(&()).demands.into_iter().map(|it| it.0);
    let sites = demands.chain(function.calls().map(|it| it.0));
    sites.map(|it| context.places(function, it)).collect()
}

/// Whether whoever has its address starts all the threads there together.
pub(super) fn is_launched(declaration: Declaration) -> bool {
    declaration.is_entry_point || declaration.is_parallel_region
}

/// Enough of the `candidates` to reach all those that `starts` do not. The ones that no function
/// names are taken first.
fn outermost(references: &References, starts: &[Func], mut candidates: Vec<Func>) -> Vec<Func> {
    candidates.sort_by_key(|id| references.is_referenced[id.0]);
    let mut is_seen = references.named.reached_from(starts.iter().map(|it| it.0));
    candidates.retain(|id| {
        let is_new = !is_seen[id.0];
        references.named.flood([id.0], &mut is_seen);
        is_new
    });
    candidates
}
