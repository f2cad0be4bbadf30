//! Thread ids, and the integer arithmetic that is done on them.

use wavelens_core::{Arithmetic, IdBits, Operator, Scope};
use wavelens_targets::{Arch, Dimension, Subtarget};

use super::memory::address_space;
use super::{Reader, bits};
use crate::body::Instruction;
use crate::module::Function;
use crate::opcode::Opcode;
use crate::types::{Shape, Type};

pub(crate) const DIMENSIONS: [Dimension; 3] = [Dimension::X, Dimension::Y, Dimension::Z];

/// For each dimension, what is known within each scope.
pub(super) struct Ids([Vec<(Scope, IdBits)>; 3]);

impl<'a> Reader<'a> {
    /// The axis of the id within the work-group that `call` gives.
    pub(super) fn id_axis(self, call: Instruction<'_>) -> Option<usize> {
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
        if let Some(axis) = self.id_axis(call) {
            return self.axis_bits(axis, scope);
        }
        let is_row_length = self.setting.assumes_whole_rows
            && self.known_ids().is_none()
            && *call.declared_callee()? == *b"llvm.nvvm.read.ptx.sreg.ntid.x";
        is_row_length.then(|| self.setting.subtarget.whole_row_length_bits(scope))
    }

    pub(super) fn axis_bits(self, axis: usize, scope: Scope) -> Option<IdBits> {
        let setting = self.setting;
        match self.known_ids() {
            Some(ids) => Some(ids.0.get(axis)?.iter().find(|entry| entry.0 == scope)?.1),
            None => (DIMENSIONS.get(axis).filter(|_| setting.assumes_whole_rows))
                .map(|&it| setting.subtarget.id_bits_in_whole_rows(it, scope)),
        }
    }

    fn known_ids(self) -> Option<&'a Ids> {
        let ids = self.setting.ids.get_or_init(|| self.ids().map(Box::new));
        ids.as_deref()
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

impl Reader<'_> {
    pub(super) fn arithmetic(self, inst: Instruction<'_>) -> Option<Arithmetic> {
        let opcode = inst.opcode();
        use Opcode::{AShr, SDiv, SExt, SRem};
        let signed = matches!(opcode, SDiv | SRem | AShr | SExt);
        let mut is_swapped = false;
        let operator = match opcode {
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
        // In the other address spaces, a slot can lie at null.
        let width = match width(ty).ok_or_else(|| address_space(ty)) {
            Ok(width) => width,
            Err(Some(0)) => 64,
            Err(Some(_)) if inst.operands().all(|it| it.value().is_some()) => 64,
            Err(_) => return None,
        };
        let mut operands: Vec<_> = inst.operands().map(|it| self.source(it)).collect();
        if is_swapped {
            operands.reverse();
        }
        Some(Arithmetic::new(operator, width, &operands))
    }
}
