//! One update: the queues of what may have changed, and the rules for a single instruction.

use std::collections::VecDeque;

use super::Scoped;
use super::mirror::{BlockData, InstData, Mirror, Queued, Use, ValueData};
use super::regions::{Need, Region, Request};
use crate::engine::{self, Leaving};
use crate::support::NONE;
use crate::{Function, Graph, Inst, InstKind, Rule, Value};

/// The update cannot be made in place, or not for less than the whole analysis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct NotLocal;

pub(super) type Result<T = ()> = std::result::Result<T, NotLocal>;

pub(super) fn require(holds: bool) -> Result {
    holds.then_some(()).ok_or(NotLocal)
}

/// The steps that an update may take beyond two for each instruction and edge.
const BASE_STEPS: usize = 512;

/// Each is served only while those above it are empty. They are kept for their buffers.
#[derive(Clone, Default)]
pub(super) struct Queues {
    /// Instructions and blocks to read from the function.
    pub unread: Vec<u32>,
    pub unread_blocks: Vec<u32>,
    pub operands: Vec<Use>,
    /// Phis that may hold other values than before.
    pub reshaped: Vec<u32>,
    /// Instructions whose outputs may change in other cycles than before.
    pub varied: VecDeque<u32>,
    /// Instructions whose verdicts may have changed.
    pub dirty: VecDeque<u32>,
    /// Blocks whose terminators have other verdicts.
    pub branches: Vec<u32>,
    /// The regions whose edges have changed, and what else takes a run of the engine.
    pub regions: VecDeque<Region>,
    pub requests: VecDeque<Request>,
    /// Instructions that may be divergent only because they were.
    pub suspects: Vec<u32>,
}

impl Queues {
    fn clear(&mut self) {
        self.unread.clear();
        self.unread_blocks.clear();
        self.reshaped.clear();
        self.varied.clear();
        self.dirty.clear();
        self.branches.clear();
        self.regions.clear();
        self.requests.clear();
        self.suspects.clear();
    }
}

pub(super) struct Update<'a, F> {
    pub function: &'a Scoped<'a, F>,
    pub mirror: &'a mut Mirror,
    pub queues: &'a mut Queues,
    pub effort: usize,
    /// Whether a region has been cut in this update.
    pub has_cut: bool,
    /// The spanning loop whose exits have been taken for divergent in this update, or [`NONE`].
    pub left_span: u32,
    steps_left: usize,
}

impl<'a, F: Function> Update<'a, F> {
    pub fn new(
        function: &'a Scoped<'a, F>,
        mirror: &'a mut Mirror,
        queues: &'a mut Queues,
        effort: usize,
    ) -> Result<Self> {
        let client = function.client;
        require(mirror.is_local && function.can_follow_edits())?;
        require(mirror.cautious_in == function.is_refined().then(|| function.setting()))?;
        require(client.entry().0 == mirror.entry)?;
        // A fresh mirror has no outgrown runs of operands, and starts its stamps again.
        require(mirror.uses.len() <= 4 * (mirror.num_uses + mirror.size()) + BASE_STEPS)?;
        require(mirror.stamp < u32::MAX / 2)?;
        queues.clear();
        let num_blocks = function.num_blocks().max(mirror.blocks.len());
        for block in mirror.blocks.count()..num_blocks as u32 {
            mirror.blocks.push(BlockData::unknown());
            mirror.list_outside(block);
        }
        let num_insts = function.num_insts().max(mirror.insts.len());
        mirror.insts.resize(num_insts, InstData::UNKNOWN);
        let num_values = function.num_values().max(mirror.values.len());
        mirror.values.resize(num_values, ValueData::UNKNOWN);
        Ok(Self {
            steps_left: BASE_STEPS + 2 * mirror.size(),
            function,
            mirror,
            queues,
            effort,
            has_cut: false,
            left_span: NONE,
        })
    }

    /// Draws the consequences of what has been read.
    pub fn finish(&mut self) -> Result {
        let mirror = &self.mirror;
        let limit = || engine::hierarchy_limit(self.function.num_insts() + mirror.num_edges);
        require(mirror.hierarchy_limit.is_none_or(|it| it == limit()))?;
        // A custom rule can find two operands divergent that never are so under one hierarchy.
        require(!(mirror.is_union && mirror.has_custom_rule))?;
        loop {
            if let Some(inst) = self.queues.unread.pop() {
                self.dequeue(inst, Queued::UNREAD, Self::read_inst)?;
            } else if !self.queues.reshaped.is_empty() {
                self.reshape_phis()?;
            } else if let Some(inst) = self.queues.varied.pop_front() {
                self.dequeue(inst, Queued::VARIED, Self::update_variance)?;
            } else if let Some(inst) = self.queues.dirty.pop_front() {
                self.dequeue(inst, Queued::DIRTY, Self::evaluate)?;
            } else if let Some(block) = self.queues.branches.pop() {
                self.follow_branch(block);
            } else if let Some(region) = self.queues.regions.pop_front() {
                self.analyze_region(&region)?;
            } else if let Some(request) = self.queues.requests.pop_front() {
                self.serve(request)?;
            } else if let Some(inst) = self.queues.suspects.pop() {
                self.dequeue(inst, Queued::SUSPECT, Self::examine)?;
            } else {
                return Ok(());
            }
        }
    }

