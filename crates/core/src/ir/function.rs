//! The traits through which the analysis sees a compiler's IR.

use crate::{Block, Exchange, Inst, Meanings, Origin, Precision, Scope, Value};

/// A control-flow graph. Any shape will do: irreducible, with several exits or none, with
/// unreachable blocks, self-loops and repeated edges.
///
/// ```
/// use wavelens_core::{Block, Cycles, Dominators, Graph, PostDominators};
///
/// struct Edges(Vec<Vec<usize>>);
///
/// impl Graph for Edges {
///     fn num_blocks(&self) -> usize {
///         self.0.len()
///     }
///     fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
///         self.0[block.index()].iter().map(|&target| Block::new(target))
///     }
/// }
///
/// // The entry leads to both blocks of a cycle.
/// let graph = Edges(vec![vec![1, 2], vec![2], vec![1, 3], vec![]]);
/// let [entry, left, right, end] = [0, 1, 2, 3].map(Block::new);
/// assert_eq!(Dominators::new(&graph).immediate(end), Some(right));
/// assert!(PostDominators::new(&graph).post_dominates(right, entry));
/// let cycles = Cycles::new(&graph);
/// assert!(!cycles.is_reducible(cycles.innermost(left).unwrap()));
/// ```
pub trait Graph {
    /// Blocks are numbered from 0 up to this, which is at least 1.
    fn num_blocks(&self) -> usize;

    /// The block where every thread starts.
    fn entry(&self) -> Block {
        Block::new(0)
    }

    /// Where control can go from `block`. The order picks the headers of irreducible cycles: as
    /// in LLVM, the search follows the last successor first.
    fn successors(&self, block: Block) -> impl Iterator<Item = Block>;

    /// In an IR with structured loops, where the threads that leave the loop of `header` meet.
    /// Those that leave in different iterations do not run the blocks before it together.
    fn loop_merge(&self, header: Block) -> Option<Block> {
        let _ = header;
        None
    }
}

/// A function in SSA form: each value has at most one definition, which dominates its uses.
///
/// A value that no instruction outputs is an *input* of the function, such as an argument or a
/// constant. Numbers that go unused may still be asked for their [rule](Self::rule).
///
/// Every analysis first checks the function as [`verify`](crate::verify()) does, and panics with a
/// message that names the mistake.
pub trait Function: Graph {
    /// Instructions are numbered from 0 up to this. Numbers may go unused.
    fn num_insts(&self) -> usize;

    /// Values are numbered from 0 up to this. Numbers may go unused.
    fn num_values(&self) -> usize;

    /// The instructions of `block` in order: phis first, terminators last.
    fn insts(&self, block: Block) -> impl Iterator<Item = Inst>;

    /// What part `inst` plays.
    fn kind(&self, inst: Inst) -> InstKind;

    /// The values that `inst` reads.
    ///
    /// A phi has one for each incoming block. Give equal constants the same value there, so that a
    /// phi of them is seen to be uniform. Other instructions may leave their constants out.
    fn operands(&self, inst: Inst) -> impl Iterator<Item = Value>;

    /// The predecessor from which each operand of `phi` comes, in the order of the operands.
    /// Entries for the same predecessor have the same value.
    ///
    /// An IR without phis returns nothing, and implements
    /// [`BlockParameters`](crate::BlockParameters) too.
    fn incoming_blocks(&self, phi: Inst) -> impl Iterator<Item = Block>;

    /// The values that `inst` defines. Each gets its own verdict. A phi has exactly one, and a
    /// terminator may have some.
    fn outputs(&self, inst: Inst) -> impl Iterator<Item = Value>;

    /// The target's rule for an output or an input.
    fn rule(&self, value: Value) -> Rule;

    /// The target's rule for the edge that `terminator` chooses.
    fn branch_rule(&self, terminator: Inst) -> Rule {
        let _ = terminator;
        Rule::Operands
    }

    /// The rule for `value` among the threads of `scope`. For a subgroup it is [`Self::rule`].
    ///
    /// By default that serves for a quad too, and nothing is promised of a wider scope.
    fn rule_within(&self, value: Value, scope: Scope) -> Rule {
        match self.rule(value) {
            rule if scope <= Scope::Subgroup || rule == Rule::Undefined => rule,
            _ => Rule::NeverUniform,
        }
    }

