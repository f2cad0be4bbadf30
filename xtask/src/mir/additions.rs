//! Explains each verdict that only wavelens calls divergent, without taking its word for any.
//!
//! It starts from LLVM's verdicts and LLVM's cycles. An addition counts as divergent only once it
//! is explained, so additions cannot vouch for each other in a ring.

use std::collections::{HashMap, HashSet};

use super::printout::{Function, Verdict, register_in};
use crate::compare::additions::Kind;
use crate::compare::flow::Flow;

const MASK_READERS: [&str; 4] = ["V_CNDMASK", "V_ADDC", "V_SUBB", "V_DIV_FMAS"];
const BITWISE: [&str; 10] = [
    "COPY",
    "S_MOV",
    "S_CSELECT",
    "S_AND",
    "S_OR",
    "S_XOR",
    "S_NOT",
    "S_NAND",
    "S_NOR",
    "S_XNOR",
];
const EXEC_BRANCHES: [&str; 2] = ["SI_WATERFALL_LOOP", "S_CBRANCH_EXEC"];
const BARRIERS: [&str; 4] = ["S_BRANCH", "S_ENDPGM", "SI_RETURN", "SI_TCRETURN"];
const PER_LANE_MARKS: [&str; 2] = ["ADDTID", "WHOLE_WAVE_FUNC_SETUP"];

struct Explainer<'a> {
    code: &'a Function<'a>,
    flow: Flow,
    definitions: HashMap<&'a str, usize>,
    /// What is divergent so far, and whether it is an addition: verdicts, joins, and cycles with a
    /// divergent exit.
    divergent: HashMap<usize, bool>,
    joins: HashMap<usize, bool>,
    left_cycles: HashMap<usize, bool>,
}

/// The kind of each added verdict, or none where nothing explains it.
///
/// `code` supplies the instructions, since `llvm` lists none when it finds them all uniform.
pub fn explain(code: &Function, llvm: &Function, added: &[usize]) -> Vec<Option<Kind>> {
    let mut explainer = Explainer {
        code,
        flow: Flow::from_edges(&code.blocks, successors(code), &llvm.cycles),
        definitions: (code.verdicts.iter().zip(0..))
            .filter_map(|(verdict, index)| Some((verdict.register?, index)))
            .collect(),
        divergent: HashMap::new(),
        joins: HashMap::new(),
        left_cycles: HashMap::new(),
    };
    for (index, verdict) in llvm.verdicts.iter().enumerate() {
        if verdict.divergent {
            explainer.mark(index, false);
        }
    }
    let mut kinds = vec![None; added.len()];
    let mut progress = true;
    while std::mem::take(&mut progress) {
        for (&index, kind) in added.iter().zip(&mut kinds).filter(|it| it.1.is_none()) {
            *kind = explainer.kind_of(&code.verdicts[index]);
            if kind.is_some() {
                explainer.mark(index, true);
                progress = true;
            }
        }
    }
    kinds
}

/// The blocks that terminators name, and the next one unless they end in a barrier.
fn successors(code: &Function) -> Vec<Vec<usize>> {
    let mut successors = vec![Vec::new(); code.blocks.len()];
    let mut falls_through = vec![true; code.blocks.len()];
    for terminator in code.verdicts.iter().filter(|it| it.register.is_none()) {
        let targets = terminator.operands();
        let targets = targets.filter_map(|it| it.strip_prefix("%bb.")?.parse::<usize>().ok());
        successors[terminator.block].extend(targets);
        let opcode = terminator.opcode();
        falls_through[terminator.block] = opcode != "G_BR" && !is_among(opcode, &BARRIERS);
    }
    for (block, targets) in successors.iter_mut().enumerate() {
        targets.extend(
            Some(block + 1).filter(|&next| falls_through[block] && next < code.blocks.len()),
        );
        targets.sort_unstable();
        targets.dedup();
    }
    successors
}

fn is_among(opcode: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| opcode.starts_with(prefix))
}

impl<'a> Explainer<'a> {
    fn mark(&mut self, index: usize, is_addition: bool) {
        self.divergent.insert(index, is_addition);
        let verdict = &self.code.verdicts[index];
        if verdict.register.is_none() {
            let effects = self.flow.effects(verdict.block);
            for cycle in effects.left_cycles {
                *self.left_cycles.entry(cycle).or_default() |= is_addition;
            }
            for (block, _) in effects.joins {
                *self.joins.entry(block).or_default() |= is_addition;
            }
        }
    }

    fn definition(&self, operand: &str) -> Option<usize> {
        self.definitions.get(register_in(operand)?).copied()
    }

    fn inputs(&self, verdict: &Verdict<'a>) -> impl Iterator<Item = usize> {
        verdict
            .operands()
            .filter_map(|operand| self.definition(operand))
    }

