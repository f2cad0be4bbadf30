//! The rules of SSA form that the analysis relies on.

use wavelens_core::text::Span;
use wavelens_core::{Block, Dominators, Graph, SyntaxError};
use wavelens_targets::machine::{Effect, MaskOutput, Role};

use super::Result;
use crate::body::{Body, InstData, Operand, OperandKind};

#[cold]
pub(super) fn not_ssa(function: &[u8], place: Span, reason: &str) -> SyntaxError {
    place.error(format!(
        "`{}` is not in SSA form: {reason}. Stop llc earlier, as with `-stop-after=finalize-isel`",
        function.escape_ascii()
    ))
}

pub(super) fn verify(body: &mut Body<'_>) -> Result<()> {
    verify_phis(body)?;
    // LLVM lets an instruction read what a later one in its block defines, and one of its tests
    // does. Each lane finds whatever was left in the register.
    for index in verify_uses(body)? {
        let opcode = &mut body.insts[index].opcode;
        (opcode.effect, opcode.mask_output) = (Effect::Source, MaskOutput::Unknown);
    }
    Ok(())
}

/// Checks that phis come first, and have one entry for each predecessor.
fn verify_phis(body: &Body<'_>) -> Result<()> {
    let mut predecessors = Vec::with_capacity(body.successors.len());
    for source in (0..body.num_blocks()).map(Block::new) {
        predecessors.extend(body.successors(source).map(|target| (target, source)));
    }
    predecessors.sort_unstable();
    let mut rest = &predecessors[..];
    let mut entries = Vec::new();
    for (index, block) in body.blocks.iter().enumerate() {
        let own;
        (own, rest) = rest.split_at(rest.partition_point(|edge| edge.0.index() == index));
        let mut is_past_phis = false;
        for inst in block.insts.of(&body.insts) {
            match inst.opcode.role {
                Role::Phi if is_past_phis => {
                    let message = "a phi must come before the other instructions of its block";
                    return Err(inst.name.error(message));
                }
                Role::Phi => verify_phi(body, inst, own, &mut entries)?,
                _ => is_past_phis = true,
            }
        }
    }
    Ok(())
}

/// `edges` are those into the phi's block, sorted. `entries` is scratch space.
fn verify_phi<'b>(
    body: &'b Body<'_>,
    phi: &InstData,
    edges: &[(Block, Block)],
    entries: &mut Vec<(Block, &'b Operand, Span)>,
) -> Result<()> {
    let misshapen = || {
        let message = "a phi has one virtual register as its result, then pairs of one and a block";
        phi.name.error(message)
    };
    let is_virtual =
        |it: &Operand, is_def| body.register(it).is_some() && it.flags.is_def == is_def;
    let (result, mut rest) = body.operands(phi).split_first().ok_or_else(misshapen)?;
    entries.clear();
    while let [value, label, after @ ..] = rest
        && is_virtual(value, false)
        && !label.flags.is_def
        && let Some(source) = label.block()
    {
        entries.push((source, value, label.text));
        rest = after;
    }
    // What is left may be a debug location.
    if !is_virtual(result, true) || rest.iter().any(|it| it.kind != OperandKind::Other) {
        return Err(misshapen());
    }
    entries.sort_by_key(|entry| entry.0);
    for (index, &(source, value, label)) in entries.iter().enumerate() {
        if edges.binary_search_by_key(&source, |edge| edge.1).is_err() {
            return Err(label.complaint(body.text, "is not a predecessor of this block"));
        }
        let before = index.checked_sub(1).map(|before| entries[before]);
        if before.is_some_and(|other| other.0 == source && other.1.kind != value.kind) {
            return Err(label.complaint(body.text, "has entries with different values"));
        }
    }
    let has_entry = |source| entries.binary_search_by_key(&source, |it| it.0).is_ok();
    match edges.iter().find(|edge| !has_entry(edge.1)) {
        None => Ok(()),
        Some((_, source)) => {
            let label = body.blocks[source.index()].label;
            let name = label.of(body.text).escape_ascii();
            let message = format!("this phi lacks an entry for the edge from `%{name}`");
            Err(phi.name.error(message))
        }
    }
}

/// Checks that each register that is read is defined in a block that dominates the use. Returns
/// the instructions that read a register ahead of its definition in their own block.
fn verify_uses(body: &Body<'_>) -> Result<Vec<usize>> {
    let mut early_readers = Vec::new();
    let dominators = (body.num_blocks() > 1).then(|| Dominators::new(body));
    let dominates = |a, b| dominators.as_ref().is_none_or(|tree| tree.dominates(a, b));
    let mut block_of = Vec::with_capacity(body.insts.len());
    for (index, block) in body.blocks.iter().enumerate() {
        block_of.resize(block.insts.end as usize, Block::new(index));
    }
    for (user, inst) in body.insts.iter().enumerate() {
        if inst.opcode.role == Role::Note {
            continue;
        }
        let operands = body.operands(inst);
        for (position, operand) in operands.iter().enumerate() {
            let is_read = !operand.flags.is_def && !operand.flags.is_undef;
            let Some(register) = body.register(operand).filter(|_| is_read) else {
                continue;
            };
            let Some(definition) = register.definition.map(|it| it as usize) else {
                return Err(operand.text.complaint(body.text, "is never defined"));
            };
            let source = match inst.opcode.role {
                Role::Phi => operands[position + 1].block(),
                _ => None,
            };
            let (home, place) = (block_of[definition], source.unwrap_or(block_of[user]));
            if home == place {
                early_readers.extend((source.is_none() && definition >= user).then_some(user));
            } else if !dominates(home, place) && dominates(body.entry(), place) {
                let reason = "this register is not defined on every path to here";
                return Err(not_ssa(&body.name, operand.text, reason));
            }
        }
    }
    Ok(early_readers)
}
