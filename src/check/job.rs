//! Checks one program, or advises on it.

use anyhow::Result;
use wavelens_core::advise::advise;
use wavelens_core::check::{Context, Lint, check};
use wavelens_core::{Cached, Inst, Listing, Place, RayonPool};
use wavelens_driver::{AnyProgram, Selection, Source};
use wavelens_report::findings::{Checked, Level, Levels, Reader};

use super::Goal;

pub fn run(
    source: &Source,
    program: &AnyProgram<'_>,
    selection: &Selection,
    levels: &Levels,
    goal: Goal,
) -> Result<Checked> {
    let sources = source.sources(program);
    let context = Selected {
        reader: Reader::new(&sources)
            .with_system_folders(source.system_folders())
            .with_undecided_races(
                goal == Goal::Bugs {
                    lists_undecided: true,
                },
            ),
        selection,
        wants_races: levels.of(Lint::DataRace) != Level::Allow,
    };
    let program = &&Cached::new(program);
    let checked = match goal {
        Goal::Bugs { .. } => check(program, &context, &RayonPool)
            .and_then(|it| context.reader.diagnose(program, &it, levels))
            .map(|it| it.with_refusals_in(|it| selection.includes_name(it.as_bytes()))),
        Goal::Costs => advise(program, &RayonPool).and_then(|it| {
            context
                .reader
                .diagnose_advice(program, &context, &it, levels)
        }),
    };
    checked.map_err(|error| source.locate(error))
}

/// Keeps to the paths through the functions that `--function` names, if it names any.
struct Selected<'a> {
    reader: Reader<'a>,
    selection: &'a Selection,
    wants_races: bool,
}

// A provided method that is not passed on here would hide the reader's.
#[deny(clippy::missing_trait_methods)]
impl<F: Listing> Context<F> for Selected<'_> {
    fn places(&self, function: &F, inst: Inst) -> Vec<Place> {
        self.reader.places(function, inst)
    }

    fn own_place(&self, function: &F) -> Option<Place> {
        self.reader.own_place(function)
    }

    fn has_selection(&self) -> bool {
        self.selection.is_partial()
    }

    fn is_selected(&self, function: &F) -> bool {
        self.selection.includes(function)
    }

    fn is_selected_place(&self, place: &Place) -> bool {
        let name = place.function.as_deref();
        name.is_some_and(|it| self.selection.includes_name(it.as_bytes()))
    }

    fn checks_export(&self, function: &F) -> bool {
        self.reader.checks_export(function)
    }

    fn may_have_unseen_callers(&self, function: &F) -> bool {
        self.reader.may_have_unseen_callers(function)
    }

    fn is_annotated(&self, function: &F, call: Inst) -> bool {
        self.reader.is_annotated(function, call)
    }

    fn wants_races(&self) -> bool {
        self.wants_races
    }

    fn asks_for_races(&self, function: &F) -> bool {
        self.reader.asks_for_races(function)
    }

    fn is_built_in(&self, place: &Place) -> bool {
        Context::<F>::is_built_in(&self.reader, place)
    }
}
