//! Every read and write of an instruction, and what the other instructions cost.

use bstr::ByteSlice;
use wavelens_core::{Atomicity, Cost, Extent, Index, MemoryOperation, Source};
use wavelens_targets::{CallAccess, Input, Size, is_costly};

use super::arithmetic::width;
use super::memory::{address_space, signed};
use super::regions::of_space;
use super::{Reader, bits};
use crate::body::{Instruction, Operand, OperandKind};
use crate::opcode::Opcode;
use crate::types::Type;

const PRIVATE_SPACE: u32 = 5;
/// NVPTX's parameters.
const PARAMETER_SPACE: u32 = 101;

/// The first that `inst` states, which for a copy is that of its destination.
fn alignment(inst: Instruction<'_>) -> Option<u32> {
    let (_, rest) = inst.text().split_once_str(" align ")?;
    let digits = rest.iter().take_while(|it| it.is_ascii_digit()).count();
    rest[..digits].to_str().ok()?.parse().ok()
}

pub(super) fn cost(inst: Instruction<'_>) -> Cost {
    use Opcode::*;
    match inst.opcode() {
        FDiv | FRem => Cost::High,
        Call => match inst.declared_callee() {
            Some(name) if name.starts_with(b"llvm.") && !inst.has_result() => Cost::Free,
            Some(name) if !name.to_str().is_ok_and(is_costly) => Cost::Simple,
            None if inst
                .operand(0)
                .is_some_and(|it| it.asm_template().is_some()) =>
            {
                Cost::Simple
            }
            _ => Cost::High,
        },
        AddrSpaceCast | Alloca | BitCast | ExtractElement | ExtractValue | Freeze
        | GetElementPtr | InsertElement | InsertValue | IntToPtr | Load | PtrToInt
        | ShuffleVector | Store => Cost::Free,
        _ => Cost::Simple,
    }
}

