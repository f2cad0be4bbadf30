//! Makes true what the analysis assumes about undefined values.

use rustc_hash::FxHashMap;
use wavelens_core::{Block, Dominators, Graph, Precision, Uniformity, Value};
use wavelens_llvm::edit::{Draft, Revision};
use wavelens_llvm::{Body, Instruction, Opcode, OperandKind};

use super::Llvm;
use super::define_values::Definitions;
use crate::{Analyses, AnalysisId, Context, Outcome, Pass};

/// `amdgpu-rewrite-undef-for-phi`. The analysis calls a phi of one value and undefs uniform by
/// taking each undef to be that value. This makes it so. At full precision it also defines
/// whatever else a uniform value is computed from.
#[derive(Clone, Copy, Debug)]
pub struct RewriteUndefForPhi;

impl Pass<Llvm> for RewriteUndefForPhi {
    fn name(&self) -> &str {
        "amdgpu-rewrite-undef-for-phi"
    }

    fn preserves(&self) -> Vec<AnalysisId<Llvm>> {
        AnalysisId::of_control_flow()
    }

    fn run(&self, context: Context<'_, '_, Llvm>) -> Result<Outcome, String> {
        let Some(revision) = rewrite(context.analyses()) else {
            return Ok(Outcome::Unchanged);
        };
        // The blocks keep their numbers, so the verdicts can follow.
        context
            .rewrite(revision.origins().to_vec())
            .revise(revision);
        Ok(Outcome::Changed)
    }
}

fn rewrite(analyses: Analyses<'_, '_, Llvm>) -> Option<Revision> {
    let body = analyses.function().body();
    let phis = body.blocks().flat_map(|block| {
        let phis = body
            .instructions(block)
            .take_while(|inst| inst.opcode() == Opcode::Phi);
        phis.map(move |phi| (block, phi))
    });
    let mut replaced = Replaced::default();
    let mut facts = None;
    for (block, phi) in phis {
        let Some(value) = replaced.only_value(body, phi) else {
            continue;
        };
        let facts = facts.get_or_insert_with(|| Facts::new(analyses));
        if !facts.verdicts.is_divergent(phi.value())
            && (facts.fits_llvm_rule(&mut replaced, block, phi, value)
                || facts.fits_full_rule(block, value))
        {
            replaced.0.insert(phi.value(), value);
        }
    }
    let is_full = analyses.options().precision == Precision::Full;
    if replaced.0.is_empty() && !is_full {
        return None;
    }
    let rest = is_full.then(|| Definitions::new(analyses, &replaced.0));
    let mut draft = Draft::new(body);
    let has_rest = rest.as_ref().is_some_and(|it| it.apply(&mut draft));
    if replaced.0.is_empty() && !has_rest {
        return None;
    }
    for (&phi, &value) in &replaced.0 {
        draft.replace(body.defining_inst(phi)?, draft.source(value));
    }
    Some(draft.finish())
}

fn is_undefined(body: &Body<'_>, value: Value) -> bool {
    let constant = body.phi_constant(value);
    constant.is_some_and(|constant| matches!(constant.kind(), OperandKind::Undefined))
}

/// The phis that the sweep has replaced so far. Later phis see their values.
#[derive(Default)]
struct Replaced(FxHashMap<Value, Value>);

impl Replaced {
    fn resolve(&mut self, mut value: Value) -> Value {
        while let Some(&next) = self.0.get(&value) {
            // Halving the path keeps long chains cheap.
            if let Some(&after) = self.0.get(&next) {
                self.0.insert(value, after);
            }
            value = next;
        }
        value
    }

    fn entries(&mut self, phi: Instruction<'_>) -> impl Iterator<Item = (Value, Block)> {
        let entries = phi.operands().zip(phi.labels());
        entries.filter_map(|(operand, block)| Some((self.resolve(operand.value()?), block)))
    }

    /// The one value that `phi` has besides itself and at least one undef.
    fn only_value(&mut self, body: &Body<'_>, phi: Instruction<'_>) -> Option<Value> {
        let (mut only, mut has_undef) = (None, false);
        for (value, _) in self.entries(phi) {
            if is_undefined(body, value) {
                has_undef = true;
            } else if value != phi.value() && *only.get_or_insert(value) != value {
                return None;
            }
        }
        only.filter(|_| has_undef)
    }
}

struct Facts<'a> {
    body: &'a Body<'a>,
    verdicts: &'a Uniformity<'a>,
    dominators: &'a Dominators<'a>,
    /// Each instruction's block, if the wider rule applies.
    homes: Option<Vec<Block>>,
}

impl<'a> Facts<'a> {
    fn new(analyses: Analyses<'a, '_, Llvm>) -> Self {
        let (body, verdicts) = (analyses.function().body(), analyses.uniformity());
        let splits =
            |block| verdicts.is_divergent_branch(block) && body.successors(block).count() > 1;
        let is_wider = analyses.options().precision == Precision::Full && body.blocks().any(splits);
        let homes = (body.blocks()).flat_map(|block| body.instructions(block).map(move |_| block));
        Self {
            body,
            verdicts,
            dominators: analyses.dominators(),
            homes: is_wider.then(|| homes.collect()),
        }
    }

    /// As in LLVM, every block dominates an unreachable one.
    fn dominates(&self, dominator: Block, block: Block) -> bool {
        self.dominators.dominates(dominator, block)
            || !self.dominators.dominates(self.body.entry(), block)
    }

    /// The result of an `invoke` does not exist on all the edges out of its block.
    fn is_made_by_terminator(&self, block: Block, value: Value) -> bool {
        self.body.terminator(block).value() == value
    }

    /// Whether `value` comes from a block that branches divergently and dominates both the phi
    /// and the undefs. The value is then defined wherever the phi is.
    fn fits_llvm_rule(
        &self,
        replaced: &mut Replaced,
        block: Block,
        phi: Instruction<'_>,
        value: Value,
    ) -> bool {
        let (mut fork, mut undefined) = (None, Vec::new());
        for (found, source) in replaced.entries(phi) {
            if found == value && fork.is_none_or(|fork| self.dominates(source, fork)) {
                fork = Some(source);
            } else if is_undefined(self.body, found) && !self.dominates(block, source) {
                undefined.push(source);
            }
        }
        fork.is_some_and(|fork| {
            !undefined.is_empty()
                && self.verdicts.is_divergent_branch(fork)
                && self.dominates(fork, block)
                && !self.is_made_by_terminator(fork, value)
                && undefined.iter().all(|&source| self.dominates(fork, source))
        })
    }

    /// Whether `value` is defined on every way to `block`. A thread that brings it brings its
    /// latest instance. So does one that brings the phi itself, since it cannot get from the
    /// definition to such an edge without passing the phi. An undef may be anything.
    fn fits_full_rule(&self, block: Block, value: Value) -> bool {
        self.homes.as_ref().is_some_and(|homes| {
            let home = self
                .body
                .defining_inst(value)
                .map(|inst| homes[inst.index()]);
            home.is_none_or(|home| {
                home != block
                    && self.dominators.dominates(home, block)
                    && !self.is_made_by_terminator(home, value)
            })
        })
    }
}
