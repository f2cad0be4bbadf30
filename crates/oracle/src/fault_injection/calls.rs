//! False descriptions of arguments and returns. Each stays false if the callee is inlined.

use wavelens_core::{Inst, InstKind, Procedure, Scope, Scopes, Value};

use super::function::Faults;
use super::{Mutant, insts};

pub(super) fn inject(mutant: Mutant, function: &impl Procedure, faults: &mut Faults) {
    let is_return =
        |&it: &Inst| function.kind(it) == InstKind::Terminator && function.is_return(it);
    let returns = || insts(function).map(|it| it.1).filter(is_return);
    match mutant {
        Mutant::FirstArgument => {
            (faults.constant_arguments).extend(function.calls().map(|(call, _)| (call, 0)));
        }
        Mutant::SeveralReturns => {
            // The returns that are hidden give uniform values, so only the choice of one is lost.
            let scopes = Scopes::new(function);
            let verdicts = scopes.within(Scope::Dispatch);
            let (uniform, others): (Vec<_>, Vec<_>) = returns().partition(|&inst| {
                let mut operands = function.operands(inst);
                operands.all(|value| !verdicts.is_divergent_use(inst, value))
            });
            let kept = usize::from(others.is_empty());
            faults.hidden_returns.extend(uniform.iter().skip(kept));
        }
        // Where results have a verdict each, a return may not leave any out.
        Mutant::TemporalResults if function.num_results() == 1 => {
            let scopes = Scopes::new(function);
            for inst in returns() {
                let operands = function.operands(inst);
                let kept = operands.filter(|&value| !is_temporal(&scopes, inst, value));
                faults.operands.insert(inst, kept.collect());
            }
        }
        Mutant::TemporalArguments => {
            let scopes = Scopes::new(function);
            for (call, _) in function.calls() {
                for (position, argument) in function.call_arguments(call).enumerate() {
                    if argument.is_some_and(|value| is_temporal(&scopes, call, value)) {
                        faults.constant_arguments.insert((call, position));
                    }
                }
            }
        }
        _ => {}
    }
}

/// Whether all threads agree on `value` where it is defined, but not where `user` reads it.
fn is_temporal(scopes: &Scopes<'_>, user: Inst, value: Value) -> bool {
    let verdicts = scopes.within(Scope::Dispatch);
    !verdicts.is_divergent(value) && verdicts.is_divergent_use(user, value)
}
