//! Analyses of single functions that lack one of the rules by which divergence spreads.

use wavelens_core::{
    Block, Cycles, Function, Inst, InstKind, Precision, Rule, Scope, Uniformity, analyze,
};
use wavelens_llvm::{Body, Module, Rules};

use super::function::{Faults, Misdescribed};
use super::insts;
use crate::{Analysis, Error, Subjects};

/// What the analysis calls uniform if it gives up on every search. That is no mutant, and must be sound.
pub fn without_budget(original: &wavelens_llvm::Subject, precision: Precision) -> Subjects {
    let faults = Faults {
        search_budget: Some(0),
        ..Faults::default()
    };
    let function = Misdescribed { original, faults };
    let verdicts = analyze(&function, precision);
    Subjects::unless_divergent(
        original.body(),
        |value| verdicts.is_divergent(value),
        |block| verdicts.is_divergent_branch(block),
    )
}

/// An [`Analysis`] in which divergence does not spread in one particular way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FlowMutant {
    /// From the operands of a pure instruction other than the first.
    Operands,
    /// To the phis where the paths from a divergent branch meet.
    Joins,
    /// To the phis of a header that those paths come back to by different edges.
    HeaderJoins,
    /// To the phis at the exits of a cycle that threads leave in different iterations.
    ExitJoins,
    /// To the uses of that cycle's values.
    TemporalUses,
    /// By the hierarchies that search orders other than LLVM's give an irreducible graph.
    OtherHierarchies,
}

impl FlowMutant {
    /// Every such mutant.
    pub const ALL: &[Self] = &[
        Self::Operands,
        Self::Joins,
        Self::HeaderJoins,
        Self::ExitJoins,
        Self::TemporalUses,
        Self::OtherHierarchies,
    ];

    /// Starts with every instruction that the missing rule could mark described as always uniform.
    /// Then it gives back their true rules to those that the other rules mark, until none is left.
    fn uniform_subjects(self, original: &wavelens_llvm::Subject) -> Subjects {
        let precision = match self {
            Self::OtherHierarchies => Precision::Llvm,
            _ => Precision::Full,
        };
        let cycles = Cycles::new(original);
        let mut pinned: Vec<_> = insts(original)
            .filter(|&(block, inst)| self.could_mark(original, &cycles, block, inst))
            .map(|(_, inst)| inst)
            .collect();
        loop {
            let faults = pin(original, &pinned);
            let function = Misdescribed { original, faults };
            let verdicts = analyze(&function, precision);
            let count = pinned.len();
            pinned.retain(|&inst| !self.is_marked_anyway(original, &verdicts, inst));
            if pinned.len() == count {
                return Subjects::unless_divergent(
                    original.body(),
                    |value| verdicts.is_divergent(value),
                    |block| verdicts.is_divergent_branch(block),
                );
            }
        }
    }

    /// Whether the missing rule is about `inst`, which lies in `block`.
    fn could_mark(
        self,
        function: &impl Function,
        cycles: &Cycles,
        block: Block,
        inst: Inst,
    ) -> bool {
        if function.kind(inst) != InstKind::Phi {
            return match self {
                Self::Operands => function.kind(inst) == InstKind::Pure,
                _ => self == Self::TemporalUses,
            };
        }
        let is_header = (cycles.innermost(block)).is_some_and(|it| cycles.header(it) == block);
        let leaves = |from| (cycles.innermost(from)).is_some_and(|it| !cycles.contains(it, block));
        self == match (is_header, function.incoming_blocks(inst).any(leaves)) {
            (_, true) => Self::ExitJoins,
            (true, false) => Self::HeaderJoins,
            (false, false) => Self::Joins,
        }
    }

    /// Whether the operands of `inst` make it divergent under the rules that are left.
    fn is_marked_anyway(self, function: &impl Function, verdicts: &Uniformity, inst: Inst) -> bool {
        let mut operands = function.operands(inst);
        match self {
            Self::Operands => {
                (operands.next()).is_some_and(|it| verdicts.is_divergent_use(inst, it))
            }
            Self::TemporalUses => operands.any(|it| verdicts.is_divergent(it)),
            _ => operands.any(|it| verdicts.is_divergent_use(inst, it)),
        }
    }
}

/// Describes what follows the operands of `insts` as always uniform.
fn pin(function: &impl Function, insts: &[Inst]) -> Faults {
    let mut faults = Faults::default();
    let (scope, rule) = (Scope::Subgroup, Rule::AlwaysUniform);
    for &inst in insts {
        let outputs = function.outputs(inst);
        let followers = outputs.filter(|&output| function.rule(output) == Rule::Operands);
        (faults.rules).extend(followers.map(|output| ((output, scope), rule)));
        if function.kind(inst) == InstKind::Terminator
            && function.branch_rule(inst) == Rule::Operands
        {
            faults.branch_rules.insert((inst, scope), rule);
        }
    }
    faults
}

impl Analysis for FlowMutant {
    fn claims(&self, module: &Module, bodies: &[Body]) -> Result<Vec<Subjects>, Error> {
        let unknown = || Error::Analysis("the module names no known target".into());
        let target = module.target().ok_or_else(unknown)?;
        let rules = Rules::new(module, &target, Precision::Full);
        let claims = |body: &Body| Ok(self.uniform_subjects(&rules.apply(body.function().body()?)));
        bodies.iter().map(claims).collect()
    }
}
