//! PTX's shuffles, which give an undefined value where they read a lane that does not take part.

use wavelens_core::{Cycles, Dominators, Inst, Value};
use wavelens_targets::asm::{Content, Summary};
use wavelens_targets::{Effect, Lanes};

use super::Classifier;
use super::asm::asm_integer;
use crate::body::Instruction;
use crate::opcode::Opcode;
use crate::subject::Subject;

/// The last operand of a shuffle across the whole warp.
const WHOLE_WARP: u128 = 31;

/// A call that holds a shuffle.
#[derive(Clone, Copy)]
pub(super) struct Shuffle {
    call: Inst,
    /// Its mask names all lanes, and it reads the first, which even a partial warp has.
    reads_first_of_all: bool,
}

impl Classifier<'_> {
    /// `effect` is that of the callee, and `asm` what the template does.
    #[inline]
    pub(super) fn shuffle(
        &self,
        call: Instruction<'_>,
        effect: Option<Effect>,
        asm: Option<&Summary>,
    ) -> Option<Shuffle> {
        let reads_first_of_all = |effect, argument: &dyn Fn(usize) -> Option<Content>| {
            let Effect::Exchange(Lanes::Shfl {
                is_sync,
                is_absolute,
                ..
            }) = effect
            else {
                return None;
            };
            let operands = [0, 2, 3].map(|at| asm_integer(call, argument(at)?, self.facts));
            Some(is_sync && is_absolute && operands == [u32::MAX.into(), 0, WHOLE_WARP].map(Some))
        };
        let own = effect.and_then(|it| reads_first_of_all(it, &|at| Some(Content::Argument(at))));
        let in_template = asm.iter().flat_map(|it| &it.calls).filter_map(|it| {
            let effect = self.rules.target.effect(&it.name)?;
            let reads_first = reads_first_of_all(effect, &|at| it.arguments.get(at).copied())?;
            Some(reads_first && it.condition.is_none())
        });
        Some(Shuffle {
            call: call.id(),
            reads_first_of_all: own.into_iter().chain(in_template).reduce(|a, b| a && b)?,
        })
    }
}

impl Subject<'_> {
    /// The results of the shuffles whose source lane may be outside the mask, or may have ended.
    ///
    /// A full mask makes a shuffle wait for every lane that has not ended. None has, if the only way
    /// to end is a kernel's `ret`, and every way to one passes the shuffle exactly once.
    pub(crate) fn shuffles_of_missing_lanes(&self) -> Vec<Value> {
        let (body, extras) = (&self.body, &self.classes.extras);
        let mut shuffles = extras.shuffles.clone();
        if extras.ends_only_by_return && shuffles.iter().any(|it| it.reads_first_of_all) {
            let (dominators, cycles) = (Dominators::new(body), Cycles::new(body));
            let returns = (body.blocks()).filter(|&it| body.terminator(it).opcode() == Opcode::Ret);
            let returns: Vec<_> = returns.collect();
            shuffles.retain(|it| {
                let block = body.block_holding(it.call);
                !it.reads_first_of_all
                    || cycles.innermost(block).is_some()
                    || !returns.iter().all(|&end| dominators.dominates(block, end))
            });
        }
        let calls = shuffles.iter().map(|it| body.instruction(it.call));
        calls.map(|it| it.value()).collect()
    }
}
