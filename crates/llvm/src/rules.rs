//! Applies a target's rules to the instructions of a function.

use wavelens_core::{InstKind, Options, Rule};
use wavelens_targets::Target;

use crate::body::{Body, OperandKind};
use crate::module::Module;
use crate::opcode::Opcode;
use crate::subject::Subject;

/// What the rules say about one function.
pub(crate) struct Classes {
    /// For each value. A terminator's is also the rule of its branch.
    pub rules: Vec<Rule>,
    /// For each instruction.
    pub kinds: Vec<InstKind>,
}

/// A target's rules, prepared for one module. Threads can share them.
pub struct Rules {
    has_target: bool,
}

impl Rules {
    /// Without a target nothing is a source of divergence, as on a CPU.
    pub fn new(_module: &Module<'_>, target: Option<&Target>, _options: Options) -> Self {
        Self {
            has_target: target.is_some(),
        }
    }

    /// Makes a body of that module ready for the analysis.
    pub fn apply<'m>(&self, body: Body<'m>) -> Subject<'m> {
        let source = if self.has_target {
            Rule::NeverUniform
        } else {
            Rule::Operands
        };
        let is_kernel = body.function().calling_convention().ends_with(b"_kernel");
        let mut rules = Vec::with_capacity(body.num_values());
        rules.resize(
            body.function().parameters().len(),
            if is_kernel { Rule::Operands } else { source },
        );
        let mut kinds = Vec::with_capacity(body.num_insts());
        for inst in &body.insts {
            let reads_memory = matches!(
                inst.opcode,
                Opcode::Load | Opcode::AtomicRmw | Opcode::CmpXchg
            );
            rules.push(if reads_memory || inst.opcode.is_call() {
                source
            } else {
                Rule::Operands
            });
            kinds.push(match inst.opcode {
                Opcode::Phi => InstKind::Phi,
                opcode if opcode.is_terminator() => InstKind::Terminator,
                opcode if opcode.is_pure() => InstKind::Pure,
                _ => InstKind::Opaque,
            });
        }
        for value in rules.len()..body.num_values() {
            let constant = body
                .phi_constant(wavelens_core::Value::new(value))
                .map(|constant| constant.kind());
            rules.push(if matches!(constant, Some(OperandKind::Undefined)) {
                Rule::Undefined
            } else {
                Rule::Operands
            });
        }
        Subject {
            body,
            classes: Classes { rules, kinds },
        }
    }
}
