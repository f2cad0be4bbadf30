//! Block parameters, presented to the analysis as phis.

/// Implements methods by calling the same ones on what `self.$target` returns. With `(_)`, that
/// takes the method's first argument.
macro_rules! forward {
    ($target:ident() { $(fn $name:ident($($arg:ident: $type:ty),*) $(-> $result:ty)?;)* }) => {
        $(fn $name(&self, $($arg: $type),*) $(-> $result)? {
            self.$target().$name($($arg),*)
        })*
    };
    ($target:ident(_) {
        $(fn $name:ident($inst:ident: Inst $(, $arg:ident: $type:ty)*) -> $result:ty;)*
    }) => {
        $(fn $name(&self, $inst: Inst, $($arg: $type),*) -> $result {
            self.$target($inst).$name($inst, $($arg),*)
        })*
    };
}

mod editing;
mod numbers;
mod optional;

use std::collections::BTreeSet;

use self::numbers::Numbered;
use crate::{
    Block, Exchange, Function, Graph, Inst, InstKind, Meanings, Origin, Precision, Rule, Scope,
    Value,
};

/// A function whose blocks take parameters in place of phis, as in Cranelift, MLIR and SIL.
/// Analyse it through [`WithPhis`].
///
/// The [operands](Function::operands) of a terminator are those that choose the edge, without the
/// arguments. The [rule](Function::rule) of a parameter is [`Rule::Operands`], unless the target
/// knows better or it is the entry's.
pub trait BlockParameters: Function {
    /// The parameters of `block`.
    fn block_parameters(&self, block: Block) -> impl Iterator<Item = Value>;

    /// What `block` passes along the edge with this position among its
    /// [successors](Graph::successors): one value for each parameter of the target.
    fn edge_arguments(&self, block: Block, edge: usize) -> impl Iterator<Item = Value>;
}

/// A function with [`BlockParameters`], in the form that the analysis takes.
///
/// Its blocks, instructions and values keep their numbers. The phis come after its instructions.
/// A phi cannot tell two edges from one block apart, so each further edge to the same block with
/// parameters passes through an empty block. Those come after its blocks.
/// [`Self::edit`] changes the function in place, for [`Verdicts`](crate::Verdicts) to follow.
///
/// It is a [`Procedure`](crate::Procedure) and a [`Listing`](crate::Listing) if the function is.
/// Listings show a phi as [`write_argument`](crate::Listing::write_argument) shows its parameter.
///
/// ```
/// # use wavelens_core::*;
/// /// `block0: brif thread_id, block1(v1), block1(v2)` and `block1(v3): return`
/// struct Choice;
///
/// impl Graph for Choice {
///     fn num_blocks(&self) -> usize { 2 }
///     fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
///         std::iter::repeat_n(Block::new(1), [2, 0][block.index()])
///     }
/// }
///
/// impl Function for Choice {
///     fn num_insts(&self) -> usize { 2 }
///     fn num_values(&self) -> usize { 4 }
///     fn insts(&self, block: Block) -> impl Iterator<Item = Inst> {
///         std::iter::once(Inst::new(block.index()))
///     }
///     fn kind(&self, _: Inst) -> InstKind { InstKind::Terminator }
///     fn operands(&self, inst: Inst) -> impl Iterator<Item = Value> {
///         (inst.index() == 0).then_some(Value::new(0)).into_iter()
///     }
///     fn incoming_blocks(&self, _: Inst) -> impl Iterator<Item = Block> { std::iter::empty() }
///     fn outputs(&self, _: Inst) -> impl Iterator<Item = Value> { std::iter::empty() }
///     fn rule(&self, value: Value) -> Rule {
///         if value.index() == 0 { Rule::NeverUniform } else { Rule::Operands }
///     }
/// }
///
/// impl BlockParameters for Choice {
///     fn block_parameters(&self, block: Block) -> impl Iterator<Item = Value> {
///         [0..3, 3..4][block.index()].clone().map(Value::new)
///     }
///     fn edge_arguments(&self, _: Block, edge: usize) -> impl Iterator<Item = Value> {
///         std::iter::once(Value::new(1 + edge))
///     }
/// }
///
/// let function = WithPhis::new(Choice);
/// let verdicts = analyze(&function, Precision::Full);
/// assert!(!verdicts.is_divergent(Value::new(1)));
/// assert!(verdicts.is_divergent(Value::new(3)));
/// ```
#[derive(Clone, Debug)]
pub struct WithPhis<F> {
    function: F,
    /// For each of its own.
    blocks: Vec<BlockData>,
    phis: Numbered<Phi>,
    edge_blocks: Numbered<EdgeBlock>,
    /// For each of its instructions, the block.
    homes: Vec<u32>,
    /// Each argument with the block that passes it, and some that no longer are.
    passers: BTreeSet<(Value, u32)>,
    is_edited: bool,
}

