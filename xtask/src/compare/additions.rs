//! Explains each verdict that only wavelens calls divergent, without taking its word for any.
//!
//! It starts from LLVM's verdicts and LLVM's cycles. An addition counts as divergent only once it
//! is explained, so additions cannot vouch for each other in a ring.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fmt;

use super::flow::Flow;
use super::printout::Function;
use super::syntax;

/// Intrinsics whose result can differ between lanes for equal operands, and which LLVM 22's table
/// lacks. Those with "atomic" in their name need no entry.
const PER_LANE_INTRINSICS: &[&str] = &[
    "llvm.amdgcn.cvt.scale",
    "llvm.amdgcn.ds.add.gs.reg.rtn",
    "llvm.amdgcn.ds.bpermute",
    "llvm.amdgcn.ds.bvh.stack",
    "llvm.amdgcn.ds.permute",
    "llvm.amdgcn.ds.sub.gs.reg.rtn",
    "llvm.amdgcn.flat.load.monitor",
];

/// Intrinsics whose result is uniform whatever their operands, so that nothing spreads to them.
const UNIFORM_INTRINSICS: &[&str] = &[
    "llvm.amdgcn.ballot",
    "llvm.amdgcn.fcmp",
    "llvm.amdgcn.icmp",
    "llvm.amdgcn.if.break",
    "llvm.amdgcn.readfirstlane",
    "llvm.amdgcn.readlane",
];

/// Why LLVM's "uniform" is wrong. All but the last two are roots.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    PhiAtCycleExit,
    UseAfterCycle,
    JoinMissedInCycle,
    SelfReferencingPhi,
    Intrinsic,
    PerThreadStorage,
    CallWithDivergentArgument,
    TerminatorResult,
    LaneMask,
    InlineAsm,
    PerLaneInstruction,
    BranchOnExec,
    FollowsByOperand,
    FollowsByControl,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::PhiAtCycleExit => "phi at a divergent cycle exit",
            Self::UseAfterCycle => "use after a missed divergent exit",
            Self::JoinMissedInCycle => "missed join of a branch in a cycle",
            Self::SelfReferencingPhi => "self-referencing phi",
            Self::Intrinsic => "atomic or per-lane intrinsic",
            Self::PerThreadStorage => "per-thread storage",
            Self::CallWithDivergentArgument => "call with a divergent argument",
            Self::TerminatorResult => "result of invoke or callbr",
            Self::LaneMask => "selected by a lane mask",
            Self::InlineAsm => "vector result of inline asm",
            Self::PerLaneInstruction => "per-lane machine instruction",
            Self::BranchOnExec => "branch on the active lanes",
            Self::FollowsByOperand => "follows by an operand",
            Self::FollowsByControl => "follows by control",
        })
    }
}

/// Who found something divergent. An explained addition takes precedence.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Finder {
    Nobody,
    Llvm,
    Addition,
}

#[derive(Clone)]
struct Join {
    branch: usize,
    finder: Finder,
    predecessors: Vec<usize>,
    left_cycles: Vec<usize>,
}

struct Explainer<'a> {
    code: &'a Function<'a>,
    flow: Flow,
    divergent_arguments: HashSet<&'a str>,
    definitions: HashMap<&'a str, usize>,
    /// By instruction.
    divergent: Vec<Finder>,
    /// By block.
    joins: Vec<Vec<Join>>,
    /// By cycle.
    divergent_exit: Vec<Finder>,
}

/// The kind of each added instruction, or none where nothing explains it.
///
/// `code` supplies the instructions, since `llvm` lists none when it finds them all uniform.
pub fn explain(code: &Function, llvm: &Function, added: &[usize]) -> Vec<Option<Kind>> {
    let mut explainer = Explainer::new(code, llvm);
    let mut kinds = vec![None; added.len()];
    let mut progress = true;
    while progress {
        progress = false;
        for (&index, kind) in added.iter().zip(&mut kinds) {
            if kind.is_none() {
                *kind = explainer.kind_of(index);
                if kind.is_some() {
                    explainer.mark(index, Finder::Addition);
                    progress = true;
                }
            }
        }
    }
    kinds
}

