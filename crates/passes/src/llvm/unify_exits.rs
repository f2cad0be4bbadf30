//! Gives a function whose threads can part a single exit.

use wavelens_core::{Block, Graph, Inst};
use wavelens_llvm::edit::{Draft, Revision, Source};
use wavelens_llvm::{Body, Instruction, Opcode};
use wavelens_targets::Arch;

use super::{Llvm, calls, conclude, is_debug_call};
use crate::{Analyses, Context, Outcome, Pass};

/// `amdgpu-unify-divergent-exit-nodes`. Each infinite loop gets an exit that is never taken. If a
/// branch is divergent, the returns and `unreachable`s merge into one.
#[derive(Clone, Copy, Debug)]
pub struct UnifyDivergentExitNodes;

impl Pass<Llvm> for UnifyDivergentExitNodes {
    fn name(&self) -> &str {
        "amdgpu-unify-divergent-exit-nodes"
    }

    fn run(&self, context: Context<'_, '_, Llvm>) -> Result<Outcome, String> {
        let revision = unify(context.analyses());
        Ok(conclude(context, revision))
    }
}

fn unify(analyses: Analyses<'_, '_, Llvm>) -> Option<Revision> {
    let function = analyses.function();
    let body = function.body();
    let roots = roots_to_unify(analyses)?;
    let mut draft = Draft::new(body);
    let (mut returns, mut dead_ends, mut dummy) = (Vec::new(), Vec::new(), None);
    for root in roots {
        match body.terminator(root).opcode() {
            Opcode::Ret => returns.push(root),
            Opcode::Unreachable => dead_ends.push(root),
            _ => {
                let exit = *dummy.get_or_insert_with(|| {
                    let exit = draft.add_block("DummyReturnBlock");
                    draft.set_return(exit, Source::POISON);
                    returns.push(exit);
                    exit
                });
                let onward = match (body.terminator(root).opcode(), draft.successors(root)) {
                    (Opcode::Br, &[header]) => header,
                    _ => draft.split_off_terminator(root, "TransitionBlock"),
                };
                draft.set_branch_if(root, Source::TRUE, [onward, exit]);
            }
        }
    }
    if dead_ends.len() > 1 {
        let unified = draft.add_block("UnifiedUnreachableBlock");
        draft.set_unreachable(unified);
        for block in std::mem::replace(&mut dead_ends, vec![unified]) {
            draft.set_branch(block, unified);
        }
    }
    if let Some(&dead_end) = dead_ends.first().filter(|_| !returns.is_empty()) {
        let is_nvptx = function
            .target()
            .is_some_and(|target| target.arch() == Arch::Nvptx);
        // The call is convergent, and a function may not mix such calls with and without tokens.
        if !is_nvptx && !has_convergence_tokens(body) {
            draft.add_call(dead_end, "@llvm.amdgcn.unreachable");
        }
        draft.set_return(dead_end, Source::POISON);
        returns.push(dead_end);
    }
    if returns.len() > 1 {
        unify_returns(body, &mut draft, &returns);
    }
    Some(draft.finish())
}

/// The exits to merge and a block of each infinite loop, unless there is nothing to do.
fn roots_to_unify(analyses: Analyses<'_, '_, Llvm>) -> Option<Vec<Block>> {
    let body = analyses.function().body();
    let is_exit = |block| body.successors(block).next().is_none();
    let goes_back = |block| body.successors(block).any(|target| target <= block);
    if body.blocks().filter(|&block| is_exit(block)).count() < 2 && !body.blocks().any(goes_back) {
        return None;
    }
    let mut roots = analyses.post_dominators().roots().to_vec();
    let graves = graves_of_killed_threads(body);
    roots.retain(|&root| match body.terminator(root).opcode() {
        Opcode::Ret | Opcode::Unreachable => {
            !is_tied_to_call(body, root) && graves.binary_search(&root).is_err()
        }
        Opcode::Br | Opcode::Switch | Opcode::IndirectBr => true,
        opcode => opcode.is_call(),
    });
    // Every block leads to a root. So some root lies beyond a divergent branch if there is one.
    if roots.len() > 1 && roots.iter().any(|&root| is_exit(root)) {
        let verdicts = analyses.uniformity();
        if (body.blocks()).any(|block| !is_exit(block) && verdicts.is_divergent_branch(block)) {
            return Some(roots);
        }
    }
    roots.retain(|&root| !is_exit(root));
    (!roots.is_empty()).then_some(roots)
}

/// The indirect targets of `callbr @llvm.amdgcn.kill`, in order. They must stay `unreachable`.
fn graves_of_killed_threads(body: &Body<'_>) -> Vec<Block> {
    let is_kill = |inst: &Instruction<'_>| {
        inst.opcode() == Opcode::CallBr
            && inst
                .operand(0)
                .is_some_and(|callee| callee.text() == "@llvm.amdgcn.kill")
    };
    let kills = body
        .blocks()
        .map(|block| body.terminator(block))
        .filter(is_kill);
    let mut graves: Vec<_> = kills.flat_map(|kill| kill.labels().skip(1)).collect();
    graves.sort_unstable();
    graves
}

