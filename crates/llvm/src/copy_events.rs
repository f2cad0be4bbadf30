//! OpenCL's `wait_group_events`, which gets its events through a pointer.

use wavelens_core::Value;

use crate::body::{Body, Instruction};
use crate::opcode::Opcode;
use crate::types::{Shape, Type};

/// How many casts, offsets or dimensions are followed to the events.
const MAX_STEPS: usize = 8;

/// If `call` waits for a constant number of events in a stack slot, their address, that number
/// and the type of one.
///
/// Such a call is described as a load of them, so that its own verdict says whether they are uniform.
pub(crate) fn awaited_events<'b>(
    body: &'b Body<'b>,
    call: Instruction<'_>,
) -> Option<(Value, u32, Type<'b>)> {
    let is_wait = call
        .operand(0)?
        .text()
        .starts_with(b"@_Z17wait_group_events");
    is_wait.then_some(())?;
    call.library_callee()?;
    let count = u32::try_from(call.arguments().next()?.integer()?).ok();
    let address = call.arguments().nth(1)?.value()?;
    let definition = |value| Some(body.instruction(body.defining_inst(value)?));
    let base = |inst: &Instruction<'b>| match inst.opcode() {
        Opcode::AddrSpaceCast | Opcode::BitCast | Opcode::GetElementPtr => {
            definition(inst.operand(0)?.value()?)
        }
        _ => None,
    };
    let bases = std::iter::successors(definition(address), base).take(MAX_STEPS);
    let root = bases.last()?;
    (root.opcode() == Opcode::Alloca).then_some(())?;
    let element = |ty: &Type<'b>| match ty.shape() {
        Shape::Array(_, element) => Some(element),
        _ => None,
    };
    let types = std::iter::successors(Some(root.stated_type()), element);
    let (event, count) = (types.take(MAX_STEPS).last()?, count.filter(|&it| it > 0)?);
    matches!(event.shape(), Shape::Pointer(_)).then_some((address, count, event))
}
