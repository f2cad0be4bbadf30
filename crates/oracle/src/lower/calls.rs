//! Lowers calls: to the module's own functions, and to those that the executor knows by name.

use wavelens_llvm::internal::{Attributes, Instruction, OperandKind, Shape};

use super::instructions::binary;
use super::{Lowering, width};
use crate::program::{Flags, Op};

impl Lowering<'_> {
    pub(super) fn call(&mut self, inst: Instruction) -> Option<(u32, Op)> {
        let result_type = match inst.stated_type().shape() {
            Shape::Function(result) => result,
            _ => inst.stated_type(),
        };
        let callee = inst.operand(0)?;
        let (name, attributes) = match callee.kind() {
            OperandKind::Function(f) if !f.is_definition() => {
                (Some(f.name()), Some(f.attributes()))
            }
            OperandKind::UndeclaredIntrinsic(name) => (Some(name), None),
            // A `byval` argument is a copy, which the executor does not make.
            OperandKind::Function(_) | OperandKind::Local(_)
                if !inst.text().windows(5).any(|word| word == b"byval") =>
            {
                let op = Op::Call {
                    callee: self.register(callee),
                    arguments: inst.arguments().flat_map(|a| self.parts(a)).collect(),
                    results: match inst.has_result() {
                        true => (self.registers_of(inst.value().index(), result_type)).collect(),
                        false => Vec::new(),
                    },
                };
                self.temporary(64, op);
                return None;
            }
            _ => (None, None),
        };
        let name = name.as_deref().and_then(|name| str::from_utf8(name).ok());
        let intrinsic = name.and_then(|name| name.strip_prefix("llvm."));
        if name.is_some_and(is_barrier) {
            return None;
        }
        if let Some(width) = width(result_type).or((!inst.has_result()).then_some(64))
            && let Some(op) = match intrinsic {
                Some(name) => self.intrinsic(inst, name),
                None => name.and_then(|name| self.built_in(inst, name)),
            }
        {
            return Some((width, op));
        }

        let takes_pointer = (inst.arguments()).any(|a| matches!(a.ty().shape(), Shape::Pointer(_)));
        let is_pure = attributes.is_some_and(is_pure) || is_pure(inst.attributes());
        if !is_pure && (takes_pointer || intrinsic.is_none()) {
            self.temporary(64, Op::Clobber);
        }
        None
    }

    /// `name` lacks its `llvm.`.
    fn intrinsic(&mut self, inst: Instruction, name: &str) -> Option<Op> {
        let mut words = [""; 5];
        let name = name.strip_prefix("nvvm.read.ptx.").unwrap_or(name);
        (words.iter_mut().zip(name.split('.'))).for_each(|(word, text)| *word = text);
        let [first, rest @ ..] = words;
        Some(match words {
            ["amdgcn", ..] => self.amdgpu(inst, rest)?,
            ["nvvm", ..] => self.nvptx(inst, rest)?,
            ["sreg", register, axis, ..] => self.special_register(register, axis)?,
            ["umin" | "umax" | "smin" | "smax", ..] => {
                let operands = self.operands(inst, 1)?;
                Op::Binary(binary(first.as_bytes())?, Flags::default(), operands)
            }
            [_, "element", ..] => return None,
            ["memcpy" | "memmove", ..] => Op::Copy(self.operands(inst, 1)?),
            ["memset", ..] => Op::Fill(self.operands(inst, 1)?),
            // Before LLVM 22 a size comes first.
            ["lifetime", ..] => Op::Forget(self.operand(inst, inst.arguments().len())?),
            _ => return None,
        })
    }
}

/// Converged threads run in step, so a barrier that they all reach has nothing left to do.
fn is_barrier(name: &str) -> bool {
    let prefixes = [
        "_Z7barrier",
        "_Z18work_group_barrier",
        "_Z17sub_group_barrier",
    ];
    prefixes.iter().any(|prefix| name.starts_with(prefix))
}

fn is_pure(attributes: Attributes) -> bool {
    attributes.iter().any(|attribute| {
        matches!(
            (&*attribute.key, &*attribute.value),
            (b"readnone" | b"readonly", _) | (b"memory", b"none" | b"read")
        )
    })
}
