//! The analysis. `docs/internals/algorithm.md` gives each rule with its argument.

mod budget;
mod control;
mod copies;
mod entanglement;
mod exits;
mod flow;
mod frontiers;
mod index;
mod joins;
mod layout;
mod llvm_rules;
mod long_searches;
mod meetings;
mod min_tree;
mod open_phis;
mod operands;
mod phis;
mod record;
mod round_trips;
mod temporal;
mod variance;

use std::cell::RefCell;

pub(crate) use control::AffectedCycles;
use control::{Shared, propagate};
use copies::Copies;
use index::Index;
pub use meetings::{Join, Parting};
pub(crate) use operands::Marks;
use operands::Operands;
use record::Record;
pub(crate) use record::{Effect, Recording, Replay};

use crate::graph::{Cfg, DominatorTree, Hierarchy, common_hierarchy, every_hierarchy};
use crate::refine::Refinement;
use crate::sabotage::Step;
use crate::scopes::{Prepared, require_rules};
use crate::table::Table;
use crate::{Cycles, Function, Options, Precision, Uniformity};

/// The most hierarchies that are tried one by one.
const MAX_HIERARCHIES: usize = 256;
/// The most instructions that are looked at over all of them.
const MAX_REPEATED_WORK: usize = 1 << 18;

/// Finds which values and branches of `function` are uniform.
///
/// `options` is an [`Options`], or just a [`Precision`]. The crate's documentation has an example.
///
/// # Panics
///
/// Unless the function [has rules](Function::has_rules_for) for that precision.
pub fn analyze<F: Function>(function: &F, options: impl Into<Options>) -> Uniformity<'_> {
    let options = options.into();
    if options == Options::from(Precision::Llvm) {
        require_rules(function, options.precision);
        return Refinement::new(function, options.precision, None).analyze(function, options);
    }
    Prepared::new(function, options.precision, None).analyze(options.scope)
}

#[derive(Clone, Copy)]
pub(crate) struct Settings {
    pub precision: Precision,
    pub left_out: Option<Step>,
}

impl Settings {
    #[inline]
    fn takes(self, step: Step) -> bool {
        !cfg!(feature = "sabotage") || self.left_out != Some(step)
    }
}

pub(crate) fn analyze_with<F: Function>(function: &F, settings: Settings) -> Uniformity<'_> {
    run(function, settings, None)
}

fn run<'f, F: Function>(
    function: &'f F,
    settings: Settings,
    record: Option<&RefCell<Record>>,
) -> Uniformity<'f> {
    if let Some(cfg) = Cfg::of_lone_block(function) {
        let marks = Operands::new(function, cfg, settings).1;
        return Uniformity::new(marks, Cycles::NONE, AffectedCycles::default());
    }
    let cfg = Cfg::new(function);
    let hierarchy = Hierarchy::of_search(&cfg);
    let (operands, mut marks) = Operands::new(function, &cfg, settings);
    let mut affected = AffectedCycles::default();
    // Without cycles, a divergent branch can mark nothing but phis.
    let can_gain = hierarchy.count() > 1 || operands.has_unmarked_phi(&marks);
    if can_gain
        && marks
            .new_branches
            .iter()
            .any(|&block| can_split(&cfg, block))
    {
        let index = Index::new(function, &cfg);
        let shared = Shared {
            copies: Copies::new(&index),
            index,
            operands: &operands,
            dominators: hierarchy
                .has_irreducible_cycle()
                .then(|| DominatorTree::new(&cfg)),
            settings,
            record,
        };
        affected = match &shared.dominators {
            Some(dominators)
                if settings.precision == Precision::Full
                    && settings.takes(Step::OtherHierarchies) =>
            {
                propagate_under_all(
                    &shared,
                    &common_hierarchy(&cfg, dominators, &hierarchy),
                    &mut marks,
                )
            }
            _ => propagate(&shared, &hierarchy, &mut marks),
        };
    }
    Uniformity::new(marks, Cycles::from_hierarchy(hierarchy), affected)
}

/// Whether threads can get to `block` and leave it by different edges.
fn can_split(cfg: &Cfg, block: u32) -> bool {
    cfg.successors[block].len() > 1 && cfg.is_reachable(block)
}

/// One run under what all hierarchies have in common is exact unless it entangles a cycle. If it
/// does, and there are few ways to choose that cycle's headers, each of them gets a run instead.
fn propagate_under_all<F: Function>(
    shared: &Shared<'_, F>,
    common: &Hierarchy,
    marks: &mut Marks,
) -> AffectedCycles {
    let start = marks.clone();
    let affected = propagate(shared, common, marks);
    if affected.entangled.is_empty() {
        return affected;
    }
    let mut is_open = Table::filled(common.count(), false);
    affected
        .entangled
        .iter()
        .for_each(|&header| is_open[common.cycle_of(header)] = true);
    (1..common.count()).for_each(|cycle| is_open[cycle] |= is_open[common.tree.parent(cycle)]);
    let Index { function, cfg, .. } = shared.index;
    let limit = MAX_HIERARCHIES
        .min(MAX_REPEATED_WORK / (function.num_insts() + cfg.successors.pool().len()));
    if let Some(hierarchies) = every_hierarchy(cfg, common, &is_open, limit, MAX_REPEATED_WORK) {
        *marks = start.clone();
        shared.record.map(RefCell::take);
        for hierarchy in &hierarchies {
            let mut own = start.clone();
            propagate(shared, hierarchy, &mut own);
            // Such a cycle may be unknown to the hierarchy that is reported.
            own.temporal_uses
                .values_mut()
                .for_each(|header| *header = common.cycles[common.cycle_of(*header)].header);
            marks.absorb(own);
        }
    }
    affected
}
