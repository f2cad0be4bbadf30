//! Turns `if (c) discard;` into `discard(!c)`.

use wavelens_core::{Block, Graph, Inst};
use wavelens_llvm::edit::{Draft, Revision, Source};
use wavelens_llvm::{Body, Function, Module, Opcode};

use super::{Llvm, calls, conclude, is_debug_call};
use crate::{Analyses, Context, Outcome, Pass};

/// `amdgpu-conditional-discard`. In a pixel shader, a kill under a branch moves before the branch
/// and takes its condition.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct ConditionalDiscard {
    /// Transform also the functions without the attribute [`Self::ENABLE`].
    pub is_enabled: bool,
    /// Demote also in the functions without the attribute [`Self::DEMOTE`].
    pub demotes: bool,
}

impl ConditionalDiscard {
    /// The flag and function attribute that turns the pass on.
    pub const ENABLE: &str = "amdgpu-conditional-discard-transformations";
    /// The flag and function attribute that makes threads helpers instead of ending them.
    pub const DEMOTE: &str = "amdgpu-transform-discard-to-demote";

    /// Whether `module` has pixel shaders, and the pass is turned neither on nor off for any.
    pub fn lacks_flag_for(self, module: &Module<'_>) -> bool {
        let is_shader = |it: &Function<'_>| it.is_definition() && is_pixel_shader(*it);
        let mut shaders = module.functions().filter(is_shader).peekable();
        !self.is_enabled
            && shaders.peek().is_some()
            && shaders.all(|it| it.attributes().string(Self::ENABLE).is_none())
    }
}

impl Pass<Llvm> for ConditionalDiscard {
    fn name(&self) -> &str {
        "amdgpu-conditional-discard"
    }

    fn run(&self, context: Context<'_, '_, Llvm>) -> Result<Outcome, String> {
        let function = context.function().body().function();
        let attributes = function.attributes();
        let is_set = |key| {
            attributes
                .string(key)
                .is_some_and(|value| !matches!(&*value, b"false" | b"0"))
        };
        let applies = is_pixel_shader(function)
            && !attributes.has("optnone")
            && (self.is_enabled || is_set(Self::ENABLE));
        if !applies {
            return Ok(Outcome::Unchanged);
        }
        let demotes = self.demotes || is_set(Self::DEMOTE);
        let revision = transform(context.analyses(), demotes);
        Ok(conclude(context, revision))
    }
}

fn is_pixel_shader(function: Function<'_>) -> bool {
    let convention = function.calling_convention();
    convention == "amdgpu_ps"
        || convention.strip_prefix(b"cc").map(<[u8]>::trim_ascii) == Some(b"89")
}

fn transform(analyses: Analyses<'_, '_, Llvm>, demotes: bool) -> Option<Revision> {
    let body = analyses.function().body();
    let kills = (body.blocks()).filter_map(|block| Some((block, opening_kill(body, block)?)));
    let kills: Vec<_> = kills.collect();
    if kills.is_empty() {
        return None;
    }
    let mut draft = Draft::new(body);
    let was_reachable = reachable(&draft, [body.entry()]);
    // The edits make no new path, so a block that lay in no cycle still does.
    let cycles = analyses.cycles();
    let mut has_changed = false;
    for (block, kill) in kills {
        let Some(fork) = Fork::before(&draft, block) else {
            continue;
        };
        if !was_reachable[fork.block.index()] || cycles.innermost(fork.block).is_some() {
            continue;
        }
        has_changed = true;
        let lives = match fork.kills_if_true {
            true => draft.add_not(fork.block, fork.condition),
            false => fork.condition,
        };
        let call = draft.move_to_end(kill, fork.block);
        draft.set_operand(call, 1, lives);
        if demotes {
            draft.set_callee(call, "@llvm.amdgcn.wqm.demote", "i1");
            draft.set_branch(fork.block, fork.live_successor);
        } else {
            bypass_if_empty(&mut draft, block, &fork);
        }
    }
    if demotes {
        remove_cut_off_blocks(&mut draft, &was_reachable);
    }
    has_changed.then(|| draft.finish())
}

/// The `llvm.amdgcn.kill(i1 false)` with which `block` starts, if it also ends in a `br`.
fn opening_kill(body: &Body<'_>, block: Block) -> Option<Inst> {
    let first = body
        .instructions(block)
        .find(|&inst| !is_debug_call(inst))?;
    let is_kill = calls(first, |name| name == b"llvm.amdgcn.kill")
        && first.arguments().next()?.integer() == Some(0);
    (is_kill && body.terminator(block).opcode() == Opcode::Br).then(|| first.id())
}

/// The conditional `br` that is the only way to a kill.
struct Fork<'b> {
    block: Block,
    condition: Source<'b>,
    kills_if_true: bool,
    live_successor: Block,
}

impl<'b> Fork<'b> {
    fn before(draft: &Draft<'b>, kill_block: Block) -> Option<Self> {
        (draft.num_incoming(kill_block) == 1).then_some(())?;
        let block = draft.predecessors(kill_block).next()?;
        let branch = (draft.terminator(block)).filter(|&it| draft.opcode(it) == Opcode::Br)?;
        let &[if_true, if_false] = draft.successors(block) else {
            return None;
        };
        let kills_if_true = if_true == kill_block;
        Some(Self {
            block,
            condition: draft.operand(branch, 0)?,
            kills_if_true,
            live_successor: if kills_if_true { if_false } else { if_true },
        })
    }
}

fn bypass_if_empty(draft: &mut Draft<'_>, block: Block, fork: &Fork<'_>) {
    let is_debug = |inst| draft.original(inst).is_some_and(is_debug_call);
    let is_empty = draft.instructions(block).all(is_debug) && !draft.is_addressed(block);
    let (&[successor], true) = (draft.successors(block), is_empty) else {
        return;
    };
    if successor == fork.live_successor {
        // The phis keep the living threads' values. Nobody sees those of the others.
        draft.set_branch(fork.block, successor);
    } else {
        draft.move_incoming(successor, block, fork.block);
        draft.redirect(block, successor);
    }
    draft.remove_block(block);
}

/// Removes the kill blocks together with all that only they led to, so that nothing is left that
/// uses them. What a `blockaddress` or code that was dead before still leads to has to stay.
fn remove_cut_off_blocks(draft: &mut Draft<'_>, was_reachable: &[bool]) {
    let stays = |&block: &Block| {
        block.index() == 0 || !was_reachable[block.index()] || draft.is_addressed(block)
    };
    let is_needed = reachable(draft, draft.blocks().filter(stays));
    for block in (0..is_needed.len()).filter(|&block| !is_needed[block]) {
        draft.remove_block(Block::new(block));
    }
}

fn reachable(draft: &Draft<'_>, starts: impl IntoIterator<Item = Block>) -> Vec<bool> {
    let mut is_reached = vec![false; draft.num_blocks()];
    let mut pending: Vec<_> = starts.into_iter().collect();
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut is_reached[block.index()], true) {
            pending.extend(draft.successors(block));
        }
    }
    is_reached
}
