//! Brings the mirror up to date with the parts of the function that the edits name, and queues
//! whatever differs. Nothing rests on an edit's being what it says.

use super::mirror::{InstData, Queued, Use, ValueData};
use super::regions::{Need, Request};
use super::update::{NotLocal, Result, Update, require};
use crate::support::NONE;
use crate::{Block, Edit, Function, Graph, Inst, InstKind, Rule, Value};

impl<F: Function> Update<'_, F> {
    pub fn read(&mut self, edits: &[Edit]) -> Result {
        self.drop_refinements()?;
        // An instruction that one edit adds and another erases is not in the function any more, so
        // none is read until all have been noted.
        edits.iter().try_for_each(|&edit| self.note(edit))?;
        let changed = self.read_blocks()?;
        while let Some(inst) = self.queues.unread.pop() {
            self.dequeue(inst, Queued::UNREAD, Self::read_inst)?;
        }
        self.update_cycles(&changed)
    }

    fn note(&mut self, edit: Edit) -> Result {
        match edit {
            Edit::InstAdded { inst, block } => {
                require(self.block_of(inst)? == NONE)?;
                self.place(inst.0, self.existing(block)?)?;
            }
            Edit::InstMoved { inst, block } => {
                self.block_of(inst)?;
                self.place(inst.0, self.existing(block)?)?;
            }
            Edit::InstErased(inst) if self.block_of(inst)? == NONE => {}
            Edit::InstErased(inst) => self.erase(inst.0)?,
            Edit::InstChanged(inst) => {
                require(self.block_of(inst)? != NONE)?;
                self.enqueue(inst.0, Queued::UNREAD);
            }
            Edit::InstRenumbered { old, new } => self.renumber_inst(old.0, new.0)?,
            Edit::BlockRenumbered { old, new } => self.renumber_block(old.0, new.0)?,
            Edit::ParametersChanged(block) => self.reread_phis(self.existing(block)?)?,
            Edit::InputAdded(value) => self.read_input(value)?,
            Edit::UsesReplaced(value) => {
                require(value.index() < self.mirror.values.len())?;
                self.for_each_use(value.0, |this, _, user| this.enqueue(user, Queued::UNREAD));
            }
            Edit::BlockSplit { block, new } => {
                let (block, new) = (self.existing(block)?, self.existing(new)?);
                self.split_block(block, new);
                self.queues.unread_blocks.extend([block, new]);
            }
            Edit::EdgeSplit { from, to, new } => {
                let (from, new) = (self.existing(from)?, self.existing(new)?);
                self.split_edge(from, self.existing(to)?, new);
                self.queues.unread_blocks.extend([from, new]);
            }
            Edit::EdgeAdded { from, to } | Edit::EdgeRemoved { from, to } => {
                let (from, to) = (self.existing(from)?, self.existing(to)?);
                self.queues.unread_blocks.push(from);
                // The edge may have come and gone, or stand in the place of another to that block.
                self.reread_phis(to)?;
                if !self.mirror.blocks[to].is_live {
                    self.queues.unread_blocks.push(to);
                }
            }
        }
        Ok(())
    }

    fn existing(&self, block: Block) -> Result<u32> {
        require(block.index() < self.function.num_blocks()).map(|()| block.0)
    }

    fn block_of(&self, inst: Inst) -> Result<u32> {
        Ok(self.mirror.insts.get(inst.index()).ok_or(NotLocal)?.block)
    }

    /// Puts `inst` into `block`, or with [`NONE`] into none, and keeps the counts true.
    pub fn relocate(&mut self, inst: u32, block: u32) {
        let mirror = &mut *self.mirror;
        let data = &mut mirror.insts[inst];
        let old = std::mem::replace(&mut data.block, block);
        let is_divergent = u32::from(data.is_divergent_branch);
        if old != NONE {
            mirror.blocks[old].num_insts -= 1;
            mirror.blocks[old].divergent_terminators -= is_divergent;
            mirror.num_insts -= 1;
        }
        if block != NONE {
            mirror.blocks[block].num_insts += 1;
            mirror.blocks[block].divergent_terminators += is_divergent;
            mirror.num_insts += 1;
        }
        if data.is_divergent_branch {
            let blocks = [old, block].into_iter().filter(|&it| it != NONE);
            self.queues.branches.extend(blocks);
        }
    }

    /// `inst` is new in `block`.
    fn place(&mut self, inst: u32, block: u32) -> Result {
        self.guard_irreducible(inst)?;
        self.relocate(inst, block);
        self.enqueue(inst, Queued::UNREAD);
        self.unsettle(inst)
    }

    /// Has all be found out again that depends on where `inst` is.
    pub fn unsettle(&mut self, inst: u32) -> Result {
        let data = self.mirror.insts[inst].clone();
        data.uses.for_each(|it| self.set_temporal(it, None));
        self.enqueue(inst, Queued::VARIED | Queued::DIRTY | Queued::SUSPECT);
        if data.kind == InstKind::Phi {
            self.queues.reshaped.push(inst);
        }
        self.guard_irreducible(inst)?;
        self.for_each_output(inst, |this, value| {
            this.mirror.values[value].variance = this.mirror.cycle_of_inst(inst);
            this.disturb(value);
            Ok(())
        })
    }

    /// `value` is defined in another way or place.
    fn disturb(&mut self, value: u32) {
        self.for_each_use(value, |this, index, user| {
            this.set_temporal(index, None);
            this.enqueue(user, Queued::VARIED);
            if this.mirror.insts[user].kind == InstKind::Phi {
                this.queues.reshaped.push(user);
            }
        });
    }

    /// In an irreducible cycle, the engine sees other cycles than the mirror has. So only it can
    /// tell what a change of `inst` means for its users.
    fn guard_irreducible(&mut self, inst: u32) -> Result {
        let (mirror, block) = (&self.mirror, self.mirror.insts[inst].block);
        if block != NONE
            && mirror.around(block).within_irreducible
            && (mirror.outputs(inst)).any(|it| mirror.values[it].first_use != NONE)
        {
            require(!mirror.around(block).is_entangled)?;
            let request = Request::new(block, Need::Edges, false);
            self.queues.requests.push_back(request);
        }
        Ok(())
    }

    pub fn erase(&mut self, inst: u32) -> Result {
        self.forget_outputs(inst)?;
        (self.mirror.insts[inst].uses.clone()).for_each(|it| self.mirror.unlink(it));
        self.relocate(inst, NONE);
        self.mirror.insts[inst] = InstData::UNKNOWN;
        Ok(())
    }

    fn forget_outputs(&mut self, inst: u32) -> Result {
        self.for_each_output(inst, |this, value| {
            // What still uses it must have changed, whether or not an edit says so.
            this.for_each_use(value, |this, _, user| this.enqueue(user, Queued::UNREAD));
            this.disturb(value);
            this.mirror.values[value] = ValueData {
                first_use: this.mirror.values[value].first_use,
                ..ValueData::UNKNOWN
            };
            Ok(())
        })?;
        self.mirror.insts[inst].first_output = NONE;
        Ok(())
    }

    pub fn read_input(&mut self, value: Value) -> Result {
        require(value.index() < self.function.num_values())?;
        let (rule, data) = (self.function.rule(value), &mut self.mirror.values[value.0]);
        require(data.definition == NONE && rule != Rule::Custom)?;
        if !data.is_known || data.rule != rule {
            (data.is_known, data.rule) = (true, rule);
            self.set_verdict(value.0, rule == Rule::NeverUniform);
            self.disturb(value.0);
        }
        Ok(())
    }

    pub fn read_inst(&mut self, inst: u32) -> Result {
        let (function, id) = (self.function, Inst(inst));
        require(id.index() < function.num_insts())?;
        self.heed_lock(id)?;
        let kind = function.kind(id);
        let branch_rule = match kind {
            InstKind::Terminator => function.branch_rule(id),
            _ => Rule::AlwaysUniform,
        };
        self.mirror.has_custom_rule |= branch_rule == Rule::Custom;
        if kind == InstKind::Terminator {
            self.new_successors(self.mirror.insts[inst].block)?;
        }
        let data = &mut self.mirror.insts[inst];
        let mut is_redefined = (data.kind, data.branch_rule) != (kind, branch_rule);
        (data.kind, data.branch_rule) = (kind, branch_rule);
        is_redefined |= self.read_outputs(inst)?;
        let has_new_operands = self.read_operands(inst)?;
        if is_redefined {
            return self.unsettle(inst);
        } else if has_new_operands {
            self.enqueue(inst, Queued::VARIED | Queued::DIRTY);
            if kind == InstKind::Phi {
                self.queues.reshaped.push(inst);
            }
            self.guard_irreducible(inst)?;
        }
        Ok(())
    }

    /// Returns whether they or their rules differ.
    fn read_outputs(&mut self, inst: u32) -> Result<bool> {
        let function = self.function;
        let outputs = || function.outputs(Inst(inst));
        let are_new = !outputs().map(|it| it.0).eq(self.mirror.outputs(inst));
        if are_new {
            self.forget_outputs(inst)?;
        }
        let (mut differ, mut last) = (are_new, NONE);
        let kind = self.mirror.insts[inst].kind;
        require(kind != InstKind::Phi || outputs().count() == 1)?;
        for value in outputs() {
            require(value.index() < function.num_values())?;
            let mut rule = function.rule(value);
            require(kind != InstKind::Call || rule != Rule::Operands)?;
            if self.mirror.cautious_in.is_some() {
                rule = function.cautious_rule(Inst(inst), rule, self.mirror.may_hold_lock);
            }
            let data = &mut self.mirror.values[value.0];
            differ |= std::mem::replace(&mut data.rule, rule) != rule;
            self.mirror.has_custom_rule |= rule == Rule::Custom;
            if are_new {
                require(data.definition == NONE)?;
                (data.is_known, data.definition) = (true, inst);
                match std::mem::replace(&mut last, value.0) {
                    NONE => self.mirror.insts[inst].first_output = value.0,
                    before => self.mirror.values[before].next_output = value.0,
                }
                self.set_verdict(value.0, false);
            }
        }
        Ok(differ)
    }

    /// Returns whether they differ.
    fn read_operands(&mut self, inst: u32) -> Result<bool> {
        let (function, mirror) = (self.function, &mut *self.mirror);
        let (kind, new) = (mirror.insts[inst].kind, &mut self.queues.operands);
        new.clear();
        new.extend(function.uses(Inst(inst), kind));
        if kind == InstKind::Phi {
            let mut sources = function.incoming_blocks(Inst(inst));
            require(sources.all(|it| it.index() < function.num_blocks()))?;
            require(function.incoming_blocks(Inst(inst)).count() == new.len())?;
        }
        require(
            new.iter()
                .all(|it| (it.value as usize) < function.num_values()),
        )?;
        let is_same = |a: &Use, b: &Use| (a.value, a.source) == (b.value, b.source);
        let (old, mut has_lost) = (mirror.operands(inst), false);
        let mut differ = old.len() != new.len();
        for (position, old) in old.iter().enumerate() {
            match new.get_mut(position).filter(|it| is_same(it, old)) {
                Some(kept) => kept.is_temporal = old.is_temporal,
                None => (differ, has_lost) = (true, has_lost || mirror.is_divergent_use(old)),
            }
        }
        if differ {
            let old = mirror.insts[inst].uses.clone();
            let fits = new.len() <= old.len();
            let start = if fits { old.start } else { mirror.uses.count() };
            old.for_each(|it| mirror.unlink(it));
            (new.iter().zip(start..)).for_each(|(&it, index)| mirror.link(index, it));
            mirror.insts[inst].uses = start..start + new.len() as u32;
        }
        // A value that was erased may have been uniform, but counts as divergent by now.
        if has_lost {
            self.enqueue(inst, Queued::SUSPECT);
        }
        Ok(differ)
    }

    /// Reads the blocks that edits name, and the dead ones that their new edges lead to. Returns
    /// those with other edges.
    fn read_blocks(&mut self) -> Result<Vec<u32>> {
        let (mut changed, mut counts) = (Vec::new(), Vec::new());
        let stamp = self.mirror.new_stamp();
        while let Some(block) = self.queues.unread_blocks.pop() {
            if std::mem::replace(&mut self.mirror.blocks[block].mark, stamp) != stamp {
                counts.push((block, self.read_insts_of(block)?));
                changed.extend(self.read_edges(block)?.then_some(block));
            }
            let blocks = &mut self.mirror.blocks;
            if blocks[block].is_live || blocks[block].may_revive {
                for position in 0..blocks[block].successors.len() {
                    let target = blocks[block].successors[position];
                    if !blocks[target].is_live && !blocks[target].may_revive {
                        blocks[target].may_revive = true;
                        blocks[target].rank = blocks[block].rank + 1;
                        self.queues.unread_blocks.push(target);
                    }
                }
            }
        }
        // Otherwise an instruction has gone that no edit tells of.
        require(
            (counts.iter()).all(|&(block, count)| self.mirror.blocks[block].num_insts == count),
        )?;
        Ok(changed)
    }

    /// Returns how many there are.
    fn read_insts_of(&mut self, block: u32) -> Result<u32> {
        let (function, id) = (self.function, Block(self.existing(Block(block))?));
        self.mirror.blocks[block].is_known = true;
        let (mut count, mut has_terminator) = (0, false);
        for inst in function.insts(id) {
            count += 1;
            if self.block_of(inst)? != block {
                self.place(inst.0, block)?;
            }
            has_terminator = function.kind(inst) == InstKind::Terminator;
            if has_terminator {
                self.enqueue(inst.0, Queued::UNREAD);
            }
        }
        require(has_terminator || function.successors(id).count() < 2)?;
        Ok(count)
    }

    /// Returns whether they differ. The old ones then stay in the mirror for now.
    fn read_edges(&mut self, block: u32) -> Result<bool> {
        let function = self.function;
        let new = || function.successors(Block(block));
        let old = &self.mirror.blocks[block].successors;
        let (count, is_same) = (old.len(), new().map(|it| it.0).eq(old.iter().copied()));
        for target in new().filter(|_| !is_same) {
            let target = self.existing(target)?;
            self.mirror.blocks[block].successors.push(target);
            self.mirror.blocks[target].predecessors.push(block);
            self.mirror.num_edges += 1;
        }
        for position in 0..self.mirror.blocks[block].successors.len() {
            let target = self.mirror.blocks[block].successors[position];
            self.reread_phis(self.existing(Block(target))?)?;
        }
        self.mirror.blocks[block].num_old_edges = if is_same { 0 } else { count };
        Ok(!is_same)
    }

    /// The successors of `block` without those that it had before. Fails if an edge went untold.
    pub fn new_successors(&self, block: u32) -> Result<&[u32]> {
        let (data, id) = (
            &self.mirror.blocks[block],
            Block(self.existing(Block(block))?),
        );
        let known = &data.successors[data.num_old_edges..];
        let own = self.function.successors(id).map(|it| it.0);
        require(own.eq(known.iter().copied())).map(|()| known)
    }

    fn reread_phis(&mut self, block: u32) -> Result {
        for phi in self.function.phis(block) {
            match self.block_of(phi)? {
                // An edit that is noted later may add it.
                NONE => self.queues.unread_blocks.push(block),
                _ => self.enqueue(phi.0, Queued::UNREAD),
            }
        }
        Ok(())
    }

    pub fn drop_old_edges(&mut self, block: u32) {
        let blocks = &mut self.mirror.blocks;
        let count = std::mem::take(&mut blocks[block].num_old_edges);
        for position in 0..count {
            let target = blocks[block].successors[position];
            let sources = &mut blocks[target].predecessors;
            if let Some(at) = sources.iter().position(|&it| it == block) {
                sources.swap_remove(at);
            }
        }
        blocks[block].successors.drain(..count);
        self.mirror.num_edges -= count;
    }
}