impl<'a> Explainer<'a> {
    fn new(code: &'a Function, llvm: &'a Function) -> Self {
        let flow = Flow::new(code, &llvm.cycles);
        let mut explainer = Self {
            code,
            divergent_arguments: llvm.divergent_arguments.iter().copied().collect(),
            definitions: (code.instructions.iter().zip(0..))
                .filter_map(|(i, index)| Some((syntax::split_result(&i.text).0?, index)))
                .collect(),
            divergent: vec![Finder::Nobody; code.instructions.len()],
            joins: vec![Vec::new(); code.blocks.len()],
            divergent_exit: vec![Finder::Nobody; flow.cycles.len()],
            flow,
        };
        for (index, instruction) in llvm.instructions.iter().enumerate() {
            if instruction.divergent {
                explainer.mark(index, Finder::Llvm);
            }
        }
        explainer
    }

    fn mark(&mut self, index: usize, finder: Finder) {
        self.divergent[index] = finder;
        let instruction = &self.code.instructions[index];
        if !instruction.terminator {
            return;
        }
        let effects = self.flow.effects(instruction.block);
        for &cycle in &effects.left_cycles {
            self.divergent_exit[cycle] = self.divergent_exit[cycle].max(finder);
        }
        for (block, predecessors) in effects.joins {
            self.joins[block].push(Join {
                branch: instruction.block,
                finder,
                predecessors,
                left_cycles: effects.left_cycles.clone(),
            });
        }
    }

    fn kind_of(&self, index: usize) -> Option<Kind> {
        let instruction = &self.code.instructions[index];
        let (text, block) = (&*instruction.text, instruction.block);
        let callee = syntax::callee(text).unwrap_or_default();
        if is_among(callee, UNIFORM_INTRINSICS) {
            return None;
        }
        if is_among(callee, PER_LANE_INTRINSICS) || is_atomic_intrinsic(callee) {
            return Some(Kind::Intrinsic);
        }
        if reads_per_thread_storage(text) {
            return Some(Kind::PerThreadStorage);
        }
        if instruction.terminator && syntax::split_result(text).0.is_some() {
            return Some(Kind::TerminatorResult);
        }
        self.by_operands(text, callee)
            .or_else(|| self.by_cycle_exit(text, block))
            .or_else(|| self.by_join(text, block))
            .or_else(|| self.by_irreducible_cycle(block))
    }

    /// The instructions whose results this one reads.
    fn inputs(&self, text: &str) -> Vec<usize> {
        syntax::locals(syntax::split_result(text).1)
            .filter_map(|name| self.definitions.get(name).copied())
            .collect()
    }

    fn by_operands(&self, text: &str, callee: &str) -> Option<Kind> {
        let inputs = self.inputs(text);
        if inputs
            .iter()
            .any(|&i| self.divergent[i] == Finder::Addition)
        {
            return Some(Kind::FollowsByOperand);
        }
        // LLVM never marks a terminator's result, though a call's would be a source.
        if inputs.iter().any(|&i| self.code.instructions[i].terminator) {
            return Some(Kind::TerminatorResult);
        }
        // LLVM leaves a call of an ordinary function uniform only under `nodivergencesource`.
        let ordinary_call = syntax::opcode(text) == "call"
            && !callee.starts_with("llvm.")
            && !text.contains(" asm ");
        let divergent_argument = inputs.iter().any(|&i| self.divergent[i] == Finder::Llvm)
            || syntax::locals(text).any(|name| self.divergent_arguments.contains(name));
        (ordinary_call && divergent_argument).then_some(Kind::CallWithDivergentArgument)
    }

