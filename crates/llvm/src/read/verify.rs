//! The rules of SSA form that the analysis relies on.

use wavelens_core::{Block, Dominators, Graph, SyntaxError};

use super::Result;
use crate::body::{Body, Instruction};
use crate::opcode::Opcode;

/// Checks that nothing branches to the entry, and that phis come first and match the predecessors.
pub(super) fn verify_structure(body: &Body<'_>) -> Result<()> {
    let mut predecessors = Vec::new();
    for block in body.blocks() {
        let terminator = body.terminator(block);
        for label in terminator.label_data() {
            if label.block == body.entry() {
                return Err(SyntaxError::new(
                    "nothing may branch to the entry block",
                    label.text.range(),
                ));
            }
            if body.first_instruction(label.block).opcode() == Opcode::Phi {
                predecessors.push((label.block, block));
            }
        }
    }
    predecessors.sort_unstable();

    let mut rest = &predecessors[..];
    let mut entries = Vec::new();
    for block in body.blocks() {
        let own;
        (own, rest) = rest.split_at(
            rest.iter()
                .take_while(|&&(target, _)| target == block)
                .count(),
        );
        let mut instructions = body.instructions(block);
        for phi in instructions
            .by_ref()
            .take_while(|inst| inst.opcode() == Opcode::Phi)
        {
            verify_phi(body, phi, own, &mut entries)?;
        }
        if let Some(phi) = instructions.find(|inst| inst.opcode() == Opcode::Phi) {
            return Err(SyntaxError::new(
                "a phi must come before the other instructions of its block",
                phi.bytes(),
            ));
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
            let message = format!(
                "this phi lacks an entry for the edge from `%{}`",
                body.block_name(missing)
            );
            return Err(SyntaxError::new(message, phi.bytes()));
        }
        let Some((named, position)) = entry else {
            break;
        };
        let twin = index
            .checked_sub(1)
            .map(|before| entries[before])
            .filter(|twin| twin.0 == named);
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
        return Err(SyntaxError::new(
            message,
            phi.label_data()[position].text.range(),
        ));
    }
    Ok(())
}

/// Checks that each definition dominates its uses in reachable code.
pub(crate) fn verify_dominance(body: &Body<'_>) -> Result<()> {
    let dominators = (body.num_blocks() > 1).then(|| Dominators::new(body));
    let dominates = |a, b| dominators.as_ref().is_none_or(|tree| tree.dominates(a, b));
    let mut block_of = Vec::with_capacity(body.insts.len());
    for (index, block) in body.blocks.iter().enumerate() {
        block_of.resize(block.insts.end as usize, Block::new(index));
    }
    for block in body.blocks() {
        if !dominates(body.entry(), block) {
            continue;
        }
        for user in body.instructions(block) {
            for (position, operand) in user.operand_data().iter().enumerate() {
                let Some(definition) = operand.value().and_then(|value| body.defining_inst(value))
                else {
                    continue;
                };
                let home = block_of[definition.index()];
                let is_available = if user.opcode() == Opcode::Phi {
                    let source = user.label_data()[position].block;
                    dominates(home, source) || !dominates(body.entry(), source)
                } else if home == block {
                    definition < user.id()
                } else {
                    dominates(home, block)
                };
                if !is_available {
                    let name = operand.text.of(body.function.module.text);
                    let message = format!("`{name}` is not defined on every path to this use");
                    return Err(SyntaxError::new(message, operand.text.range()));
                }
            }
        }
    }
    Ok(())
}
