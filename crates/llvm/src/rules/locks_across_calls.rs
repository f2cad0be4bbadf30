//! What the core needs to follow locks through the calls of a module.

use std::borrow::Cow;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use wavelens_core::describe::{CallGraph, Locks, MemoryEvent};
use wavelens_core::{Block, Func, Graph};
use wavelens_targets::Subtarget;

use super::traps::always_trapping;
use super::{Classifier, Rules, TargetRules};
use crate::module::{Function, Module};
use crate::program::named_functions;

/// Only for a module in which a body names a definition.
pub(super) struct ModuleLocks {
    locks: Locks,
    /// The calls that `locks` follows.
    calls: CallGraph,
    /// For each function, whether a body names it in any other way, as by taking its address.
    has_other_uses: Vec<bool>,
    /// For each function. Empty if the module has no trap.
    always_traps: Vec<bool>,
}

/// A body's control-flow graph, which outlives the body.
struct Edges(Vec<Vec<Block>>);

impl Graph for Edges {
    fn num_blocks(&self) -> usize {
        self.0.len()
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.0[block.index()].iter().copied()
    }
}

fn callees(events: &[(Block, MemoryEvent)]) -> impl Iterator<Item = Func> {
    events.iter().filter_map(|it| match it.1 {
        MemoryEvent::Call(callee) => Some(callee),
        _ => None,
    })
}

/// The functions that are `named` more often than they are `called`.
fn not_only_called(named: Vec<Func>, called: impl Iterator<Item = Func>) -> Vec<Func> {
    let mut surplus = FxHashMap::<Func, isize>::default();
    named
        .into_iter()
        .for_each(|it| *surplus.entry(it).or_default() += 1);
    called.for_each(|it| *surplus.entry(it).or_default() -= 1);
    surplus
        .into_iter()
        .filter(|it| it.1 > 0)
        .map(|it| it.0)
        .collect()
}

impl Rules {
    /// See [`TargetRules::has_unfollowed_use`].
    pub(crate) fn has_unfollowed_use(&self, function: Func) -> bool {
        self.0
            .as_ref()
            .is_some_and(|it| it.has_unfollowed_use(function))
    }

    /// The calls through which locks are followed, if there are any.
    pub(crate) fn followed_calls(&self) -> Option<&CallGraph> {
        Some(&self.0.as_ref()?.locks.as_ref()?.calls)
    }
}

impl TargetRules {
    /// Whether a body names `function` other than in a call through which locks are followed.
    pub(super) fn has_unfollowed_use(&self, function: Func) -> bool {
        self.locks
            .as_ref()
            .is_some_and(|it| it.has_other_uses[function.index()])
    }

    /// Whether no call of `function` returns without having trapped.
    pub(super) fn always_traps(&self, function: Func) -> bool {
        self.locks
            .as_ref()
            .is_some_and(|it| it.always_traps.get(function.index()) == Some(&true))
    }

    /// Those of the module, or else those for a function by itself.
    pub(super) fn locks_for(&self, subtarget: Subtarget) -> Cow<'_, Locks> {
        let alone = || Locks::default().with_lanes_in_turns(subtarget.may_have_independent_lanes());
        (self.locks.as_ref()).map_or_else(|| Cow::Owned(alone()), |it| Cow::Borrowed(&it.locks))
    }

    /// This reads once more each body that names a definition or is named, if there are any.
    pub(super) fn locks_across_calls(&self, module: &Module<'_>) -> Option<ModuleLocks> {
        let definitions = || module.functions().filter(|it| it.is_definition());
        if !definitions().any(|it| self.is_named_in_bodies(it)) {
            return None;
        }
        let outline = |index: usize| {
            let named = named_functions(module, module.functions[index].body.range());
            let named = named.filter(|it| module.function_at(it.index()).is_definition());
            let named: Vec<_> = named.collect();
            let function = module.function_at(index);
            (!named.is_empty() || self.is_named_in_bodies(function)).then_some(())?;
            // A body that is damaged gets its error when it is analysed.
            let body = function.unverified_body().ok()?;
            let subtarget = self.stated_subtarget(function);
            let classifier = Classifier::new(self, &body, subtarget, None);
            let mut events = classifier.events(true).0;
            events.retain(|it| it.1 != MemoryEvent::Load);
            let others = not_only_called(named, callees(&events));
            let edges = body.blocks().map(|it| body.successors(it).collect());
            Some((
                (Edges(edges.collect()), events),
                (others, classifier.trapping_blocks()),
            ))
        };
        let (bodies, others): (Vec<_>, Vec<_>) = (0..module.functions.len())
            .into_par_iter()
            .map(|index| outline(index).unzip())
            .unzip();
        let (others, traps): (Vec<_>, Vec<_>) =
            others.into_iter().map(Option::unwrap_or_default).unzip();
        let mut has_other_uses = vec![false; bodies.len()];
        (others.iter().flatten()).for_each(|it| has_other_uses[it.index()] = true);
        let calls = bodies
            .iter()
            .map(|body| body.iter().flat_map(|it| callees(&it.1)));
        let calls = CallGraph::new(calls);
        let takes_turns = |it: Function<'_>| self.stated_subtarget(it).may_have_independent_lanes();
        let locks = Locks::default().with_lanes_in_turns(definitions().any(takes_turns));
        Some(ModuleLocks {
            locks: locks.across_calls(&bodies, &calls),
            always_traps: always_trapping(&bodies, &traps, &calls),
            calls,
            has_other_uses,
        })
    }
}