    fn by_cycle_exit(&self, text: &str, block: usize) -> Option<Kind> {
        let finder = (self.inputs(text).into_iter())
            .flat_map(|input| self.flow.cycles_around(self.code.instructions[input].block))
            .filter(|(_, cycle)| !cycle.contains(block))
            .map(|(cycle, _)| self.divergent_exit[cycle])
            .max()?;
        match finder {
            Finder::Nobody => None,
            Finder::Llvm => Some(Kind::UseAfterCycle),
            Finder::Addition => Some(Kind::FollowsByControl),
        }
    }

    fn by_join(&self, text: &str, block: usize) -> Option<Kind> {
        if syntax::opcode(text) != "phi" {
            return None;
        }
        let itself = text.split(" =").next()?;
        let mut incoming = syntax::incoming(text);
        let count = incoming.len();
        incoming.retain(|&(value, _)| value != "undef" && value != "poison");
        let has_undef = incoming.len() < count;
        let mut values: BTreeSet<_> = incoming.iter().map(|&(value, _)| value).collect();
        let has_itself = values.remove(itself);

        self.joins[block].iter().find_map(|join| {
            let arrives = |from: &str| {
                join.predecessors
                    .iter()
                    .any(|&p| self.code.blocks[p] == from)
            };
            let brought: BTreeSet<_> = (incoming.iter())
                .filter(|(_, from)| arrives(from))
                .map(|&(value, _)| value)
                .collect();
            if values.len() < 2 {
                // A phi of itself and of one value that reaches it on every way in is that value.
                let may_be_stale = has_undef || self.in_irreducible_cycle(block);
                (has_itself && may_be_stale && brought.len() > 1)
                    .then_some(Kind::SelfReferencingPhi)
            } else if join.finder == Finder::Addition {
                Some(Kind::FollowsByControl)
            } else if brought.len() < 2 {
                None
            } else if self.is_exit(block, join) {
                Some(Kind::PhiAtCycleExit)
            } else {
                self.in_cycle(join.branch)
                    .then_some(Kind::JoinMissedInCycle)
            }
        })
    }

    /// Threads that meet inside an irreducible cycle may be out of step anywhere in it.
    fn by_irreducible_cycle(&self, block: usize) -> Option<Kind> {
        let mut irreducible = self
            .flow
            .cycles_around(block)
            .filter(|(_, c)| c.irreducible);
        irreducible.find_map(|(_, cycle)| {
            let inside = (0..self.joins.len()).filter(|&block| cycle.contains(block));
            inside
                .flat_map(|block| &self.joins[block])
                .find_map(|join| {
                    if join.finder == Finder::Addition {
                        Some(Kind::FollowsByControl)
                    } else {
                        (self.in_cycle(join.branch) && !cycle.contains(join.branch))
                            .then_some(Kind::JoinMissedInCycle)
                    }
                })
        })
    }

    fn is_exit(&self, block: usize, join: &Join) -> bool {
        join.left_cycles.iter().any(|&cycle| {
            let cycle = &self.flow.cycles[cycle];
            !cycle.contains(block) && join.predecessors.iter().any(|&p| cycle.contains(p))
        })
    }

    fn in_cycle(&self, block: usize) -> bool {
        self.flow.cycles_around(block).next().is_some()
    }

    fn in_irreducible_cycle(&self, block: usize) -> bool {
        self.flow.cycles_around(block).any(|(_, c)| c.irreducible)
    }
}

/// Whether the callee is one of these intrinsics, with or without a suffix.
fn is_among(callee: &str, intrinsics: &[&str]) -> bool {
    let mut suffixes = intrinsics
        .iter()
        .filter_map(|name| callee.strip_prefix(name));
    suffixes.any(|suffix| suffix.is_empty() || suffix.starts_with('.'))
}

fn reads_per_thread_storage(text: &str) -> bool {
    match syntax::opcode(text) {
        "landingpad" | "va_arg" => true,
        // Releases after 22 use this address space for vector registers.
        "load" => text.contains(", ptr addrspace(13) "),
        _ => false,
    }
}

fn is_atomic_intrinsic(callee: &str) -> bool {
    callee.starts_with("llvm.amdgcn.") && callee.contains(".atomic.")
}
