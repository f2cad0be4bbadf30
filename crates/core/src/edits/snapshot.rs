//! From the owned verdicts back to a [`Uniformity`].

use super::mirror::{Mirror, Use};
use super::{Scoped, Verdicts};
use crate::engine::{AffectedCycles, FinalMarks, Leaving};
use crate::support::NONE;
use crate::{Block, Cycles, Function, Inst, Rule, Uniformity, Value};

impl Verdicts {
    /// What [`analyze`](crate::analyze) would give for `function`, for those who need its lists or
    /// its borrow. Only the cycles with a divergent exit may come in another order.
    ///
    /// This goes over the whole function. It gives `None` unless the verdicts are exact, and where it would
    /// take an analysis to tell which cycles threads leave apart, or which makes a use divergent.
    pub fn to_uniformity<'f>(&self, function: &'f impl Function) -> Option<Uniformity<'f>> {
        let (mirror, scoped) = (&self.mirror, Scoped::new(function, self.options));
        let blocks = || (0..function.num_blocks()).map(Block::new);
        let num_insts: usize = blocks().map(|it| function.insts(it).count()).sum();
        let is_whole = mirror.is_exact && mirror.is_local && num_insts == mirror.num_insts;
        (is_whole && !mirror.has_unseen_exit && mirror.cautious_in.is_none()).then_some(())?;

        let mut marks =
            FinalMarks::blank(function.num_values() as u32, function.num_blocks() as u32);
        for (mark, value) in marks.values.iter_mut().zip((0..).map(Value)) {
            *mark = match mirror.values.get(value.index()).filter(|it| it.is_known) {
                Some(data) => data.is_divergent,
                None => scoped.rule(value) == Rule::NeverUniform,
            };
        }
        let mut affected = AffectedCycles::default();
        for (data, block) in mirror.blocks.iter().zip(0..marks.branches.count()) {
            marks.branches[block] = data.divergent_terminators > 0;
            if data.cycle == block {
                (!data.headed.is_entangled).then_some(())?;
                let is_left_apart = data.headed.leaving != Leaving::Together;
                affected
                    .divergent_exit
                    .extend(is_left_apart.then_some(block));
            }
        }
        if !affected.divergent_exit.is_empty() {
            for operand in (0..mirror.insts.count()).flat_map(|it| mirror.operands(it)) {
                let header = mirror.cycle_to_blame(operand)?;
                let key = (Inst(operand.user), Value(operand.value));
                marks
                    .temporal_uses
                    .extend((header != NONE).then_some((key, header)));
            }
        }
        Some(Uniformity::new(marks, Cycles::new(function), affected))
    }
}

impl Mirror {
    /// [`NONE`] if no cycle makes this use divergent, and `None` if there is no telling.
    fn cycle_to_blame(&self, operand: &Use) -> Option<u32> {
        let is_uniform = !self.values[operand.value].is_divergent;
        let known = operand.is_temporal.filter(|_| is_uniform);
        if known == Some(false) {
            return Some(NONE);
        }
        let mut cycles = self.cycles_left_apart(operand, self.cycle_of_value(operand.value));
        match (cycles.next(), cycles.next()) {
            (None, _) => Some(NONE),
            (Some((header, is_sure)), None) if is_sure || known.is_some() => Some(header),
            _ => None,
        }
    }
}
