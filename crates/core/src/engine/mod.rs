//! Propagation and sync dependence, for one function under fixed rules.
//! `docs/internals/algorithm.md` gives each rule with its argument.

mod budget;
mod control;
mod details;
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
mod uniformity;
mod variance;

use std::cell::RefCell;

pub(crate) use control::AffectedCycles;
use control::{Shared, propagate};
pub(crate) use details::{Details, Leaving, run_in_detail, variance};
use index::Index;
pub use meetings::{Join, Parting};
pub(crate) use operands::FinalMarks;
use operands::{Marks, Operands};
use record::Record;
pub(crate) use record::{Effect, Recording, Replay};

pub use uniformity::{TemporalUse, Uniformity};

use crate::graph::{ControlFlow, Hierarchy, common_hierarchy, every_hierarchy};
use crate::support::Table;
use crate::{Function, Precision};

/// The most hierarchies that are tried one by one.
const MAX_HIERARCHIES: usize = 256;
/// The most instructions that are looked at over all of them.
const MAX_REPEATED_WORK: usize = 1 << 18;

/// How many hierarchies are tried in a function with so many instructions and edges.
pub(crate) fn hierarchy_limit(size: usize) -> usize {
    MAX_HIERARCHIES.min(MAX_REPEATED_WORK / size.max(1))
}

/// The verdicts that [`Function::rule`] gives. `flow` is that of `function`.
pub(crate) fn run<'f>(
    function: &impl Function,
    flow: &ControlFlow,
    precision: Precision,
) -> Uniformity<'f> {
    run_recording(function, flow, precision, None, None)
}

fn run_recording<'f>(
    function: &impl Function,
    flow: &ControlFlow,
    precision: Precision,
    record: Option<&RefCell<Record>>,
    details: Option<&RefCell<Details>>,
) -> Uniformity<'f> {
    let (cfg, hierarchy) = (&flow.cfg, flow.hierarchy());
    let (operands, mut marks) = Operands::new(function, cfg, precision);
    let mut affected = AffectedCycles::default();
    if marks.new_branches.iter().any(|&block| cfg.can_split(block))
        // Without cycles, a divergent branch can mark nothing but phis.
        && (hierarchy.count() > 1 || operands.has_unmarked_phi(&marks))
    {
        let mut shared = Shared::new(function, flow, &operands, precision, record);
        shared.details = details;
        affected = match shared.dominators.filter(|_| precision == Precision::Full) {
            Some(dominators) => {
                let common = common_hierarchy(cfg, dominators, hierarchy);
                propagate_under_all(&shared, &common, &mut marks)
            }
            None => propagate(&shared, hierarchy, &mut marks),
        };
    }
    if log::log_enabled!(log::Level::Trace) {
        operands.trace(&marks);
    }
    Uniformity::new(marks.finish(), flow.cycles().clone(), affected)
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
    let headers = affected.entangled.iter();
    headers.for_each(|&header| is_open[common.cycle_of(header)] = true);
    (1..common.count()).for_each(|cycle| is_open[cycle] |= is_open[common.tree.parent(cycle)]);
    let Index { function, cfg, .. } = shared.index;
    let limit = hierarchy_limit(function.num_insts() + cfg.successors.pool().len());
    if let Some(hierarchies) = every_hierarchy(cfg, common, &is_open, limit, MAX_REPEATED_WORK) {
        let under_common = std::mem::replace(marks, start.clone());
        shared.details.inspect(|it| it.borrow_mut().is_union = true);
        shared.record.map(RefCell::take);
        for hierarchy in &hierarchies {
            let mut own = start.clone();
            propagate(shared, hierarchy, &mut own);
            // Such a cycle may be unknown to the hierarchy that is reported.
            let headers = own.temporal_uses.values_mut();
            headers.for_each(|header| *header = common.cycles[common.cycle_of(*header)].header);
            marks.absorb(own);
        }
        (shared.details).inspect(|it| it.borrow_mut().compare(marks, &under_common));
    }
    affected
}
