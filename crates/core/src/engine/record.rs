//! The record of what each divergent branch marks. It is kept only for explanations.

use std::cell::RefCell;

use super::control::{Control, Shared};
use super::operands::{FinalMarks, Operands};
use super::run_recording;
use crate::graph::{ControlFlow, Hierarchy};
use crate::support::Table;
use crate::{Basis, Block, Cause, Function, Inst, Precision, Value};

/// Something that a control rule has marked.
#[derive(Clone, Copy)]
pub(crate) struct Effect {
    pub branch: Block,
    pub value: Value,
    /// Present if only this use of the value is marked.
    pub user: Option<Inst>,
    pub cause: Cause,
    pub basis: Basis,
}

/// The rule that is about to mark something.
#[derive(Clone, Copy)]
pub(super) enum Marker {
    /// At this node of the flow graph.
    Join(u32),
    /// At this block.
    LlvmJoin(u32),
    /// Of this cycle, as are the following.
    Uses(u32),
    LlvmUses(u32),
    Entanglement(u32),
    LlvmEntanglement(u32),
}

#[derive(Default)]
pub(super) struct Record {
    pub effects: Vec<Effect>,
    /// Those that the marks come from.
    pub hierarchies: Vec<Hierarchy>,
    /// Whether someone else follows the operands, so that only the control rules mark.
    is_replay: bool,
    /// The cycle whose exits are being followed.
    left: Option<u32>,
    rule: Option<(Cause, Basis)>,
    /// How many of the new marks are accounted for.
    seen: usize,
    first_of_step: usize,
}

impl Record {
    fn add(&mut self, branch: u32, value: Value, user: Option<Inst>) {
        let (cause, basis) = self.rule.expect("a rule names itself before it marks");
        self.effects.push(Effect {
            branch: Block(branch),
            value,
            user,
            cause,
            basis,
        });
    }
}

impl<F: Function> Control<'_, F> {
    /// Runs `step`, which follows a branch, or else the exits of the cycle that is `left`.
    #[inline]
    pub fn recording(&mut self, left: Option<u32>, step: impl FnOnce(&mut Self)) {
        if let Some(record) = self.shared.record {
            let record = &mut *record.borrow_mut();
            (record.left, record.rule) = (left, None);
            (record.seen, record.first_of_step) =
                (self.marks.new_values.len(), record.effects.len());
        }
        let before = self.marks.new_values.len();
        step(self);
        for value in &self.marks.new_values[before..] {
            let branch = Block(self.exits.culprit);
            match left.map(|it| Block(self.hierarchy.cycles[it].header)) {
                Some(header) => {
                    log::trace!("{value:?} follows an exit from the cycle of {header:?}")
                }
                None => log::trace!("{value:?} is sync dependent on the branch of {branch:?}"),
            }
        }
        if let Some(record) = self.shared.record {
            self.end_step(&mut record.borrow_mut());
        }
    }

    #[cold]
    fn end_step(&self, record: &mut Record) {
        self.account(record);
        if self.is_out_of_budget() {
            let effects = record.effects[record.first_of_step..].iter_mut();
            effects.for_each(|effect| effect.basis = Basis::Budget);
        }
    }

    fn is_out_of_budget(&self) -> bool {
        self.budget.is_gone() || self.llvm.is_out_of_budget()
    }

    /// Says which rule makes the marks that follow.
    #[inline]
    pub fn blame(&self, marker: Marker) {
        if let Some(record) = self.shared.record {
            self.change_rule(&mut record.borrow_mut(), marker);
        }
    }

    #[cold]
    fn change_rule(&self, record: &mut Record, marker: Marker) {
        self.account(record);
        let branch = Block(self.exits.culprit);
        let header = |cycle: u32| Block(self.hierarchy.cycles[cycle].header);
        let join = |is_body| match (record.left.map(header), is_body) {
            (Some(header), _) => Cause::ExitJoin { branch, header },
            (None, true) => Cause::Join { branch },
            (None, false) => Cause::HeaderJoin { branch },
        };
        let temporal = |cycle| Cause::Temporal {
            branch,
            header: header(cycle),
        };
        let irreducible = |cycle| Cause::Irreducible {
            branch,
            header: header(cycle),
        };
        record.rule = Some(match marker {
            Marker::Join(node) => (join(self.flow.is_body(node)), Basis::Exact),
            Marker::LlvmJoin(block) => {
                let is_header = header(self.hierarchy.cycle_of(block)).0 == block
                    && self.hierarchy.blocks[block].is_head
                    && (self.hierarchy).contains(self.hierarchy.cycle_of(block), branch.0);
                (join(!is_header), Basis::Llvm)
            }
            Marker::Uses(cycle) => (temporal(cycle), Basis::Exact),
            Marker::LlvmUses(cycle) => (temporal(cycle), Basis::Llvm),
            Marker::Entanglement(cycle) => (irreducible(cycle), Basis::Exact),
            Marker::LlvmEntanglement(cycle) => (irreducible(cycle), Basis::Llvm),
        });
    }

    fn account(&self, record: &mut Record) {
        for &value in &self.marks.new_values[record.seen..] {
            record.add(self.exits.culprit, value, None);
        }
        record.seen = self.marks.new_values.len();
    }

    /// Notes a marked use, and draws its consequences, which are not the rule's own marks.
    #[cold]
    pub fn record_use(&mut self, record: &mut Record, user: Inst, value: Value) {
        self.account(record);
        record.add(self.exits.culprit, value, Some(user));
        if !record.is_replay {
            let block = self.shared.index.block_of(user);
            self.shared.operands.taint(self.marks, user, block);
            record.seen = self.marks.new_values.len();
        }
    }
}

