//! Uniformity (divergence) analysis for any SSA IR.
//!
//! GPU threads run in lockstep groups. A value is *uniform* if the threads that compute it together
//! always agree on it, and *divergent* otherwise. Implement [`Graph`] and [`Function`] for your IR,
//! and [`analyze`] gives a verdict for each value, each use and each branch, and [`explain`]
//! the reason. [`Dominators`],
//! [`PostDominators`] and [`Cycles`] need only a [`Graph`].
//!
//! # Example
//!
//! A toy IR, in which instruction `i` defines value `i`:
//!
//! ```
//! use wavelens_core::*;
//!
//! enum Op {
//!     ThreadId,
//!     Constant,
//!     Compute(Vec<usize>),
//!     /// Pairs of a block and a value.
//!     Phi(Vec<(usize, usize)>),
//!     /// A condition, if any, and the targets.
//!     Jump(Option<usize>, Vec<usize>),
//! }
//!
//! struct Toy {
//!     ops: Vec<Op>,
//!     blocks: Vec<std::ops::Range<usize>>,
//! }
//!
//! impl Graph for Toy {
//!     fn num_blocks(&self) -> usize {
//!         self.blocks.len()
//!     }
//!     fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
//!         let last = &self.ops[self.blocks[block.index()].end - 1];
//!         let targets = if let Op::Jump(_, targets) = last { &targets[..] } else { &[] };
//!         targets.iter().map(|&target| Block::new(target))
//!     }
//! }
//!
//! impl Function for Toy {
//!     fn num_insts(&self) -> usize {
//!         self.ops.len()
//!     }
//!     fn num_values(&self) -> usize {
//!         self.ops.len()
//!     }
//!     fn insts(&self, block: Block) -> impl Iterator<Item = Inst> {
//!         self.blocks[block.index()].clone().map(Inst::new)
//!     }
//!     fn kind(&self, inst: Inst) -> InstKind {
//!         match self.ops[inst.index()] {
//!             Op::Phi(_) => InstKind::Phi,
//!             Op::Jump(..) => InstKind::Terminator,
//!             _ => InstKind::Pure,
//!         }
//!     }
//!     fn operands(&self, inst: Inst) -> impl Iterator<Item = Value> {
//!         let operands = match &self.ops[inst.index()] {
//!             Op::Compute(operands) => operands.clone(),
//!             Op::Phi(entries) => entries.iter().map(|entry| entry.1).collect(),
//!             Op::Jump(Some(condition), _) => vec![*condition],
//!             _ => vec![],
//!         };
//!         operands.into_iter().map(Value::new)
//!     }
//!     fn incoming_blocks(&self, phi: Inst) -> impl Iterator<Item = Block> {
//!         let entries = if let Op::Phi(entries) = &self.ops[phi.index()] { &entries[..] } else { &[] };
//!         entries.iter().map(|entry| Block::new(entry.0))
//!     }
//!     fn outputs(&self, inst: Inst) -> impl Iterator<Item = Value> {
//!         std::iter::once(Value::new(inst.index()))
//!     }
//!     fn rule(&self, value: Value) -> Rule {
//!         match self.ops[value.index()] {
//!             Op::ThreadId => Rule::NeverUniform,
//!             _ => Rule::Operands,
//!         }
//!     }
//! }
//!
//! // i = 0; do { i += 1 } while (i < thread_id); use(i)
//! let toy = Toy {
//!     ops: vec![
//!         Op::ThreadId,                      // 0
//!         Op::Constant,                      // 1
//!         Op::Jump(None, vec![1]),           // 2
//!         Op::Phi(vec![(0, 1), (1, 4)]),     // 3
//!         Op::Compute(vec![3]),              // 4: i + 1
//!         Op::Compute(vec![4, 0]),           // 5: i < thread_id
//!         Op::Jump(Some(5), vec![1, 2]),     // 6
//!         Op::Compute(vec![4]),              // 7: use(i)
//!         Op::Jump(None, vec![]),            // 8
//!     ],
//!     blocks: vec![0..3, 3..7, 7..9],
//! };
//! let verdicts = analyze(&toy, Precision::Full);
//!
//! // The threads that are still in the loop agree on `i`, but each leaves with its own.
//! assert!(!verdicts.is_divergent(Value::new(4)));
//! assert!(verdicts.is_divergent_branch(Block::new(1)));
//! assert!(verdicts.is_divergent_use(Inst::new(7), Value::new(4)));
//! assert!(verdicts.is_divergent(Value::new(7)));
//!
//! // Why? The id, the comparison, the branch, the use after the loop, and its result.
//! let explanation = explain(&toy, Precision::Full);
//! let chain = explanation.chain(Topic::Value(Value::new(7))).unwrap();
//! let insts: Vec<_> = chain.iter().map(|step| step.inst.unwrap().index()).collect();
//! assert_eq!(insts, [0, 5, 6, 7, 7]);
//! assert!(matches!(chain[0].cause, Cause::Source(_)));
//! assert!(matches!(chain[3].cause, Cause::Temporal { branch, .. } if branch == Block::new(1)));
//! assert_eq!(explanation.chain(Topic::Value(Value::new(4))), None);
//! ```

// `docs/internals/architecture.md` gives the order in which these may import each other.
pub mod advise;
mod body;
pub mod check;
mod domains;
mod edits;
mod engine;
mod explain;
mod graph;
mod ipa;
mod ir;
pub mod manager;
mod memory;
mod scopes;
mod slice;
mod support;
mod verify;

pub use domains::undefined::UndefinedValues;
pub use edits::{Mismatch, Verdicts};
pub use engine::{Join, Parting, TemporalUse, Uniformity};
pub use explain::{Explanation, Explanations, explain, explain_program, explain_program_scopes};
pub use graph::{CallGraph, Cycles, Dominators, PostDominators};
pub use ipa::{Cached, analyze_program, analyze_program_scopes, analyze_program_strides};
#[cfg(feature = "rayon")]
pub use ir::RayonPool;
pub use ir::{
    Access, Address, Algebra, Arithmetic, Assertion, Atomicity, BarrierFamily, Basis, Binding,
    Block, BlockParameters, BuiltIn, Cause, Copying, Cost, Cycle, Declaration, Demand, Edit,
    Exchange, Exited, Extent, Factor, Facts, Func, Function, Geometry, Graph, GroupShape,
    Guarantee, IdBits, Index, Inst, InstKind, LaneAction, LaneOperation, Launches, Listing,
    LooseBarrier, Meanings, MemoryEvent, MemoryOperation, MemorySystem, Needs, Operator, Options,
    Origin, Pairing, Piece, Place, Precision, Procedure, Program, Reconvergence, Refined, Regions,
    Resource, Role, Rule, Scope, ShaderDetails, ShaderOperation, ShadingLanguage, Shuffle,
    ShuffleMode, Source, Step, StepId, Storage, Stride, Synchronization, Terms, ThisThread, Topic,
    Value, Variable, WithPhis, Workers,
};

pub use scopes::{Scopes, analyze};
pub use support::{SyntaxError, text};
pub use verify::{VerifyError, verify, verify_procedure};
