//! Thread ids, and the integer arithmetic that is done on them.

use wavelens_core::{Arithmetic, IdBits, Operator, Scope};
use wavelens_targets::{Arch, Dimension, Subtarget};

use super::{Reader, Setting, bits, source};
use crate::body::Instruction;
use crate::module::Function;
use crate::opcode::Opcode;
use crate::types::{Shape, Type};

const DIMENSIONS: [Dimension; 3] = [Dimension::X, Dimension::Y, Dimension::Z];

/// For each dimension, what is known within each scope.
pub(super) struct Ids([Vec<(Scope, IdBits)>; 3]);

impl Reader<'_> {
    /// The axis of the id within the work-group that `call` gives.
    fn id_axis(self, call: Instruction<'_>) -> Option<usize> {
        // Most calls are ruled out here, before their names are read.
        if !matches!(&**call.stated_type().text(), b"i32" | b"i64") || call.arguments().len() > 1 {
            return None;
        }
        let name = call.library_callee()?;
        if matches!(&*name, b"_Z12get_local_idj" | b"__ockl_get_local_id") {
            return bits(call.arguments().next()?)?.try_into().ok();
        }
        let stem: &[u8] = match self.setting.subtarget.arch() {
            Arch::Amdgcn => b"llvm.amdgcn.workitem.id.",
            Arch::Nvptx => b"llvm.nvvm.read.ptx.sreg.tid.",
            _ => b"llvm.r600.read.tidig.",
        };
        match name.strip_prefix(stem)? {
            [letter @ b'x'..=b'z'] => Some(usize::from(letter - b'x')),
            _ => None,
        }
    }

    pub(super) fn is_known_id(self, call: Instruction<'_>) -> bool {
        self.id_bits(call, Scope::Subgroup).is_some()
    }

    pub(super) fn id_bits(self, call: Instruction<'_>, scope: Scope) -> Option<IdBits> {
        let Setting {
            subtarget,
            assumes_whole_rows,
            ..
        } = *self.setting;
        let ids = || self.setting.ids.get_or_init(|| self.ids().map(Box::new));
        let is_assumed = || assumes_whole_rows && ids().is_none();
        let Some(axis) = self.id_axis(call) else {
            let is_row_length =
                is_assumed() && *call.declared_callee()? == *b"llvm.nvvm.read.ptx.sreg.ntid.x";
            return is_row_length.then(|| subtarget.whole_row_length_bits(scope));
        };
        if is_assumed() {
            return Some(subtarget.id_bits_in_whole_rows(*DIMENSIONS.get(axis)?, scope));
        }
        let mut known = ids().as_ref()?.0.get(axis)?.iter();
        Some(known.find(|entry| entry.0 == scope)?.1)
    }

    fn ids(self) -> Option<Ids> {
        let (attributes, subtarget) = (self.body.function().attributes(), self.setting.subtarget);
        let required = (subtarget.arch() == Arch::Nvptx).then(|| attributes.string("nvvm.reqntid"));
        let shape = subtarget.group_shape(required.flatten().and_then(|it| sizes(&it)))?;
        Some(Ids(DIMENSIONS.map(|dimension| {
            let within = |&scope| (scope, shape.id_bits(dimension, scope));
            Scope::ALL.iter().map(within).collect()
        })))
    }
}

/// The most threads that a workgroup can have in `function`, by its launch bounds on NVPTX.
pub(crate) fn max_threads(function: Function<'_>, subtarget: Subtarget) -> u32 {
    let stated = ["nvvm.reqntid", "nvvm.maxntid"].into_iter();
    let mut stated = stated.filter_map(|it| sizes(&function.attributes().string(it)?));
    subtarget.max_threads(stated.next())
}

/// Reads one to three sizes, such as `32,8`.
fn sizes(text: &[u8]) -> Option<[u32; 3]> {
    let mut sizes = [1; 3];
    for (axis, size) in str::from_utf8(text).ok()?.split(',').enumerate() {
        let size = size.trim();
        // LLVM would read a leading zero as the mark of another radix.
        *sizes.get_mut(axis)? = size.parse().ok().filter(|_| !size.starts_with('0'))?;
    }
    Some(sizes)
}

fn width(ty: Type<'_>) -> Option<u32> {
    match ty.text().starts_with(b"i").then(|| ty.shape())? {
        Shape::Integer(width @ 1..=64) => Some(width),
        _ => None,
    }
}

pub(super) fn describe(inst: Instruction<'_>) -> Option<Arithmetic> {
    let opcode = inst.opcode();
    let signed = matches!(
        opcode,
        Opcode::SDiv | Opcode::SRem | Opcode::AShr | Opcode::SExt
    );
    let mut is_swapped = false;
    let operator = match opcode {
        Opcode::And => Operator::And,
        Opcode::Or => Operator::Or,
        Opcode::Xor => Operator::Xor,
        Opcode::Add => Operator::Add,
        Opcode::Sub => Operator::Subtract,
        Opcode::Mul => Operator::Multiply,
        Opcode::UDiv | Opcode::SDiv => Operator::Divide { signed },
        Opcode::URem | Opcode::SRem => Operator::Remainder { signed },
        Opcode::Shl => Operator::ShiftLeft,
        Opcode::LShr | Opcode::AShr => Operator::ShiftRight { signed },
        Opcode::Select => Operator::Select,
        Opcode::Trunc | Opcode::ZExt | Opcode::SExt => Operator::Resize {
            to: width(inst.stated_type())?,
            signed,
        },
        Opcode::ICmp => match &**inst.keywords().last()? {
            b"eq" | b"ne" => Operator::Equality,
            [sign, relation @ ..] => {
                is_swapped = matches!(relation, b"gt" | b"le");
                Operator::Order {
                    signed: *sign == b's',
                }
            }
            [] => return None,
        },
        _ => return None,
    };
    let width = width(inst.operands().last()?.ty())?;
    let mut operands: Vec<_> = inst.operands().map(source).collect();
    if is_swapped {
        operands.reverse();
    }
    Some(Arithmetic::new(operator, width, &operands))
}