/// An analysis, with all that its control rules did.
pub(crate) struct Recording {
    pub marks: FinalMarks,
    /// In the order in which they happened. A rule passes over what is marked already.
    pub effects: Vec<Effect>,
    hierarchies: Vec<Hierarchy>,
    precision: Precision,
}

impl Recording {
    pub fn new(function: &impl Function, flow: &ControlFlow, precision: Precision) -> Self {
        let record = RefCell::default();
        let verdicts = run_recording(function, flow, precision, Some(&record), None);
        let record = record.into_inner();
        let (effects, mut hierarchies) = (record.effects, record.hierarchies);
        if hierarchies.is_empty() {
            hierarchies.push(flow.hierarchy().clone());
        }
        Self {
            marks: verdicts.marks,
            effects,
            hierarchies,
            precision,
        }
    }

    /// Hands `visit` the control rules under each hierarchy of the analysis, with nothing marked.
    pub fn replay<F: Function>(
        &self,
        function: &F,
        flow: &ControlFlow,
        mut visit: impl FnMut(&mut Replay<'_, F>),
    ) {
        let (operands, mut blank) = Operands::new(function, &flow.cfg, self.precision);
        blank.values = Table::filled(blank.values.count(), false);
        let record = RefCell::new(Record {
            is_replay: true,
            ..Record::default()
        });
        let shared = Shared::new(function, flow, &operands, self.precision, Some(&record));
        for hierarchy in &self.hierarchies {
            let mut marks = blank.clone();
            visit(&mut Replay {
                control: Control::new(&shared, hierarchy, &mut marks),
                record: &record,
            });
        }
    }
}

/// The control rules, for branches in an order of the caller's choosing.
pub(crate) struct Replay<'a, F> {
    control: Control<'a, F>,
    record: &'a RefCell<Record>,
}

impl<F: Function> Replay<'_, F> {
    /// Spares the rules the work of marking `value`.
    pub fn skip(&mut self, value: Value) {
        self.control.marks.values[value.0] = true;
    }

    /// What `branch` marks that no earlier one has, unless the budget is gone.
    pub fn follow(&mut self, branch: Block) -> Option<Vec<Effect>> {
        self.control.take_branch(branch.0);
        while self.control.take_exits() {}
        self.control.marks.new_values.clear();
        let effects = std::mem::take(&mut self.record.borrow_mut().effects);
        (!self.control.is_out_of_budget()).then_some(effects)
    }
}