    /// Like [`Self::rule_within`], for [`Self::branch_rule`].
    ///
    /// By default a branch that follows its operands does so in every scope, since they are all that
    /// chooses the edge. Of any other, nothing is promised beyond a subgroup.
    fn branch_rule_within(&self, terminator: Inst, scope: Scope) -> Rule {
        match self.branch_rule(terminator) {
            rule if scope <= Scope::Subgroup => rule,
            Rule::Operands if self.operands(terminator).next().is_some() => Rule::Operands,
            _ => Rule::NeverUniform,
        }
    }

    /// Whether the front end vouches that the function passes [`verify`](crate::verify()), and in a
    /// program [`verify_procedure`](crate::verify_procedure). The analyses then check nothing. If
    /// it would not pass, the verdicts mean nothing.
    fn is_verified(&self) -> bool {
        false
    }

    /// Whether an edit leaves the numbers of all else as they are, which lets
    /// [`Verdicts`](crate::Verdicts) follow it without analysing again.
    fn keeps_numbers(&self) -> bool {
        true
    }

    /// Whether its rules are sound at `precision`. A front end that shares one of LLVM's assumptions
    /// at [`Precision::Llvm`] says here that those rules serve for no other.
    ///
    /// Whatever analyses a function at a precision that it has no rules for panics.
    fn has_rules_for(&self, precision: Precision) -> bool {
        let _ = precision;
        true
    }

    /// A limit on the steps that the searches for joins may take in all, for a compiler that must
    /// bound its time. Once it is spent they assume the worst. No real function comes near the default.
    fn search_budget(&self) -> Option<u64> {
        None
    }

    /// The shuffles, votes and reductions. Their outputs are uniform if their rule or their
    /// [`Exchange`] says so. Only full precision asks.
    fn exchanges(&self) -> impl Iterator<Item = (Inst, Exchange)> {
        std::iter::empty()
    }

    /// The instructions under the control of a convergence token, in ascending order, each with that
    /// operand. Threads run one together only if the token is uniform there, so whatever makes its
    /// outputs uniform holds only then.
    fn convergence_tokens(&self) -> &[(Inst, Value)] {
        &[]
    }

    /// What the instructions do with private memory, components and thread ids. Only full
    /// precision asks.
    fn meanings(&self) -> Option<&dyn Meanings> {
        None
    }

    /// What sort of source of divergence `value` is, given that it is one. Only explanations ask.
    fn origin(&self, value: Value) -> Option<Origin> {
        let _ = value;
        None
    }

    /// Decides [`Rule::Custom`]: whether `output` of `inst` is divergent, given which operands
    /// are. `output` is `None` for a terminator's choice of edge.
    ///
    /// The answer must never turn from `true` to `false` as more operands become divergent.
    fn is_custom_divergent(
        &self,
        inst: Inst,
        output: Option<Value>,
        divergent_operands: &[bool],
    ) -> bool {
        let _ = (inst, output, divergent_operands);
        true
    }
}

/// The part that an instruction plays in the analysis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum InstKind {
    /// Selects the operand of the edge that the thread came by.
    Phi,
    /// Ends a block. A block may have several; its branch is divergent if any of them is.
    Terminator,
    /// Gives the same outputs whenever it gets the same operands, at any time and whichever
    /// threads are active: arithmetic, but not a load or a cross-lane operation.
    Pure,
    /// Anything else. This is the safe choice for an instruction that may not be pure.
    Opaque,
    /// Like [`Self::Opaque`], and runs code that can read a thread's id. So the verifier refuses
    /// [`Rule::Operands`] for its outputs.
    Call,
}

/// What the target knows about a value or a branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rule {
    /// Uniform when all operands are. An input has none, so it is uniform.
    Operands,
    /// Uniform wherever it is defined, whatever the operands and the control flow: a broadcast,
    /// or a register that the whole group shares.
    AlwaysUniform,
    /// A source of divergence: a thread id, an atomic, a load from per-thread memory.
    NeverUniform,
    /// May be taken to be any value, like LLVM's `undef` and `poison`.
    Undefined,
    /// Decided by [`Function::is_custom_divergent`].
    Custom,
}