fn has_convergence_tokens(body: &Body<'_>) -> bool {
    let mut insts = body.blocks().flat_map(|block| body.instructions(block));
    insts.any(|inst| {
        calls(inst, |name| {
            name.starts_with(b"llvm.experimental.convergence.")
        })
    })
}

/// Whether the terminator of `block` has to stay right behind a call, or behind a cast of its result.
fn is_tied_to_call(body: &Body<'_>, block: Block) -> bool {
    let end = body.terminator(block).id().index();
    let before = (end + 1 - body.instructions(block).len()..end).rev();
    let mut before = (before.map(|index| body.instruction(Inst::new(index))))
        .filter(|&inst| inst.opcode() != Opcode::BitCast && !is_debug_call(inst));
    before.next().is_some_and(|inst| {
        inst.has_keyword("musttail")
            || calls(inst, |name| {
                name.starts_with(b"llvm.experimental.deoptimize")
                    || name.starts_with(b"llvm.amdgcn.cs.chain")
            })
    })
}

fn unify_returns<'b>(body: &Body<'b>, draft: &mut Draft<'b>, returns: &[Block]) {
    let unified = draft.add_block("UnifiedReturnBlock");
    let ty = body.function().return_type();
    let phi = (ty.text() != "void").then(|| draft.add_phi(unified, "UnifiedRetVal", ty));
    draft.set_return(unified, phi.map_or(Source::POISON, Source::Result));
    for &block in returns {
        let value = draft
            .terminator(block)
            .and_then(|ret| draft.operand(ret, 0));
        if let Some((phi, value)) = phi.zip(value) {
            draft.set_incoming(phi, block, value);
        }
        draft.set_branch(block, unified);
    }

    let mut had_dead_return = false;
    for &block in returns {
        if block == body.entry() || draft.is_addressed(block) {
            continue;
        }
        let first = draft.predecessors(block).next();
        match first {
            None => {
                draft.remove_block(block);
                had_dead_return = true;
            }
            Some(only) if leads_only_to(draft, only, block) => draft.merge_into(block, only),
            Some(_) => bypass_if_empty(draft, block, unified, phi),
        }
    }
    if let Some(phi) = phi.filter(|_| had_dead_return) {
        fold_if_one_value(draft, phi);
    }
}

/// Whether `predecessor` and `block` have no edges but those between them, and its terminator
/// does nothing but branch.
fn leads_only_to(draft: &Draft<'_>, predecessor: Block, block: Block) -> bool {
    let edges = draft.num_edges(predecessor, block);
    let opcode = draft.terminator(predecessor).map(|inst| draft.opcode(inst));
    edges == draft.num_incoming(block)
        && edges == draft.successors(predecessor).len()
        && matches!(opcode, Some(Opcode::Br | Opcode::Switch))
}

fn fold_if_one_value(draft: &mut Draft<'_>, phi: Inst) {
    let sources = draft.predecessors(draft.block_of(phi));
    let mut values: Vec<_> = sources.filter_map(|it| draft.incoming(phi, it)).collect();
    values.dedup();
    if values.len() <= 1 {
        draft.replace(phi, values.pop().unwrap_or(Source::POISON));
    }
}

/// If `block` holds only phis, sends its predecessors straight to `unified`, unless one of them
/// already brings another value there.
fn bypass_if_empty(draft: &mut Draft<'_>, block: Block, unified: Block, phi: Option<Inst>) {
    let is_debug = |inst| draft.original(inst).is_some_and(is_debug_call);
    if !draft.instructions(block).all(is_debug) {
        return;
    }
    if let Some(phi) = phi {
        let entry = |source| Some((source, returned_from(draft, phi, source, block)?));
        let entries: Option<Vec<_>> = draft.predecessors(block).map(entry).collect();
        let Some(entries) = entries else {
            return;
        };
        for (source, value) in entries {
            draft.set_incoming(phi, source, value);
        }
    }
    draft.redirect(block, unified);
    draft.remove_block(block);
}

/// One value for `phi` that serves all threads from `source`, whether or not they pass `block`.
fn returned_from<'b>(
    draft: &Draft<'b>,
    phi: Inst,
    source: Block,
    block: Block,
) -> Option<Source<'b>> {
    let through = match draft.incoming(phi, block)? {
        Source::Result(own) if draft.block_of(own) == block => draft.incoming(own, source)?,
        value => value,
    };
    if draft.num_edges(source, draft.block_of(phi)) == 0 {
        return Some(through);
    }
    // Poison may become anything, and undef any other value.
    match (through, draft.incoming(phi, source)?) {
        (Source::POISON, value) | (value, Source::POISON) => Some(value),
        (Source::UNDEF, value) | (value, Source::UNDEF) => Some(value),
        (value, direct) => (value == direct).then_some(value),
    }
}
