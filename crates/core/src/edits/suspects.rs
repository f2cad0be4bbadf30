//! Values in a cycle can keep each other divergent after their source has gone. That is sound, but
//! a fresh run would call them uniform. So what has lost a cause must show another.

use super::mirror::Mirror;
use super::update::{Result, Update};
use crate::support::{NONE, Table};
use crate::{Block, Function, InstKind, Rule};

impl<F: Function> Update<'_, F> {
    pub fn examine(&mut self, inst: u32) -> Result {
        let (mirror, data) = (&*self.mirror, &self.mirror.insts[inst]);
        let block = data.block;
        let is_acyclic = mirror.blocks[block].is_live && mirror.blocks[block].cycle == NONE;
        if is_acyclic && !mirror.has_dead_entry {
            return Ok(());
        }
        let outputs = mirror.outputs(inst).map(|it| &mirror.values[it]);
        let verdicts = outputs.map(|it| (it.rule, it.is_divergent));
        let verdicts = verdicts.chain([(data.branch_rule, data.is_divergent_branch)]);
        let (mut follows_operands, mut has_other_cause) = (false, false);
        for (rule, _) in verdicts.filter(|it| it.1 && it.0 != Rule::NeverUniform) {
            follows_operands |= rule == Rule::Operands;
            has_other_cause |= rule != Rule::Operands;
        }
        match has_other_cause || (follows_operands && !self.finds_source(inst)?) {
            true => self.doubt(block),
            false => Ok(()),
        }
    }

    /// Searches back from `inst`, through operands and plain `if`s, for a source of divergence or
    /// for something divergent that comes before its outermost cycle.
    fn finds_source(&mut self, inst: u32) -> Result<bool> {
        let (stamp, block) = (self.mirror.new_stamp(), self.mirror.insts[inst].block);
        let (mut seen, mut next, mut steps) = (Table::filled(1, inst), 0, 0);
        self.mirror.insts[inst].mark = stamp;
        while let Some(&user) = seen.get(next).filter(|_| steps <= self.effort) {
            let (mirror, first_new) = (&*self.mirror, seen.len());
            let mut is_source = |rule, cause| {
                seen.extend((rule == Rule::Operands).then_some(cause));
                rule == Rule::NeverUniform
            };
            let operands = mirror.operands(user).iter();
            let operands = operands.filter(|it| mirror.counts(it, self.function.is_full()));
            let mut is_found = operands.filter(|it| mirror.is_divergent_use(it)).any(|it| {
                let data = &mirror.values[it.value];
                mirror.precedes(it.value, block)
                    || (data.is_divergent && is_source(data.rule, data.definition))
            });
            if !is_found
                && mirror.insts[user].kind == InstKind::Phi
                && let Some(fork) = mirror.fork_before(mirror.insts[user].block)
                && mirror.tells_of_join(user)?
            {
                let insts = self.function.insts(Block(fork));
                let insts = insts.filter_map(|it| Some((it.0, mirror.insts.get(it.index())?)));
                let mut divergent = insts.filter(|it| it.1.is_divergent_branch);
                is_found = divergent.any(|(inst, data)| is_source(data.branch_rule, inst));
            }
            if is_found {
                self.spend(steps / 4)?;
                return Ok(true);
            }
            (next, steps) = (next + 1, steps + 1 + mirror.operands(user).len() / 4);
            let mut kept = first_new;
            for place in first_new..seen.len() {
                let cause = seen.0[place];
                if std::mem::replace(&mut self.mirror.insts[cause].mark, stamp) != stamp {
                    seen.0[kept] = cause;
                    kept += 1;
                }
            }
            seen.truncate(kept);
        }
        self.spend(steps / 4).map(|()| false)
    }
}

impl Mirror {
    /// Whether the verdicts on `value`, which reaches `block`, cannot depend on any in that block.
    pub fn precedes(&self, value: u32, block: u32) -> bool {
        let home = self.home(value);
        home == NONE
            || (!self.has_dead_entry && self.blocks[home].is_live && {
                let outermost = self.around(home).outermost;
                outermost == NONE || outermost != self.around(block).outermost
            })
    }
}
