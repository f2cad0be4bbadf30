//! The rules for a function of a program.

use rustc_hash::{FxHashMap, FxHashSet};

use super::ssa::{self, require};
use super::{Bound, VerifyError};
use crate::{
    Block, Func, Function, Graph, Inst, InstKind, Precision, Procedure, Program, Rule, Value,
};

/// Like [`verify`](crate::verify()) for `function`, the body of `id`, and also checks its
/// parameters, its calls and its [references](Program::references).
///
/// Every analysis of a program does the same for each body that it loads, unless that
/// [is verified](Function::is_verified), and panics with the error's message. It lets one mistake
/// pass: where a [listed call](Procedure::calls) of the kind [`InstKind::Opaque`] is left at
/// [`Rule::Operands`], it takes [`Rule::NeverUniform`] instead, and so goes by the callee's body.
pub fn verify_procedure<P: Program>(
    program: &P,
    id: Func,
    function: &P::Function,
) -> Result<(), VerifyError> {
    verify_calls(program, function)?;
    verify_references(program, id, function)?;
    match unfounded_results(function).next() {
        Some((call, value)) => Err(VerifyError::CallFollowsOperands { call, value }),
        None => Ok(()),
    }
}

/// Loads the body of `id`, and panics unless it can be analysed at `precision`.
#[inline]
pub(crate) fn load_verified<P: Program>(
    program: &P,
    id: Func,
    precision: Precision,
) -> Result<P::Function, P::Error> {
    let function = program.load(id)?;
    precision.require_rules(&function);
    if !function.is_verified() {
        // At LLVM's precision no function knows of another.
        let checked = verify_calls(program, &function).and_then(|()| match precision {
            Precision::Llvm => Ok(()),
            Precision::Full => verify_references(program, id, &function),
        });
        if let Err(error) = checked {
            panic!("function {} cannot be analysed: {error}", id.0);
        }
    }
    Ok(function)
}

/// The results of calls that are said to follow their operands, though the calls are not pure.
pub(crate) fn unfounded_results(function: &impl Procedure) -> impl Iterator<Item = (Inst, Value)> {
    let calls = function.calls().map(|(call, _)| call);
    let impure = calls.filter(|&call| function.kind(call) != InstKind::Pure);
    let results = impure.flat_map(|call| function.outputs(call).map(move |it| (call, it)));
    results.filter(|&(_, value)| function.rule(value) == Rule::Operands)
}

fn verify_calls<P: Program>(program: &P, function: &P::Function) -> Result<(), VerifyError> {
    let places = ssa::verify(function)?;
    let mut parameters = function.parameters().flatten();
    parameters.try_for_each(|it| places.values().check("parameters", it.index()))?;
    let mut operands = FxHashSet::default();
    for (call, callee) in function.calls() {
        places.require_listed("calls", call)?;
        Bound("num_functions", program.num_functions()).check("calls", callee.index())?;
        let is_plain = !matches!(function.kind(call), InstKind::Phi | InstKind::Terminator);
        require(is_plain, "calls", call, "which is a phi or a terminator")?;
        operands.clear();
        operands.extend(function.operands(call));
        let are_operands =
            (function.call_arguments(call).flatten()).all(|it| operands.contains(&it));
        let problem = "which has an argument that is no operand of it";
        require(are_operands, "calls", call, problem)?;
    }
    for block in (0..function.num_blocks()).map(Block::new) {
        let insts = function.insts(block);
        let terminator = insts
            .filter(|&it| function.kind(it) == InstKind::Terminator)
            .last();
        if let Some(inst) = terminator.filter(|&it| function.is_return(it)) {
            let is_end = function.successors(block).next().is_none();
            require(is_end, "is_return", inst, "whose block has successors")?;
            let count = function.num_results();
            let has_all = count <= 1 || function.operands(inst).count() == count;
            require(
                has_all,
                "is_return",
                inst,
                "which does not have `num_results` operands",
            )?;
        }
    }
    Ok(())
}

fn verify_references<P: Program>(
    program: &P,
    caller: Func,
    function: &P::Function,
) -> Result<(), VerifyError> {
    let mut mentions = FxHashMap::<Func, usize>::default();
    for named in program.references(caller) {
        Bound("num_functions", program.num_functions()).check("references", named.index())?;
        *mentions.entry(named).or_default() += 1;
    }
    let callees = function.calls().map(|(_, callee)| callee);
    for callee in callees.filter(|&it| program.declaration(it).has_body) {
        match mentions.get_mut(&callee) {
            Some(left) if *left > 0 => *left -= 1,
            _ => return Err(VerifyError::UnlistedCallee { caller, callee }),
        }
    }
    Ok(())
}
