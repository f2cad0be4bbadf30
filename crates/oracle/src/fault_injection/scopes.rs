//! False descriptions of scopes and cross-lane operations.

use wavelens_core::{Copying, Function, InstKind, Rule, Scope, Value};

use super::function::Faults;
use super::{Mutant, insts};

pub(super) fn inject(mutant: Mutant, function: &impl Function, faults: &mut Faults) {
    use Scope::{Dispatch, Quad, Subgroup, Workgroup};
    match mutant {
        Mutant::QuadRulesBeyond => copy_rules(function, Quad, &[Subgroup], faults),
        Mutant::SubgroupRulesBeyond => {
            copy_rules(function, Subgroup, &[Workgroup, Dispatch], faults);
        }
        Mutant::WorkgroupRulesBeyond => copy_rules(function, Workgroup, &[Dispatch], faults),
        Mutant::AnyIndex => {
            for (inst, mut exchange) in function.exchanges() {
                exchange.one_source_within = Some(Subgroup);
                faults.exchanges.insert(inst, exchange);
            }
        }
        Mutant::InactiveLanes => {
            for (inst, mut exchange) in function.exchanges() {
                if exchange.copying == Copying::WhenTogether {
                    exchange.copying = Copying::Always;
                    faults.exchanges.insert(inst, exchange);
                }
            }
        }
        Mutant::DataOfOtherQuads => follow_data_in_quads(function, faults),
        _ => {}
    }
}

/// Gives the rules of the scope `narrow` to each of the `wider` ones.
fn copy_rules(function: &impl Function, narrow: Scope, wider: &[Scope], faults: &mut Faults) {
    for &scope in wider {
        for value in (0..function.num_values()).map(Value::new) {
            let rule = function.rule_within(value, narrow);
            faults.rules.insert((value, scope), rule);
        }
        for (_, inst) in insts(function).filter(|it| function.kind(it.1) == InstKind::Terminator) {
            let rule = function.branch_rule_within(inst, narrow);
            faults.branch_rules.insert((inst, scope), rule);
        }
    }
}

fn follow_data_in_quads(function: &impl Function, faults: &mut Faults) {
    for (inst, exchange) in function.exchanges() {
        let (Some(data), Copying::Always) = (exchange.data, exchange.copying) else {
            continue;
        };
        for output in function.outputs(inst) {
            // A custom rule is not told the scope, so it must not serve for another one too.
            let is_custom = |&scope: &Scope| function.rule_within(output, scope) == Rule::Custom;
            if !Scope::ALL.iter().any(is_custom) {
                faults.rules.insert((output, Scope::Quad), Rule::Custom);
                faults.deciding_operands.insert(inst, data);
            }
        }
    }
}