#[derive(Clone, Debug, Default)]
struct BlockData {
    successors: Vec<u32>,
    phis: Vec<u32>,
    /// One for each edge into it.
    entries: Vec<Entry>,
}

#[derive(Clone, Debug)]
struct Entry {
    from: u32,
    /// That block, or the empty one on the edge.
    source: u32,
    arguments: Vec<Value>,
}

#[derive(Clone, Copy, Debug)]
struct Phi {
    output: Value,
    block: u32,
    position: u32,
}

#[derive(Clone, Copy, Debug)]
struct EdgeBlock {
    from: u32,
    to: u32,
}

impl<F: Function> WithPhis<F> {
    /// The function that this was made from.
    pub fn inner(&self) -> &F {
        &self.function
    }

    /// Gives that function back.
    pub fn into_inner(self) -> F {
        self.function
    }

    fn phi(&self, inst: Inst) -> Option<&Phi> {
        self.phis.get(inst.0)
    }

    /// The edges into the block of `phi`. Any other instruction has none.
    fn entries(&self, phi: Inst) -> &[Entry] {
        (self.phi(phi)).map_or(&[], |it| &self.blocks[it.block as usize].entries)
    }

    fn is_own(&self, inst: Inst) -> bool {
        inst.0 < self.phis.first()
    }
}

// A provided method that is not passed on here would hide the front end's.
#[deny(clippy::missing_trait_methods)]
impl<F: Function> Graph for WithPhis<F> {
    fn num_blocks(&self) -> usize {
        self.edge_blocks.end() as usize
    }

    fn entry(&self) -> Block {
        self.function.entry()
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        let successors = match (
            self.blocks.get(block.index()),
            self.edge_blocks.get(block.0),
        ) {
            (Some(own), _) => &own.successors[..],
            (_, Some(edge)) => std::slice::from_ref(&edge.to),
            _ => &[],
        };
        successors.iter().copied().map(Block)
    }

    fn loop_merge(&self, header: Block) -> Option<Block> {
        (header.index() < self.function.num_blocks()).then(|| self.function.loop_merge(header))?
    }
}

#[deny(clippy::missing_trait_methods)]
impl<F: Function> Function for WithPhis<F> {
    forward!(inner() {
        fn num_values() -> usize;
        fn rule(value: Value) -> Rule;
        fn branch_rule(terminator: Inst) -> Rule;
        fn rule_within(value: Value, scope: Scope) -> Rule;
        fn branch_rule_within(terminator: Inst, scope: Scope) -> Rule;
        fn is_verified() -> bool;
        fn has_rules_for(precision: Precision) -> bool;
        fn search_budget() -> Option<u64>;
        fn exchanges() -> impl Iterator<Item = (Inst, Exchange)>;
        fn convergence_tokens() -> &[(Inst, Value)];
        fn origin(value: Value) -> Option<Origin>;
    });

    /// A new wrapper numbers its phis and empty blocks afresh. [`Self::edit`] tells of any that move.
    fn keeps_numbers(&self) -> bool {
        self.is_edited && self.function.keeps_numbers()
    }

    fn num_insts(&self) -> usize {
        self.phis.end() as usize
    }

    fn insts(&self, block: Block) -> impl Iterator<Item = Inst> {
        let phis = (self.blocks.get(block.index())).map_or(&[][..], |it| &it.phis);
        let own = (block.index() < self.function.num_blocks()).then(|| self.function.insts(block));
        (phis.iter().copied().map(Inst)).chain(own.into_iter().flatten())
    }

    fn kind(&self, inst: Inst) -> InstKind {
        match self.is_own(inst) {
            true => self.function.kind(inst),
            false => InstKind::Phi,
        }
    }

    fn operands(&self, inst: Inst) -> impl Iterator<Item = Value> {
        let position = self.phi(inst).map_or(0, |it| it.position as usize);
        let of_phi = self
            .entries(inst)
            .iter()
            .map(move |it| it.arguments[position]);
        let own = self.is_own(inst).then(|| self.function.operands(inst));
        of_phi.chain(own.into_iter().flatten())
    }

    fn incoming_blocks(&self, phi: Inst) -> impl Iterator<Item = Block> {
        self.entries(phi).iter().map(|it| Block(it.source))
    }

    fn outputs(&self, inst: Inst) -> impl Iterator<Item = Value> {
        let of_phi = self.phi(inst).map(|it| it.output);
        let own = self.is_own(inst).then(|| self.function.outputs(inst));
        of_phi.into_iter().chain(own.into_iter().flatten())
    }

    fn meanings(&self) -> Option<&dyn Meanings> {
        self.function.meanings().map(|_| self as _)
    }

    fn is_custom_divergent(&self, inst: Inst, output: Option<Value>, operands: &[bool]) -> bool {
        !self.is_own(inst) || self.function.is_custom_divergent(inst, output, operands)
    }
}
