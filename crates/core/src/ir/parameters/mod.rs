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

mod optional;

use crate::support::{Lists, NONE, Table};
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
    successors: Lists,
    /// For each block: its phis, counted from the first phi, and the sources of its edges.
    phis: Lists,
    sources: Lists,
    /// For each phi: its output and its block, and its operands.
    outputs: Table<(Value, Block)>,
    operands: Lists,
}

impl<F: BlockParameters> WithPhis<F> {
    /// # Panics
    ///
    /// If an edge has more or fewer arguments than its target has parameters.
    pub fn new(function: F) -> Self {
        let count = function.num_blocks() as u32;
        let mut is_target = Table::filled(count, false);
        for block in (0..count).map(Block) {
            (function.successors(block)).for_each(|target| is_target[target.0] = true);
        }
        let (mut phis, mut outputs) = (Lists::default(), Table::default());
        for block in (0..count).map(Block) {
            let parameters = function.block_parameters(block);
            let parameters = parameters.filter(|_| is_target[block.0]);
            phis.push(parameters.map(|parameter| outputs.add((parameter, block))));
        }

        let (mut successors, mut empty_blocks) = (Lists::default(), Table::default());
        let (mut sources, mut operands) = (Vec::new(), Vec::new());
        let mut last_source = Table::filled(count, NONE);
        for block in 0..count {
            let edges = function.successors(Block(block)).enumerate();
            successors.push(edges.map(|(edge, Block(target))| {
                let is_repeated = std::mem::replace(&mut last_source[target], block) == block;
                let through = (is_repeated && !phis[target].is_empty())
                    .then(|| count + empty_blocks.add(target));
                sources.push((target, through.unwrap_or(block)));
                let mut arguments = function.edge_arguments(Block(block), edge);
                for &phi in &phis[target] {
                    operands.push((phi, arguments.next().expect("too few arguments").0));
                }
                assert!(arguments.next().is_none(), "too many arguments");
                through.unwrap_or(target)
            }));
        }
        for &target in empty_blocks.iter() {
            successors.push(std::iter::once(target));
            phis.push(std::iter::empty());
        }
        Self {
            function,
            successors,
            phis,
            sources: Lists::group(count, sources.iter().copied()),
            operands: Lists::group(outputs.count(), operands.iter().copied()),
            outputs,
        }
    }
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

    fn phi_number(&self, inst: Inst) -> Option<u32> {
        inst.0.checked_sub(self.function.num_insts() as u32)
    }

    fn is_own(&self, inst: Inst) -> bool {
        self.phi_number(inst).is_none()
    }
}

// A provided method that is not passed on here would hide the front end's.
#[deny(clippy::missing_trait_methods)]
impl<F: Function> Graph for WithPhis<F> {
    fn num_blocks(&self) -> usize {
        self.successors.num_keys() as usize
    }

    fn entry(&self) -> Block {
        self.function.entry()
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.successors[block.0].iter().copied().map(Block)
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

    /// The phis and the empty blocks are numbered after whatever the function has.
    fn keeps_numbers(&self) -> bool {
        false
    }

    fn num_insts(&self) -> usize {
        self.function.num_insts() + self.outputs.len()
    }

    fn insts(&self, block: Block) -> impl Iterator<Item = Inst> {
        let first_phi = self.function.num_insts() as u32;
        let phis = self.phis[block.0].iter();
        let own = (block.index() < self.function.num_blocks()).then(|| self.function.insts(block));
        phis.map(move |phi| Inst(first_phi + phi))
            .chain(own.into_iter().flatten())
    }

    fn kind(&self, inst: Inst) -> InstKind {
        match self.is_own(inst) {
            true => self.function.kind(inst),
            false => InstKind::Phi,
        }
    }

    fn operands(&self, inst: Inst) -> impl Iterator<Item = Value> {
        let number = self.phi_number(inst);
        let of_phi = number.map_or(&[][..], |it| &self.operands[it]);
        let own = self.is_own(inst).then(|| self.function.operands(inst));
        (of_phi.iter().copied().map(Value)).chain(own.into_iter().flatten())
    }

    fn incoming_blocks(&self, phi: Inst) -> impl Iterator<Item = Block> {
        let block = self.phi_number(phi).map(|it| self.outputs[it].1);
        let sources = block.map_or(&[][..], |it| &self.sources[it.0]);
        sources.iter().copied().map(Block)
    }

    fn outputs(&self, inst: Inst) -> impl Iterator<Item = Value> {
        let of_phi = self.phi_number(inst).map(|it| self.outputs[it].0);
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
