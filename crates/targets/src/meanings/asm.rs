//! Inline PTX that is nothing but one instruction for which there is an intrinsic.

use crate::asm::{Asm, Operand, Term, bindings};
use crate::{Arch, Subtarget};

/// A template as a call of an intrinsic, whose result is that of the whole template.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoneInstruction {
    /// The intrinsic's name.
    pub symbol: String,
    /// Its arguments.
    pub inputs: Vec<Input>,
}

/// An argument of a [`LoneInstruction`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// The template's argument at this position.
    Argument(usize),
    /// A constant.
    Bits(u32),
}

impl Subtarget {
    /// For a trap, a read of a special register, a shuffle, a vote or a reduction.
    pub fn lone_instruction(self, code: &str, constraints: &str) -> Option<LoneInstruction> {
        let asm = (self.arch() == Arch::Nvptx).then(|| Asm::parse(Arch::Nvptx, code))?;
        let ([statement], []) = (&asm.statements[..], &asm.labels[..]) else {
            return None;
        };
        let bindings = bindings(constraints);
        let has_one_result = bindings.iter().filter(|it| it.result.is_some()).count() == 1;
        let writes_it = matches!(
            statement.operands.first(),
            Some(&Operand::Plain(Term::Placeholder(number)))
                if has_one_result && bindings.get(number)?.result.is_some()
        );
        let (symbol, positions) = match statement.opcode {
            _ if statement.predicate.is_some() => return None,
            "trap" => ("llvm.trap".to_owned(), Vec::new()),
            _ if !writes_it => return None,
            "activemask.b32" => ("llvm.nvvm.activemask".to_owned(), Vec::new()),
            "mov.b32" | "mov.s32" | "mov.u32" => (statement.register_read()?, Vec::new()),
            _ => (statement.intrinsic(Arch::Nvptx)).map(|it| (it.name, it.arguments))?,
        };
        let input = |position: usize| match *statement.operands.get(position)? {
            Operand::Plain(Term::Integer(bits)) => Some(Input::Bits(bits as u32)),
            Operand::Plain(Term::Placeholder(number)) => {
                let binding = bindings.get(number).filter(|it| !it.is_memory)?;
                binding.argument.map(Input::Argument)
            }
            _ => None,
        };
        let inputs = positions.into_iter().map(input).collect::<Option<_>>()?;
        Some(LoneInstruction { symbol, inputs })
    }
}
