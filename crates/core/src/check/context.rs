//! What a check asks of its caller and of the program's functions.

use rustc_hash::FxHashMap;

use super::Point;
use crate::body::Clients;
use crate::{Facts, Func, Inst, Needs, Place, Procedure};

/// What a check asks of its caller, who can read the sources of the functions `F`. `()` knows
/// nothing.
pub trait Context<F>: Sync {
    /// Where `inst` comes from, as in [`Listing::places`](crate::Listing::places).
    fn places(&self, function: &F, inst: Inst) -> Vec<Place> {
        let _ = (function, inst);
        Vec::new()
    }

    /// Where `function` is defined.
    fn own_place(&self, function: &F) -> Option<Place> {
        let _ = function;
        None
    }

    /// Whether the user wants only the findings on paths through some functions.
    fn has_selection(&self) -> bool {
        false
    }

    /// Whether `function` is one of those.
    fn is_selected(&self, function: &F) -> bool {
        let _ = function;
        false
    }

    /// Whether `place` lies in one of those, which the compiler may have inlined.
    fn is_selected_place(&self, place: &Place) -> bool {
        let _ = place;
        false
    }

    /// Whether to check `function`, which is exported and which no entry point calls, as one that
    /// all the threads of another file's kernel call together.
    fn checks_export(&self, function: &F) -> bool {
        let _ = function;
        false
    }

    /// Whether code that lacks the body of that `function` may call it. None does if it is defined in
    /// a header.
    fn may_have_unseen_callers(&self, function: &F) -> bool {
        let _ = function;
        true
    }

    /// Whether the source says something of the findings behind `call`, as a comment that allows
    /// them does. The paths through such a call get findings of their own.
    fn is_annotated(&self, function: &F, call: Inst) -> bool {
        let _ = (function, call);
        false
    }

    /// Whether to look for [data races](super::Race).
    fn wants_races(&self) -> bool {
        true
    }

    /// Whether they are looked for all the same, in every kernel, because the source of `function` asks for it.
    fn asks_for_races(&self, function: &F) -> bool {
        let _ = function;
        false
    }

    /// Whether `place` lies in a compiler's or a vendor's header, and not in the user's code.
    fn is_built_in(&self, place: &Place) -> bool {
        let _ = place;
        false
    }
}

impl<F> Context<F> for () {}

/// Whether `inst` is part of a selected function that the compiler has inlined.
pub(super) fn is_in_selected<F>(context: &impl Context<F>, function: &F, inst: Inst) -> bool {
    context.has_selection()
        && (context.places(function, inst).iter()).any(|it| context.is_selected_place(it))
}

/// The functions with their [`Context`], so that the checks are compiled once for all IRs.
pub(super) trait Questions: Sync {
    fn clients(&self) -> &dyn Clients;
    fn needs(&self, function: Func, facts: &dyn Facts) -> Needs;
    fn encloses(&self, branch: Point, inst: Inst) -> Option<bool>;
    fn places(&self, at: Point) -> Vec<Place>;
    /// Its innermost place in the user's source.
    fn users_place(&self, at: Point) -> Option<Place>;
    fn is_in_selected(&self, at: Point) -> bool;
    fn is_annotated(&self, call: Point) -> bool;
}

impl<F: Procedure + Sync, C: Context<F>> Questions for (&FxHashMap<Func, F>, &C) {
    fn clients(&self) -> &dyn Clients {
        self.0
    }

    fn needs(&self, function: Func, facts: &dyn Facts) -> Needs {
        self.0[&function].needs(facts)
    }

    fn encloses(&self, branch: Point, inst: Inst) -> Option<bool> {
        self.0[&branch.function].encloses(branch.inst, inst)
    }

    fn places(&self, at: Point) -> Vec<Place> {
        self.1.places(&self.0[&at.function], at.inst)
    }

    fn users_place(&self, at: Point) -> Option<Place> {
        let mut places = self.places(at).into_iter();
        places.find(|it| !self.1.is_built_in(it))
    }

    fn is_in_selected(&self, at: Point) -> bool {
        is_in_selected(self.1, &self.0[&at.function], at.inst)
    }

    fn is_annotated(&self, call: Point) -> bool {
        self.1.is_annotated(&self.0[&call.function], call.inst)
    }
}
