//! The rules of SSA form that the analysis relies on.

use wavelens_core::{Block, Dominators, Graph, SyntaxError};

use super::Result;
use crate::body::{Body, Instruction, Operand, Referent};
use crate::opcode::Opcode;
use crate::types::{Shape, Type};

/// Checks that nothing branches to the entry, and that phis match the predecessors.
pub(super) fn verify_structure(body: &Body<'_>) -> Result<()> {
    // Asking each target itself would miss the cache twice in a huge function.
    let starts_with_phi = |block| body.first_instruction(block).opcode() == Opcode::Phi;
    let has_phi: Vec<_> = match body.labels.is_empty() {
        true => Vec::new(),
        false => body.blocks().map(starts_with_phi).collect(),
    };
    let mut predecessors = Vec::new();
    for block in body.blocks() {
        let terminator = body.terminator(block);
        for label in terminator.label_data() {
            if label.block == body.entry() {
                let message = "nothing may branch to the entry block";
                return Err(SyntaxError::new(message, label.text.range()));
            }
            if has_phi[label.block.index()] {
                predecessors.push((label.block, block));
            }
        }
    }
    predecessors.sort_unstable();

    let mut rest = &predecessors[..];
    let mut entries = Vec::new();
    for block in body.blocks() {
        let own;
        let same = rest.iter().take_while(|&&(target, _)| target == block);
        (own, rest) = rest.split_at(same.count());
        let insts = body.instructions(block);
        for phi in insts.take_while(|inst| inst.opcode() == Opcode::Phi) {
            verify_phi(body, phi, own, &mut entries)?;
        }
    }
    Ok(())
}

/// `edges` are those into the phi's block, sorted. `entries` is scratch space.
fn verify_phi(
    body: &Body<'_>,
    phi: Instruction<'_>,
    edges: &[(Block, Block)],
    entries: &mut Vec<(Block, usize)>,
) -> Result<()> {
    entries.clear();
    entries.extend(phi.labels().zip(0..));
    entries.sort_unstable();
    let value = |position| phi.operand(position).and_then(|operand| operand.value());
    for index in 0..entries.len().max(edges.len()) {
        let predecessor = edges.get(index).map(|&(_, source)| source);
        let entry = entries.get(index).copied();
        if let Some(missing) =
            predecessor.filter(|&source| entry.is_none_or(|(named, _)| source < named))
        {
            let name = body.block_name(missing);
            let message = format!("this phi lacks an entry for the edge from `%{name}`");
            return Err(SyntaxError::new(message, phi.bytes()));
        }
        let Some((named, position)) = entry else {
            break;
        };
        let before = index.checked_sub(1).map(|before| entries[before]);
        let twin = before.filter(|twin| twin.0 == named);
        let problem = match twin {
            None if predecessor != Some(named) => "is not a predecessor of this block",
            Some(_) if predecessor != Some(named) => {
                "has more entries here than edges to this block"
            }
            Some((_, other)) if value(other) != value(position) => {
                "has entries with different values"
            }
            _ => continue,
        };
        let message = format!("`%{}` {problem}", body.block_name(named));
        let place = phi.label_data()[position].text.range();
        return Err(SyntaxError::new(message, place));
    }
    Ok(())
}

/// Checks that each definition dominates its uses in reachable code, and that pointers keep their
/// address spaces.
pub(crate) fn verify_uses(body: &Body<'_>) -> Result<()> {
    let first_result = body.parameter_numbers.len() as u32;
    let after_entry = first_result + body.blocks[0].insts.end;
    let mut far = FarUses::default();
    for (block, data) in body.blocks().zip(&body.blocks) {
        let block_start = first_result + data.insts.start;
        for user in body.instructions(block) {
            let own = user.value().index() as u32;
            let is_phi = user.opcode() == Opcode::Phi;
            if let Opcode::Load | Opcode::GetElementPtr | Opcode::AddrSpaceCast = user.opcode() {
                verify_address_space(body, user)?;
            }
            // Most uses are of a value from further up in their own block, or from the entry.
            let is_near =
                |value| value < own && (value < after_entry || (value >= block_start && !is_phi));
            for (position, operand) in user.operand_data().iter().enumerate() {
                if let Referent::Local(value) = operand.referent
                    && !is_near(value)
                    && !far.is_available(
                        body,
                        value - first_result,
                        block,
                        is_phi.then(|| user.label_data()[position].block),
                    )
                {
                    let name = bstr::BStr::new(operand.text.of(body.function.module.text));
                    let message = format!("`{name}` is not defined on every path to this use");
                    return Err(SyntaxError::new(message, operand.text.range()));
                }
            }
        }
    }
    Ok(())
}

/// The rules go by the address space that a use states, so it has to be the pointer's own.
fn verify_address_space(body: &Body<'_>, user: Instruction<'_>) -> Result<()> {
    let pointer = user.operand(0);
    let Some((pointer, value)) = pointer.and_then(|pointer| Some((pointer, pointer.value()?)))
    else {
        return Ok(());
    };
    let (parameters, text) = (body.function.parameter_data(), body.function.module.text);
    let own_type = match body.defining_inst(value).map(|inst| body.instruction(inst)) {
        None => parameters
            .get(value.index())
            .map(|it| Type::new(it.ty.of(text))),
        Some(inst) => match inst.opcode() {
            Opcode::GetElementPtr => inst.operand(0).map(Operand::ty),
            Opcode::Select => inst.operand(1).map(Operand::ty),
            Opcode::Load | Opcode::Phi | Opcode::Call | Opcode::Freeze => Some(inst.stated_type()),
            opcode => opcode.is_cast().then(|| inst.stated_type()),
        },
    };
    // Comparing arrays needs no call, and `ptr addrspace(N)` has sixteen bytes.
    let usual = |it: Type<'_>| <[u8; 16]>::try_from(&**it.text()).ok();
    let other_type = own_type.filter(|&own| match (usual(own), usual(pointer.ty())) {
        (Some(own), Some(stated)) => own != stated,
        _ => own != pointer.ty(),
    });
    match other_type.map(|own| (own.shape(), pointer.ty().shape())) {
        Some((Shape::Pointer(Some(own)), Shape::Pointer(Some(stated)))) if own != stated => {
            let name = pointer.text();
            let message = format!("`{name}` points into address space {own}, not {stated}");
            let place = user.operand_data()[0].text.range();
            Err(SyntaxError::new(message, place))
        }
        _ => Ok(()),
    }
}

/// What it takes to check the other uses, made when the first one turns up.
#[derive(Default)]
struct FarUses<'b>(Option<(Dominators<'b>, Vec<Block>)>);

impl<'b> FarUses<'b> {
    /// `source` is the incoming block, for a use by a phi.
    fn is_available(
        &mut self,
        body: &'b Body<'_>,
        definition: u32,
        block: Block,
        source: Option<Block>,
    ) -> bool {
        let (dominators, block_of) = self.0.get_or_insert_with(|| {
            let mut block_of = Vec::with_capacity(body.insts.len());
            for (block, data) in body.blocks().zip(&body.blocks) {
                block_of.resize(data.insts.end as usize, block);
            }
            (Dominators::new(body), block_of)
        });
        let (home, place) = (block_of[definition as usize], source.unwrap_or(block));
        let comes_first = home != block || source.is_some();
        (comes_first && dominators.dominates(home, place))
            || !dominators.dominates(body.entry(), place)
    }
}
