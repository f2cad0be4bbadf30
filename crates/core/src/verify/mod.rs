//! The verifier for front ends: what the analysis takes for granted, and would get silently wrong.

mod calls;
mod error;
mod ssa;

pub use calls::verify_procedure;
pub(crate) use calls::{load_verified, unfounded_results};
pub use error::VerifyError;

use crate::{Function, Precision};

/// Checks that `function` is in SSA form, and keeps to what [`Function`] asks of it. This takes
/// near-linear time, and does not panic on a number that is out of range.
///
/// Every analysis does the same first, unless the function [is verified](Function::is_verified),
/// and panics with the error's message. Call this to get the error instead.
///
/// Blocks that no thread can reach may break the rules of dominance and of phis' entries.
///
/// ```
/// # use wavelens_core::*;
/// /// One block, in which instruction `i` defines value `i` from the values in its list.
/// struct Straight(Vec<Vec<usize>>);
/// # impl Graph for Straight {
/// #     fn num_blocks(&self) -> usize { 1 }
/// #     fn successors(&self, _: Block) -> impl Iterator<Item = Block> { [].into_iter() }
/// # }
/// # impl Function for Straight {
/// #     fn num_insts(&self) -> usize { self.0.len() }
/// #     fn num_values(&self) -> usize { self.0.len() }
/// #     fn insts(&self, _: Block) -> impl Iterator<Item = Inst> { (0..self.0.len()).map(Inst::new) }
/// #     fn kind(&self, _: Inst) -> InstKind { InstKind::Pure }
/// #     fn operands(&self, inst: Inst) -> impl Iterator<Item = Value> { self.0[inst.index()].iter().map(|&it| Value::new(it)) }
/// #     fn incoming_blocks(&self, _: Inst) -> impl Iterator<Item = Block> { [].into_iter() }
/// #     fn outputs(&self, inst: Inst) -> impl Iterator<Item = Value> { [Value::new(inst.index())].into_iter() }
/// #     fn rule(&self, _: Value) -> Rule { Rule::Operands }
/// # }
///
/// assert_eq!(verify(&Straight(vec![vec![], vec![0]])), Ok(()));
/// assert_eq!(
///     verify(&Straight(vec![vec![1], vec![]])).unwrap_err().to_string(),
///     "instruction 0 uses value 1, whose definition by instruction 1 does not dominate that use",
/// );
/// ```
pub fn verify(function: &impl Function) -> Result<(), VerifyError> {
    ssa::verify(function).map(drop)
}

/// Panics unless `function` can be analysed at `precision`.
#[inline]
pub(crate) fn require_valid(function: &impl Function, precision: Precision) {
    precision.require_rules(function);
    if !function.is_verified()
        && let Err(error) = verify(function)
    {
        panic!("the function cannot be analysed: {error}");
    }
}

/// How many there are of one sort of number, and the method that says so.
#[derive(Clone, Copy)]
struct Bound(&'static str, usize);

impl Bound {
    #[inline]
    fn check(self, method: &'static str, number: usize) -> Result<(), VerifyError> {
        let Self(counter, count) = self;
        match number < count {
            true => Ok(()),
            false => Err(VerifyError::OutOfRange {
                method,
                number,
                counter,
                count,
            }),
        }
    }
}