    fn kind_of(&self, verdict: &Verdict<'a>) -> Option<Kind> {
        let (opcode, class) = (verdict.opcode(), verdict.class());
        let is_bit = class.ends_with("(s1)") && !class.starts_with("sgpr(");
        if class.starts_with('s') && !is_bit {
            return None;
        }
        let is_added = |index| self.divergent.get(&index) == Some(&true);
        if verdict.register.is_none() {
            let mut terminators = self.code.verdicts.iter().enumerate();
            let is_twin = |it: &Verdict| it.register.is_none() && it.block == verdict.block;
            if is_among(opcode, &EXEC_BRANCHES) {
                return Some(Kind::BranchOnExec);
            } else if terminators.any(|(index, it)| is_twin(it) && is_added(index)) {
                return Some(Kind::FollowsByControl);
            }
        }
        if self.inputs(verdict).any(is_added) {
            Some(Kind::FollowsByOperand)
        } else if opcode.starts_with("INLINEASM") {
            Some(Kind::InlineAsm)
        } else if PER_LANE_MARKS.iter().any(|mark| opcode.contains(mark)) {
            Some(Kind::PerLaneInstruction)
        } else if opcode.contains("BUFFER_LOAD") && verdict.text.ends_with("addrspace 5)") {
            Some(Kind::PerThreadStorage)
        } else if self.reads_differing_mask(verdict, is_bit) {
            Some(Kind::LaneMask)
        } else {
            self.by_control(verdict)
        }
    }

    fn by_control(&self, verdict: &Verdict<'a>) -> Option<Kind> {
        if is_phi(verdict) && self.joins.get(&verdict.block) == Some(&true) {
            return Some(Kind::FollowsByControl);
        }
        let exits = self
            .inputs(verdict)
            .filter_map(|input| self.left_before(input, verdict));
        exits.max().map(|is_addition| match is_addition {
            true => Kind::FollowsByControl,
            false => Kind::UseAfterCycle,
        })
    }

    /// If threads get from `input` to `user` by a divergent exit, whether that is an addition.
    fn left_before(&self, input: usize, user: &Verdict) -> Option<bool> {
        let cycles = self.flow.cycles_around(self.code.verdicts[input].block);
        let left = cycles.filter(|(_, cycle)| !cycle.contains(user.block));
        left.filter_map(|(cycle, _)| self.left_cycles.get(&cycle).copied())
            .max()
    }

    /// Follows the mask back through the instructions that keep each bit in its place, until it
    /// finds a reason for two lanes' bits to differ.
    fn reads_differing_mask(&self, reader: &Verdict<'a>, is_bit: bool) -> bool {
        let mut pending: Vec<_> = match mask_of(reader) {
            Some(mask) => vec![(mask, reader)],
            None if is_bit && is_bitwise(reader) => {
                explicit(reader).map(|it| (it, reader)).collect()
            }
            None => return false,
        };
        let mut seen = HashSet::new();
        while let Some((operand, user)) = pending.pop() {
            let Some(index) = self.definition(operand) else {
                let is_level =
                    ["0", "-1", "$exec"].contains(&operand) || operand.starts_with("%bb.");
                if is_level {
                    continue;
                }
                return true;
            };
            let mask = &self.code.verdicts[index];
            let is_divergent = |index| self.divergent.contains_key(&index);
            if is_divergent(index) || self.left_before(index, user).is_some() {
                return true;
            }
            if !seen.insert(index)
                || mask.opcode() == "IMPLICIT_DEF"
                || mask.class().ends_with("(s1)")
            {
                continue;
            }
            if is_phi(mask) && self.joins.contains_key(&mask.block) {
                return true;
            } else if is_bitwise(mask) {
                pending.extend(explicit(mask).map(|it| (it, mask)));
            } else if mask.opcode().starts_with("V_")
                && !self
                    .inputs(mask)
                    .any(|it| is_divergent(it) || self.left_before(it, mask).is_some())
            {
                pending.extend(mask_of(mask).map(|it| (it, mask)));
            } else {
                return true;
            }
        }
        false
    }
}

fn is_phi(verdict: &Verdict) -> bool {
    matches!(verdict.opcode(), "PHI" | "G_PHI")
}

fn is_bitwise(verdict: &Verdict) -> bool {
    is_phi(verdict) || is_among(verdict.opcode(), &BITWISE)
}

fn explicit<'a>(verdict: &Verdict<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    verdict.operands().filter(|it| !it.starts_with("implicit "))
}

/// The mask is the last register among the explicit operands, unless it is `$vcc`.
fn mask_of<'a>(verdict: &Verdict<'a>) -> Option<&'a str> {
    is_among(verdict.opcode(), &MASK_READERS).then_some(())?;
    let vcc = verdict.operands().find(|it| it.contains("$vcc"));
    vcc.or_else(|| {
        explicit(verdict)
            .filter(|it| it.starts_with(['%', '$']))
            .last()
    })
}
