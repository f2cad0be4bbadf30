//! A function that was written out and read again, and so has new numbers throughout.

use super::mirror::{InstData, Queued, ValueData};
use super::update::{Result, Update, require};
use crate::support::{NONE, Table};
use crate::{Block, Function, Graph, Inst, Value};

/// For each old number its new one, and for each new one whether it is taken.
struct Renumbering {
    new: Table<u32>,
    is_taken: Table<bool>,
}

impl Renumbering {
    fn new(old_count: u32, new_count: usize) -> Self {
        Self {
            new: Table::filled(old_count, NONE),
            is_taken: Table::filled(new_count as u32, false),
        }
    }

    /// Returns whether both were free.
    fn pair(&mut self, old: u32, new: u32) -> bool {
        let are_free = self.new.get(old as usize) == Some(&NONE) && !self.is_taken[new];
        if are_free {
            (self.new[old], self.is_taken[new]) = (new, true);
        }
        are_free
    }

    /// Moves each of `items` to its new number. Those without one go beyond all the new numbers.
    fn apply<T: Clone>(&mut self, items: &mut Table<T>, unknown: T) {
        let mut moved = Table::filled(self.is_taken.count(), unknown);
        for (item, new) in items.drain(..).zip(self.new.iter_mut()) {
            match *new {
                NONE => *new = moved.add(item),
                new => moved[new] = item,
            }
        }
        *items = moved;
    }

    fn change(&self, number: &mut u32) {
        *number = self.new.get(*number as usize).copied().unwrap_or(NONE);
    }
}

impl<F: Function> Update<'_, F> {
    /// Gives the mirror the new numbers, and then reads everything.
    pub fn read_rewritten(&mut self, origins: &[Option<Inst>]) -> Result {
        let function = self.function;
        // Reading all of a refined function is not worth the loss of its refinements.
        require(self.mirror.cautious_in.is_none())?;
        require(function.num_blocks() == self.mirror.blocks.len())?;
        let blocks = || (0..function.num_blocks()).map(Block::new);
        let listed: Vec<_> = blocks().flat_map(|it| function.insts(it)).collect();
        let mut is_output = Table::filled(function.num_values() as u32, false);
        (listed.iter().flat_map(|&it| function.outputs(it))).for_each(|it| is_output[it.0] = true);
        self.renumber(&listed, origins, &is_output);

        for inst in function.num_insts() as u32..self.mirror.insts.count() {
            if self.mirror.insts[inst].block != NONE {
                self.erase(inst)?;
            }
        }
        for value in (0..is_output.count()).filter(|&it| !is_output[it]) {
            self.read_input(Value(value))?;
        }
        (listed.iter()).for_each(|inst| self.enqueue(inst.0, Queued::UNREAD));
        self.queues.unread_blocks.extend(blocks().map(|it| it.0));
        self.read(&[])?;
        self.finish()?;
        self.mirror.insts.truncate(function.num_insts());
        self.mirror.values.truncate(function.num_values());
        Ok(())
    }

    fn renumber(&mut self, listed: &[Inst], origins: &[Option<Inst>], is_output: &Table<bool>) {
        let (function, mirror) = (self.function, &mut *self.mirror);
        let mut insts = Renumbering::new(mirror.insts.count(), function.num_insts());
        let mut values = Renumbering::new(mirror.values.count(), function.num_values());
        for &inst in listed {
            let is_known = |it: &Inst| {
                mirror
                    .insts
                    .get(it.index())
                    .is_some_and(|it| it.block != NONE)
            };
            let origin = origins
                .get(inst.index())
                .copied()
                .flatten()
                .filter(is_known);
            let Some(Inst(origin)) = origin.filter(|it| insts.pair(it.0, inst.0)) else {
                continue;
            };
            for (old, new) in mirror.outputs(origin).zip(function.outputs(inst)) {
                values.pair(old, new.0);
            }
            for (old, new) in mirror.operands(origin).iter().zip(function.operands(inst)) {
                if mirror.home(old.value) == NONE && !is_output[new.0] {
                    values.pair(old.value, new.0);
                }
            }
        }
        insts.apply(&mut mirror.insts, InstData::UNKNOWN);
        values.apply(&mut mirror.values, ValueData::UNKNOWN);
        for data in mirror.insts.iter_mut() {
            values.change(&mut data.first_output);
        }
        for data in mirror.values.iter_mut() {
            insts.change(&mut data.definition);
            values.change(&mut data.next_output);
        }
        for operand in mirror.uses.iter_mut() {
            insts.change(&mut operand.user);
            values.change(&mut operand.value);
        }
    }
}