    pub fn spend(&mut self, steps: usize) -> Result {
        self.steps_left = self.steps_left.checked_sub(steps).ok_or(NotLocal)?;
        Ok(())
    }

    /// Something stays divergent that may be uniform, unless the whole function is within the effort.
    pub fn give_up_exactness(&mut self) -> Result {
        self.mirror.is_exact = false;
        require(self.mirror.size() > self.effort)
    }

    pub fn enqueue(&mut self, inst: u32, mut queues: Queued) {
        // What turns divergent from here on does so for a cause that it has then.
        let mirror = &*self.mirror;
        if queues.contains(Queued::SUSPECT)
            && !mirror.insts[inst].is_divergent_branch
            && !mirror
                .outputs(inst)
                .any(|it| mirror.values[it].is_divergent)
        {
            queues.remove(Queued::SUSPECT);
        }
        let queued = &mut self.mirror.insts[inst].queued;
        let new = queues.difference(*queued);
        *queued |= queues;
        if new.contains(Queued::UNREAD) {
            self.queues.unread.push(inst);
        }
        if new.contains(Queued::VARIED) {
            self.queues.varied.push_back(inst);
        }
        if new.contains(Queued::DIRTY) {
            self.queues.dirty.push_back(inst);
        }
        if new.contains(Queued::SUSPECT) {
            self.queues.suspects.push(inst);
        }
    }

    /// Has `serve` deal with `inst`, unless that has left `queue` or the function.
    pub fn dequeue(
        &mut self,
        inst: u32,
        queue: Queued,
        serve: fn(&mut Self, u32) -> Result,
    ) -> Result {
        let data = &mut self.mirror.insts[inst];
        let is_due = data.queued.contains(queue) && data.block != NONE;
        data.queued.remove(queue);
        if !is_due {
            return Ok(());
        }
        let (block, operands) = (data.block, data.uses.len());
        self.spend(1 + operands / 4 + self.mirror.around(block).depth as usize / 4)?;
        serve(self, inst)
    }

    /// Calls `visit` with the place and the user of each use of `value`.
    pub fn for_each_use(&mut self, value: u32, mut visit: impl FnMut(&mut Self, u32, u32)) {
        let mut index = self.mirror.values[value].first_use;
        while let Some(&Use { user, next, .. }) = self.mirror.uses.get(index as usize) {
            visit(self, index, user);
            index = next;
        }
    }

    /// Calls `visit` with each output of `inst`, and stops at its first error.
    pub fn for_each_output(
        &mut self,
        inst: u32,
        mut visit: impl FnMut(&mut Self, u32) -> Result,
    ) -> Result {
        let mut value = self.mirror.insts[inst].first_output;
        while value != NONE {
            let next = self.mirror.values[value].next_output;
            visit(self, value)?;
            value = next;
        }
        Ok(())
    }

    pub fn set_verdict(&mut self, value: u32, is_divergent: bool) {
        if self.mirror.values[value].is_divergent != is_divergent {
            self.mirror.values[value].is_divergent = is_divergent;
            self.for_each_use(value, |this, _, user| this.note_change(user, is_divergent));
        }
    }

    /// An operand of `user` has got the verdict `is_divergent`.
    pub fn note_change(&mut self, user: u32, is_divergent: bool) {
        match is_divergent {
            true => self.enqueue(user, Queued::DIRTY),
            false => self.enqueue(user, Queued::DIRTY | Queued::SUSPECT),
        }
    }

    /// `None` has it found out again.
    pub fn set_temporal(&mut self, index: u32, is_temporal: Option<bool>) {
        let operand = &mut self.mirror.uses[index];
        let (user, old) = (operand.user, operand.is_temporal);
        operand.is_temporal = is_temporal;
        if old != is_temporal || old.is_none() {
            self.note_change(user, old != Some(true));
        }
    }

    fn evaluate(&mut self, inst: u32) -> Result {
        let data = self.mirror.insts[inst].clone();
        require(!self.mirror.around(data.block).is_entangled)?;
        let mut is_ready = true;
        for index in data.uses {
            is_ready &= self.settle_use(index)?;
        }
        if !is_ready {
            return Ok(());
        }
        self.for_each_output(inst, |this, value| {
            let rule = this.mirror.values[value].rule;
            let is_divergent = (this.mirror).follows_rule(this.function, inst, rule, Some(value));
            let can_join = data.kind == InstKind::Phi && rule != Rule::AlwaysUniform;
            let verdict = match can_join && !is_divergent {
                true => this.is_sync_dependent(inst)?,
                false => Some(is_divergent),
            };
            verdict.inspect(|&it| this.set_verdict(value, it));
            Ok(())
        })?;
        let is_divergent = (self.mirror).follows_rule(self.function, inst, data.branch_rule, None);
        if self.mirror.set_branch(inst, is_divergent) {
            self.queues.branches.push(data.block);
        }
        Ok(())
    }

