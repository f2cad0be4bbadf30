//! Integer arithmetic, and the bounds on a group's size.

use wavelens_core::{Arithmetic, Operator, Source};
use wavelens_targets::{Dimension, Subtarget};

use super::Reader;
use super::memory::address_space;
use crate::body::Instruction;
use crate::module::Function;
use crate::opcode::Opcode;
use crate::types::{Shape, Type};

pub(crate) const DIMENSIONS: [Dimension; 3] = [Dimension::X, Dimension::Y, Dimension::Z];

/// The most threads that a workgroup can have in `function`, by its launch bounds on NVPTX.
pub(crate) fn max_threads(function: Function<'_>, subtarget: Subtarget) -> u32 {
    let stated = ["nvvm.reqntid", "nvvm.maxntid"].into_iter();
    let mut stated = stated.filter_map(|it| sizes(&function.attributes().string(it)?));
    subtarget.max_threads(stated.next())
}

/// Reads one to three sizes, such as `32,8`.
pub(super) fn sizes(text: &[u8]) -> Option<[u32; 3]> {
    let mut sizes = [1; 3];
    for (axis, size) in str::from_utf8(text).ok()?.split(',').enumerate() {
        let size = size.trim();
        // LLVM would read a leading zero as the mark of another radix.
        *sizes.get_mut(axis)? = size.parse().ok().filter(|_| !size.starts_with('0'))?;
    }
    Some(sizes)
}

pub(super) fn width(ty: Type<'_>) -> Option<u32> {
    match ty.text().starts_with(b"i").then(|| ty.shape())? {
        Shape::Integer(width @ 1..=64) => Some(width),
        _ => None,
    }
}

impl Reader<'_> {
    pub(super) fn arithmetic(self, inst: Instruction<'_>) -> Option<Arithmetic> {
        let opcode = inst.opcode();
        use Opcode::{AShr, SDiv, SExt, SRem};
        let signed = matches!(opcode, SDiv | SRem | AShr | SExt);
        let mut is_swapped = false;
        let operator = match opcode {
            Opcode::Call => return self.called_arithmetic(inst),
            Opcode::And => Operator::And,
            Opcode::Or => Operator::Or,
            Opcode::Xor => Operator::Xor,
            Opcode::Add => Operator::Add,
            Opcode::Sub => Operator::Subtract,
            Opcode::Mul => Operator::Multiply,
            Opcode::UDiv | SDiv => Operator::Divide { signed },
            Opcode::URem | SRem => Operator::Remainder { signed },
            Opcode::Shl => Operator::ShiftLeft,
            Opcode::LShr | AShr => Operator::ShiftRight { signed },
            Opcode::Select => Operator::Select,
            Opcode::Trunc | Opcode::ZExt | SExt => Operator::Resize {
                to: width(inst.stated_type())?,
                signed,
            },
            Opcode::ICmp => match &**inst.keywords().last()? {
                predicate @ (b"eq" | b"ne") => Operator::Equal {
                    negated: predicate == b"ne",
                },
                [sign, relation @ ..] => {
                    is_swapped = relation.starts_with(b"g");
                    Operator::Less {
                        signed: *sign == b's',
                        or_equal: relation.ends_with(b"e"),
                    }
                }
                [] => return None,
            },
            _ => return None,
        };
        let ty = inst.operands().last()?.ty();
        // Outside the flat and the global address space, a slot or a variable can lie at null.
        let width = match width(ty).ok_or_else(|| address_space(ty)) {
            Ok(width) => width,
            Err(Some(0 | 1)) => 64,
            Err(Some(_)) if inst.operands().all(|it| it.value().is_some()) => 64,
            Err(_) => return None,
        };
        let mut sources = [Source::Constant; 3];
        let operands = sources.get_mut(..inst.operands().len())?;
        (operands.iter_mut().zip(inst.operands())).for_each(|(to, it)| *to = self.source(it));
        if is_swapped {
            operands.reverse();
        }
        let mut arithmetic = Arithmetic::new(operator, width, operands);
        let has = |flag| inst.has_keyword(flag);
        (arithmetic.is_exact_signed, arithmetic.is_exact_unsigned) = match opcode {
            Opcode::Add | Opcode::Sub | Opcode::Mul | Opcode::Shl | Opcode::Trunc => {
                (has("nsw"), has("nuw"))
            }
            Opcode::Or => (has("disjoint"), has("disjoint")),
            Opcode::ZExt => (has("nneg"), false),
            _ => (false, false),
        };
        Some(arithmetic)
    }
}
