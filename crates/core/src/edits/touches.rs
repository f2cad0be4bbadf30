//! What an edit does to the pins of a refined function. It *touches* some nodes of their
//! [`Support`], and all that rests on those goes back to its cautious rule. Each node is touched
//! once at most. For any other function, nothing here does anything.

use super::mirror::{Mirror, Queued};
use super::regions::Region;
use super::support::{Global, Support};
use super::update::{Result, Update};
use crate::support::NONE;
use crate::{Access, Block, Edit, Function, Inst, InstKind, Role, Value};

impl Mirror {
    pub fn adopt(&mut self, support: Support) {
        for (data, node) in self.insts.iter_mut().zip(0..) {
            data.node = if support.is_intact[node] { node } else { NONE };
        }
        self.support = Some(Box::new(support));
    }

    /// Whether a refinement has found this use uniform in time, and still holds.
    pub fn is_spared(&self, user: Inst, value: Value) -> bool {
        let both = self.support.as_ref().zip(self.insts.get(user.index()));
        both.is_some_and(|(support, data)| support.spared.contains(&(data.node, value)))
    }
}

impl<F: Function> Update<'_, F> {
    /// Touches the `nodes` that this picks.
    fn touch(&mut self, nodes: impl FnOnce(&Support, &mut Vec<u32>)) {
        let Some(mut support) = self.mirror.support.take() else {
            return;
        };
        let mut pending = std::mem::take(&mut self.queues.touched);
        nodes(&support, &mut pending);
        while let Some(node) = pending.pop() {
            if !std::mem::take(&mut support.is_intact[node]) {
                continue;
            }
            pending.extend(&support.dependents[node]);
            if let Some(&(inst, is_pinned)) = support.insts.get(node as usize) {
                self.mirror.insts[inst].node = NONE;
                if is_pinned {
                    self.enqueue(inst, Queued::UNREAD);
                }
            }
        }
        (self.mirror.support, self.queues.touched) = (Some(support), pending);
    }

    fn touch_global(&mut self, global: Global) {
        self.touch(|support, nodes| nodes.push(support.node(global)));
    }

    pub fn touch_inst(&mut self, inst: u32) {
        let node = self.mirror.insts[inst].node;
        if node != NONE {
            self.touch(|_, nodes| nodes.push(node));
        }
    }

    /// A new use may let a slot escape, write to it, or look at a racy read.
    fn touch_by_use(&mut self, value: Value) {
        self.touch(|support, nodes| {
            if value.0 < support.upset_by_use.num_keys() {
                nodes.extend(&support.upset_by_use[value.0]);
            }
        });
    }

    /// The input `value` may be another constant.
    pub fn touch_input(&mut self, value: u32) {
        if self.mirror.support.is_some() {
            self.touch_by_use(Value(value));
            self.for_each_use(value, |this, _, user| {
                this.enqueue(user, Queued::UNREAD | Queued::EDITED);
            });
        }
    }

    /// Before `inst`, which is of this `kind`, is read: touches all that it bears on, if it has changed.
    /// Returns whether it is an intact node, whose rules stay as they are.
    pub fn touch_if_edited(&mut self, inst: u32, kind: InstKind) -> Result<bool> {
        let (function, id, data) = (self.function, Inst(inst), &mut self.mirror.insts[inst]);
        let is_named = data.queued.contains(Queued::EDITED) || data.kind != kind;
        data.queued.remove(Queued::EDITED);
        let mirror = &*self.mirror;
        let Some(support) = &mirror.support else {
            return Ok(false);
        };
        let old = mirror.operands(inst).iter().map(|it| (it.value, it.source));
        if !is_named
            && function
                .uses(id, kind)
                .map(|it| (it.value, it.source))
                .eq(old)
            && function.outputs(id).map(|it| it.0).eq(mirror.outputs(inst))
        {
            return Ok(mirror.insts[inst].node != NONE);
        }
        let access = function.refining().and_then(|it| it.access(id));
        let is_harmless = match access {
            Some(Access::Load { address, size }) => {
                (support.free_to_load.get(&address)).is_some_and(|&room| size <= room)
                    && function.operands(id).all(|it| it == address)
            }
            _ => false,
        };
        self.touch_inst(inst);
        if !is_harmless {
            function.operands(id).for_each(|it| self.touch_by_use(it));
        }
        if matches!(kind, InstKind::Opaque | InstKind::Call) && access.is_none() {
            // It may end the thread.
            self.touch_global(Global::Lemmas);
        }
        if function.heeds_locks() && function.may_order_threads(id) {
            self.assume_locks()?;
        }
        Ok(false)
    }

    /// From now on a lock may be held at any load.
    fn assume_locks(&mut self) -> Result {
        self.touch_global(Global::Locks);
        let support = self.mirror.support.as_mut();
        if support.is_some_and(|it| !std::mem::replace(&mut it.may_hold_lock, true)) {
            self.spend(self.mirror.insts.len() / 16)?;
            for inst in 0..self.mirror.insts.count() {
                let data = &self.mirror.insts[inst];
                let may_load = !matches!(data.kind, InstKind::Pure | InstKind::Phi);
                if may_load && data.first_output != NONE {
                    self.enqueue(inst, Queued::UNREAD);
                }
            }
        }
        Ok(())
    }

    /// What `edits` touch as a whole, once they have been read.
    pub fn touch_globals(&mut self, edits: &[Edit]) -> Result {
        if self.mirror.support.is_none() {
            return Ok(());
        }
        self.touch_global(Global::Unedited);
        // No slot is followed in a function whose entry has predecessors, even dead ones.
        if !(self.mirror.blocks[self.mirror.entry].predecessors).is_empty() {
            self.touch_global(Global::Slots);
        }
        for &edit in edits {
            // The same edges may now be taken for other values.
            if let Edit::EdgeAdded { from, .. } | Edit::EdgeRemoved { from, .. } = edit {
                self.touch_block(from.0, |it| it == InstKind::Terminator)?;
            }
        }
        Ok(())
    }

    /// `block` or an edge into it is split. A failed assertion counts only right after its branch.
    pub fn touch_split(&mut self, block: u32) {
        let is_in_cycle = self.mirror.blocks[block].cycle != NONE;
        self.touch(|support, nodes| {
            nodes.extend(support.failures.get(&block).into_iter().flatten());
            nodes.extend(is_in_cycle.then(|| support.node(Global::Lemmas)));
        });
    }

    /// `inst` has left `block`. A slot outside the entry block may be reserved twice.
    pub fn touch_if_slot_leaves_entry(&mut self, inst: Inst, block: u32) {
        let meanings = (self.function.refining()).filter(|_| block == self.mirror.entry);
        if meanings.is_some_and(|it| it.role(inst) == Role::Slot) {
            self.touch_inst(inst.0);
        }
    }

    /// Touches those instructions of `block` whose kind `is_wanted`.
    pub fn touch_block(&mut self, block: u32, is_wanted: impl Fn(InstKind) -> bool) -> Result {
        let has_support = self.mirror.support.is_some();
        for inst in (self.function.insts(Block(block))).take_while(|_| has_support) {
            self.require_in(inst, block)?;
            if is_wanted(self.mirror.insts[inst.0].kind) {
                self.touch_inst(inst.0);
            }
        }
        Ok(())
    }

    /// `region` has other edges, or threads part at more of its branches. If all that come in get to
    /// its tail, nothing outside can tell but by what it holds.
    pub fn touch_region(&mut self, region: &Region) -> Result {
        if self.mirror.support.is_none() {
            return Ok(());
        }
        for &block in region.blocks.iter().filter(|&&it| !region.is_cut_off(it)) {
            self.touch_block(block, |kind| match kind {
                InstKind::Phi => block != region.head,
                InstKind::Terminator => block != region.tail,
                _ => block != region.head && block != region.tail,
            })?;
        }
        // In an irreducible cycle, threads are taken to have passed different loose barriers.
        let may_hold_lock = (self.mirror.support.as_ref()).is_some_and(|it| it.may_hold_lock);
        if may_hold_lock && region.flow.hierarchy().has_irreducible_cycle() {
            self.touch_global(Global::Locks);
        }
        if !region.ends.is_empty() || !region.leads_out() {
            self.touch_global(Global::Lemmas);
        }
        Ok(())
    }

    /// Threads may leave the loop that `span` heads in other ways. All that follows it is touched, but
    /// a loop around it leads back in.
    pub fn touch_exits(&mut self, span: u32) {
        self.touch_global(Global::Lemmas);
        if self.mirror.cycle(span).parent != NONE {
            self.touch_global(Global::Slots);
            if (self.mirror.support.as_ref()).is_some_and(|it| it.may_hold_lock) {
                self.touch_global(Global::Locks);
            }
        }
    }
}