impl Reader<'_> {
    pub(super) fn memory_operations(self, inst: Instruction<'_>) -> Vec<MemoryOperation> {
        let type_at = |position| inst.operand(position).map(Operand::ty);
        let (pointer, ty) = match inst.opcode() {
            Opcode::Load => (0, Some(inst.stated_type())),
            Opcode::Store => (1, type_at(0)),
            Opcode::AtomicRmw | Opcode::CmpXchg => (0, type_at(1)),
            opcode if opcode.is_call() => return self.operations_of_call(inst),
            _ => return Vec::new(),
        };
        let bytes = ty.and_then(|it| self.bytes(it));
        let Some(mut operation) = inst
            .operand(pointer)
            .and_then(|it| self.operation(it, bytes))
        else {
            return Vec::new();
        };
        operation.alignment = alignment(inst).unwrap_or(1);
        operation.is_write = inst.opcode() != Opcode::Load;
        operation.stored = inst
            .operand(0)
            .filter(|_| pointer == 1)
            .map(|it| self.source(it));
        let is_sum = inst.opcode() == Opcode::AtomicRmw && inst.has_keyword("add");
        operation.added = inst.operand(1).filter(|_| is_sum).map(super::source);
        if inst.has_keyword("atomic") || operation.is_write && pointer == 0 {
            operation.atomicity = Atomicity::Atomic;
        } else if inst.has_keyword("volatile") {
            operation.atomicity = Atomicity::Volatile;
        }
        vec![operation]
    }

    fn bytes(self, ty: Type<'_>) -> Option<u32> {
        Some(self.layout(ty)?.stored_size() / 8)
    }

    /// A read, unless the pointer's type shows that it leads to the thread's own memory.
    fn operation(self, pointer: Operand<'_>, bytes: Option<u32>) -> Option<MemoryOperation> {
        let space = address_space(pointer.ty());
        let mut operation = MemoryOperation::new(self.pointer(pointer).into(), bytes);
        operation.regions = space.and_then(|it| of_space(it, self.setting.subtarget));
        (!matches!(space, Some(PRIVATE_SPACE | PARAMETER_SPACE))).then_some(operation)
    }

    fn operations_of_call(self, call: Instruction<'_>) -> Vec<MemoryOperation> {
        let accesses = match call.operand(0).map(|it| (it.kind(), it.asm_template())) {
            Some((OperandKind::InlineAsm(constraints), Some(code))) => (self.setting.subtarget)
                .asm_accesses(&code.to_str_lossy(), &constraints.to_str_lossy()),
            _ => call
                .declared_callee()
                .map_or_else(Vec::new, |it| accesses_of(call, &it.to_str_lossy())),
        };
        accesses
            .into_iter()
            .filter_map(|it| self.describe(call, it))
            .collect()
    }

    fn describe(self, call: Instruction<'_>, access: CallAccess) -> Option<MemoryOperation> {
        let argument = |position| call.arguments().nth(position);
        let bytes = match access.size {
            Size::Bytes(bytes) => Some(bytes),
            Size::Result => self.bytes(call.stated_type()),
            Size::FirstArgument => argument(0).and_then(|it| self.bytes(it.ty())),
            Size::Unknown => None,
        };
        let mut operation = match access.pointer {
            Some(position) => self.operation(argument(position)?, bytes)?,
            None => MemoryOperation::new(Source::Constant.into(), None),
        };
        (operation.is_write, operation.atomicity) = (access.is_write, access.atomicity);
        operation.regions = access.regions.or(operation.regions);
        operation.address.offset = access.offset;
        operation.stored_from = access
            .stored_from
            .and_then(argument)
            .map(|it| self.pointer(it));
        let source = |operand: Option<Operand<'_>>| operand.map_or(Source::Constant, super::source);
        operation.extent = access.extent.filter(|_| bytes.is_none()).map(|own| {
            let count = match own.count {
                Some(Input::Argument(position)) => source(argument(position)),
                Some(Input::Bits(bits)) => Source::Bits(bits.into()),
                None => Source::Constant,
            };
            let mut extent = Extent::new(count, own.unit);
            if own.rows > 1 {
                (extent.rows, extent.stride) = (own.rows, source(call.arguments().last()));
            }
            (extent.group, extent.is_asynchronous) = (own.group, own.is_asynchronous);
            extent
        });
        if let Some((index, step)) = access.index.and_then(argument).zip(bytes.map(i64::from)) {
            match (index.value().zip(width(index.ty())), signed(index)) {
                (Some((value, width)), _) => operation
                    .address
                    .indices
                    .push(Index::new(value, step, width, None)),
                (_, Some(index)) => operation.address.offset = index.wrapping_mul(step),
                _ => operation.bytes = None,
            }
        }
        Some(operation)
    }
}

/// Those of a `call` of the function `name`, which the module only declares.
fn accesses_of(call: Instruction<'_>, name: &str) -> Vec<CallAccess> {
    let listed = CallAccess::of_function(name).filter(|_| call.library_callee().is_some());
    let pointers = call
        .arguments()
        .enumerate()
        .filter(|it| address_space(it.1.ty()).is_some());
    let pointers = pointers.filter(|it| listed.is_none_or(|listed| listed.pointer != Some(it.0)));
    let mut all: Vec<_> = pointers
        .filter_map(|it| CallAccess::through(name, it.0))
        .chain(listed)
        .collect();
    let has_length = ["llvm.memcpy.", "llvm.memmove.", "llvm.memset."]
        .iter()
        .any(|it| name.starts_with(it));
    if has_length {
        // A copy reads first.
        all.reverse();
    }
    if let Some(length) = call
        .arguments()
        .nth(2)
        .filter(|_| has_length)
        .and_then(bits)
    {
        all.iter_mut()
            .for_each(|it| it.size = length.try_into().map_or(Size::Unknown, Size::Bytes));
    }
    all
}
