//! The comparison with a fresh analysis, which finds the edits that a client has not told of.

use std::fmt;

use super::Verdicts;
use crate::{Block, Cycles, Function, Inst, InstKind, Value, analyze};

/// Something on which [`Verdicts`] and a fresh analysis disagree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mismatch {
    /// The verdict on this value.
    Value(Value),
    /// The verdict on this instruction's use of this value.
    Use(Inst, Value),
    /// The verdict on the branch of this block.
    Branch(Block),
    /// The cycles around this block.
    Cycles(Block),
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a fresh analysis disagrees on ")?;
        match *self {
            Self::Value(value) => write!(f, "value {}", value.0),
            Self::Use(user, it) => write!(f, "the use of value {} by instruction {}", it.0, user.0),
            Self::Branch(block) => write!(f, "the branch of block {}", block.0),
            Self::Cycles(block) => write!(f, "the cycles around block {}", block.0),
        }
    }
}

impl std::error::Error for Mismatch {}

impl Verdicts {
    /// Analyses `function` afresh, and fails if these verdicts are less divergent, if they differ
    /// though they claim to be exact, or if the cycles differ. Then an edit went untold.
    ///
    /// # Panics
    ///
    /// Where [`analyze`] does.
    pub fn check(&self, function: &impl Function) -> Result<(), Mismatch> {
        let (fresh, cycles) = (analyze(function, self.options), Cycles::new(function));
        let compare = |own: bool, fresh: bool, mismatch| match own == fresh {
            false if fresh || self.is_exact() => Err(mismatch),
            _ => Ok(()),
        };
        let compare_value = |it| {
            let (own, fresh) = (self.is_divergent(it), fresh.is_divergent(it));
            compare(own, fresh, Mismatch::Value(it))
        };
        for block in (0..function.num_blocks()).map(Block::new) {
            let cycle = cycles.innermost(block);
            let headers = [cycle, cycle.and_then(|it| cycles.parent(it))];
            if [self.innermost_header(block), self.parent_header(block)]
                != headers.map(|it| it.map(|it| cycles.header(it)))
                || self.is_reducible(block) != cycle.is_none_or(|it| cycles.is_reducible(it))
            {
                return Err(Mismatch::Cycles(block));
            }
            for inst in function.insts(block) {
                for value in function.operands(inst) {
                    compare_value(value)?;
                    let own = self.is_divergent_use(inst, value);
                    let fresh = fresh.is_divergent_use(inst, value);
                    compare(own, fresh, Mismatch::Use(inst, value))?;
                }
                function.outputs(inst).try_for_each(compare_value)?;
                if function.kind(inst) == InstKind::Terminator {
                    let own = self.is_divergent_branch(block);
                    let fresh = fresh.is_divergent_branch(block);
                    compare(own, fresh, Mismatch::Branch(block))?;
                }
            }
        }
        Ok(())
    }
}
