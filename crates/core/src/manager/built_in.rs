//! The core's analyses as the manager keeps them. The types are private, so a result whose borrow
//! was cut can only be had through the methods here, which tie it to the function again.

use std::marker::PhantomData;

use super::cache::{Cache, Stored};
use super::editor::UNIFORMITY;
use super::{Analyses, Analysis, AnalysisId, Ir, Unit};
use crate::edits::analyze_in_detail;
use crate::{Block, Cycles, Dominators, Function, Graph, PostDominators, Uniformity, Value};

impl<I: Ir> AnalysisId<I> {
    /// The control-flow graph: its blocks, their numbers, and their successors in order.
    pub fn cfg() -> Self {
        Self::of::<KeptCfg>()
    }

    /// [`Dominators`], which depend on the CFG.
    pub fn dominators() -> Self {
        Self::of::<KeptDominators>()
    }

    /// [`PostDominators`], which depend on the CFG.
    pub fn post_dominators() -> Self {
        Self::of::<KeptPostDominators>()
    }

    /// [`Cycles`], which depend on the CFG.
    pub fn cycles() -> Self {
        Self::of::<KeptCycles>()
    }

    /// [`Uniformity`], which depends on the cycles.
    pub fn uniformity() -> Self {
        Self::of::<KeptUniformity>()
    }

    /// The CFG, and the built-in analyses that depend on nothing else.
    pub fn of_control_flow() -> Vec<Self> {
        vec![
            Self::cfg(),
            Self::dominators(),
            Self::post_dominators(),
            Self::cycles(),
        ]
    }
}

impl<'a, I: Ir> Analyses<'a, '_, I> {
    /// The function's dominators.
    pub fn dominators(self) -> &'a Dominators<'a> {
        &self.get::<KeptDominators>().0
    }

    /// The function's post-dominators.
    pub fn post_dominators(self) -> &'a PostDominators<'a> {
        &self.get::<KeptPostDominators>().0
    }

    /// The function's cycles.
    pub fn cycles(self) -> &'a Cycles<'a> {
        &self.get::<KeptCycles>().0
    }

    /// The verdicts on the function.
    pub fn uniformity(self) -> &'a Uniformity<'a> {
        &self.get::<KeptUniformity>().verdicts
    }

    /// The result of `id`, if that is uniformity and the verdicts that follow edits can give it.
    pub(super) fn followed_result(self, id: AnalysisId<I>) -> Option<Stored> {
        let verdicts =
            (self.followed.verdicts.as_ref()).filter(|_| id == AnalysisId::uniformity())?;
        let function = self.function().subject();
        let verdicts = verdicts.to_uniformity(&function)?.detach();
        Some(Box::new(KeptUniformity::new(&function, verdicts)))
    }
}

impl<I: Ir> Cache<I> {
    /// The verdicts, if they are kept.
    pub fn uniformity(&self) -> Option<&Uniformity<'_>> {
        let kept = self.find(AnalysisId::uniformity())?;
        Some(&kept.downcast_ref::<KeptUniformity>()?.verdicts)
    }
}

#[derive(PartialEq)]
struct KeptCfg {
    entry: Block,
    successors: Vec<Vec<Block>>,
}

impl<I: Ir> Analysis<I> for KeptCfg {
    const NAME: &'static str = "cfg";

    fn dependencies() -> Vec<AnalysisId<I>> {
        Vec::new()
    }

    fn compute(analyses: Analyses<'_, '_, I>) -> Self {
        let graph = analyses.function().subject();
        let successors = |index| graph.successors(Block::new(index)).collect();
        Self {
            entry: graph.entry(),
            successors: (0..graph.num_blocks()).map(successors).collect(),
        }
    }
}

struct KeptDominators(Dominators<'static>);

impl PartialEq for KeptDominators {
    fn eq(&self, other: &Self) -> bool {
        self.0.tree == other.0.tree
    }
}

impl<I: Ir> Analysis<I> for KeptDominators {
    const NAME: &'static str = "domtree";

    fn dependencies() -> Vec<AnalysisId<I>> {
        vec![AnalysisId::cfg()]
    }

    fn compute(analyses: Analyses<'_, '_, I>) -> Self {
        Self(Dominators {
            tree: Dominators::new(&analyses.function().subject()).tree,
            graph: PhantomData,
        })
    }
}

struct KeptPostDominators(PostDominators<'static>);

impl PartialEq for KeptPostDominators {
    fn eq(&self, other: &Self) -> bool {
        self.0.tree == other.0.tree && self.0.roots == other.0.roots
    }
}

impl<I: Ir> Analysis<I> for KeptPostDominators {
    const NAME: &'static str = "postdomtree";

    fn dependencies() -> Vec<AnalysisId<I>> {
        vec![AnalysisId::cfg()]
    }

    fn compute(analyses: Analyses<'_, '_, I>) -> Self {
        let graph = analyses.function().subject();
        let borrowed = PostDominators::new(&graph);
        Self(PostDominators {
            tree: borrowed.tree,
            roots: borrowed.roots,
            exit: borrowed.exit,
            graph: PhantomData,
        })
    }
}

struct KeptCycles(Cycles<'static>);

impl PartialEq for KeptCycles {
    fn eq(&self, other: &Self) -> bool {
        self.0.equals(&other.0)
    }
}

impl<I: Ir> Analysis<I> for KeptCycles {
    const NAME: &'static str = "cycles";

    fn dependencies() -> Vec<AnalysisId<I>> {
        vec![AnalysisId::cfg()]
    }

    fn compute(analyses: Analyses<'_, '_, I>) -> Self {
        Self(Cycles::new(&analyses.function().subject()).detach())
    }
}

struct KeptUniformity {
    verdicts: Uniformity<'static>,
    num_values: usize,
    num_blocks: usize,
}

impl KeptUniformity {
    fn new(function: &impl Function, verdicts: Uniformity<'static>) -> Self {
        Self {
            verdicts,
            num_values: function.num_values(),
            num_blocks: function.num_blocks(),
        }
    }
}

impl PartialEq for KeptUniformity {
    fn eq(&self, other: &Self) -> bool {
        let (a, b) = (&self.verdicts, &other.verdicts);
        let mut values = (0..self.num_values).map(Value::new);
        let mut blocks = (0..self.num_blocks).map(Block::new);
        (self.num_values, self.num_blocks) == (other.num_values, other.num_blocks)
            && a.cycles().equals(b.cycles())
            && values.all(|value| a.is_divergent(value) == b.is_divergent(value))
            && blocks.all(|block| a.is_divergent_branch(block) == b.is_divergent_branch(block))
            && a.temporal_uses().eq(b.temporal_uses())
            && (a.cycles_with_divergent_exit()).eq(b.cycles_with_divergent_exit())
            && a.entangled_cycles().eq(b.entangled_cycles())
    }
}

impl<I: Ir> Analysis<I> for KeptUniformity {
    const NAME: &'static str = UNIFORMITY;

    fn dependencies() -> Vec<AnalysisId<I>> {
        vec![AnalysisId::cycles()]
    }

    fn compute(analyses: Analyses<'_, '_, I>) -> Self {
        let function = analyses.function().subject();
        let (verdicts, details) = analyze_in_detail(&function, analyses.options());
        if let Some(details) = details {
            analyses.followed.details.get_or_init(|| details);
        }
        Self::new(&function, verdicts)
    }
}