    /// Finds out whether the use at `index` is divergent, or asks for a run that will. Returns
    /// whether it is known now.
    fn settle_use(&mut self, index: u32) -> Result<bool> {
        let operand = self.mirror.uses[index];
        let value = self.mirror.values[operand.value];
        if !value.is_known {
            self.mirror.is_exact = false;
        } else if !value.is_divergent && operand.is_temporal.is_none() {
            let cycle = self.mirror.cycle_of_value(operand.value);
            require(!self.mirror.cycle(cycle).is_entangled)?;
            let is_temporal = self.mirror.is_temporal(&operand, cycle);
            self.mirror.uses[index].is_temporal = is_temporal;
            if is_temporal.is_none() {
                let level = self
                    .mirror
                    .common(cycle, self.mirror.cycle_of_inst(operand.user));
                self.queues.requests.push_back(Request {
                    max_depth: self.mirror.cycle(level).depth,
                    ..Request::new(self.mirror.home(operand.value), Need::Use(index), true)
                });
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn follow_branch(&mut self, block: u32) {
        let data = &mut self.mirror.blocks[block];
        let is_divergent = data.divergent_terminators > 0;
        if !data.is_live || data.successors.len() < 2 {
            data.parts_threads = is_divergent;
        } else if data.parts_threads != is_divergent {
            let request = Request::new(block, Need::Edges, !is_divergent);
            self.queues.requests.push_back(request);
        }
    }
}

impl Mirror {
    /// Whether the verdicts on this operand count. At full precision a dead entry's do not.
    pub fn counts(&self, operand: &Use, is_full: bool) -> bool {
        !is_full || self.is_live_entry(operand)
    }

    /// What `rule` makes of the operands of `inst`, for `output` or else for its branch.
    pub fn follows_rule<F: Function>(
        &self,
        function: &Scoped<'_, F>,
        inst: u32,
        rule: Rule,
        output: Option<u32>,
    ) -> bool {
        let mut operands = self.operands(inst).iter();
        match rule {
            Rule::AlwaysUniform | Rule::Undefined => false,
            Rule::NeverUniform => true,
            Rule::Operands => {
                operands.any(|it| self.is_divergent_use(it) && self.counts(it, function.is_full()))
            }
            Rule::Custom => {
                let operands: Vec<_> = operands.map(|it| self.is_divergent_use(it)).collect();
                function.is_custom_divergent(Inst(inst), output.map(Value), &operands)
            }
        }
    }

    /// Returns whether that is a change.
    pub fn set_branch(&mut self, terminator: u32, is_divergent: bool) -> bool {
        let data = &mut self.insts[terminator];
        let was = std::mem::replace(&mut data.is_divergent_branch, is_divergent);
        let count = &mut self.blocks[data.block].divergent_terminators;
        *count = *count + u32::from(is_divergent) - u32::from(was);
        was != is_divergent
    }

    /// Whether a thread can get to where the user reads this operand's value. The engine has one
    /// verdict for all the uses of a value by one instruction.
    pub fn is_reached(&self, operand: &Use) -> bool {
        let is_live_twin = |it: &Use| it.value == operand.value && self.is_live_entry(it);
        self.blocks[self.insts[operand.user].block].is_live
            && (self.is_live_entry(operand) || self.operands(operand.user).iter().any(is_live_twin))
    }

    /// Whether `cycle`, which holds the definition, or one around it makes this use divergent.
    /// `None` if that takes a run of the engine.
    pub fn is_temporal(&self, operand: &Use, cycle: u32) -> Option<bool> {
        let is_sure = self.cycles_left_apart(operand, cycle).map(|it| it.1).max();
        is_sure.map_or(Some(false), |it| it.then_some(true))
    }

    /// Those from `cycle` outwards that may make this use divergent, each with whether it surely does.
    pub fn cycles_left_apart(
        &self,
        operand: &Use,
        cycle: u32,
    ) -> impl Iterator<Item = (u32, bool)> {
        let level = self.common(cycle, self.cycle_of_inst(operand.user));
        let changes_up_to = self.cycle(self.values[operand.value].variance).depth;
        let around = std::iter::successors(Some(cycle), |&it| Some(self.cycle(it).parent));
        around
            .take_while(move |&it| it != level)
            .filter_map(move |header| {
                let data = self.cycle(header);
                let is_sure = match data.leaving {
                    Leaving::AllUses => true,
                    Leaving::Together => return None,
                    _ if !self.is_reached(operand) => return None,
                    // At full precision such a cycle stands for those of every hierarchy.
                    _ if data.within_irreducible => false,
                    _ if data.depth > changes_up_to => return None,
                    leaving => leaving == Leaving::AllExits,
                };
                Some((header, is_sure))
            })
    }
}
