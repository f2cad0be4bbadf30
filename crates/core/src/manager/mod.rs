//! A pass manager for any IR. `wavelens-passes` re-exports it, with transforms of LLVM IR.
//!
//! It lives here because it keeps results beyond their borrow of the function, which only this
//! crate can do. A kept result is lent out only under a fresh borrow.
//!
//! ```
//! use wavelens_core::manager::{Context, Ir, Outcome, Pass, Pipeline, Settings, Unit};
//! use wavelens_core::*;
//!
//! #[derive(Clone, Copy, Debug, PartialEq, Hash)]
//! enum Op { Constant, ThreadId, Broadcast(usize), Copy(usize), Return }
//!
//! /// One block, in which instruction `i` defines value `i`.
//! struct Straight(Vec<Op>);
//! # impl Graph for Straight {
//! #     fn num_blocks(&self) -> usize { 1 }
//! #     fn successors(&self, _: Block) -> impl Iterator<Item = Block> { [].into_iter() }
//! # }
//! # impl Function for Straight {
//! #     fn num_insts(&self) -> usize { self.0.len() }
//! #     fn num_values(&self) -> usize { self.0.len() }
//! #     fn insts(&self, _: Block) -> impl Iterator<Item = Inst> { (0..self.0.len()).map(Inst::new) }
//! #     fn kind(&self, inst: Inst) -> InstKind { if self.0[inst.index()] == Op::Return { InstKind::Terminator } else { InstKind::Opaque } }
//! #     fn operands(&self, inst: Inst) -> impl Iterator<Item = Value> { match self.0[inst.index()] { Op::Broadcast(it) | Op::Copy(it) => Some(it), _ => None }.into_iter().map(Value::new) }
//! #     fn incoming_blocks(&self, _: Inst) -> impl Iterator<Item = Block> { [].into_iter() }
//! #     fn outputs(&self, inst: Inst) -> impl Iterator<Item = Value> { [Value::new(inst.index())].into_iter() }
//! #     fn rule(&self, value: Value) -> Rule { match self.0[value.index()] { Op::ThreadId => Rule::NeverUniform, Op::Broadcast(_) => Rule::AlwaysUniform, _ => Rule::Operands } }
//! # }
//!
//! impl Ir for Straight {
//!     type Function<'f> = Straight;
//! }
//!
//! impl Unit for Straight {
//!     fn subject(&self) -> impl Function {
//!         self
//!     }
//!     fn name(&self) -> String {
//!         "main".into()
//!     }
//!     fn verify(&self) -> Result<(), String> {
//!         (self.0.last() == Some(&Op::Return)).then_some(()).ok_or("no return".into())
//!     }
//!     fn fingerprint(&self) -> u64 {
//!         use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
//!         BuildHasherDefault::<DefaultHasher>::new().hash_one(&self.0)
//!     }
//! }
//!
//! struct DropBroadcasts;
//!
//! impl Pass<Straight> for DropBroadcasts {
//!     fn name(&self) -> &str {
//!         "drop-broadcasts"
//!     }
//!     fn run(&self, context: Context<'_, '_, Straight>) -> Result<Outcome, String> {
//!         let verdicts = context.analyses().uniformity();
//!         let simplify = |&op| match op {
//!             Op::Broadcast(it) if !verdicts.is_divergent(Value::new(it)) => Op::Copy(it),
//!             other => other,
//!         };
//!         let simpler: Vec<_> = context.function().0.iter().map(simplify).collect();
//!         context.edit().0 = simpler;
//!         Ok(Outcome::Changed)
//!     }
//! }
//!
//! let mut pipeline = Pipeline::new(Settings::default());
//! pipeline.add(DropBroadcasts)?;
//! let ops = [Op::Constant, Op::ThreadId, Op::Broadcast(0), Op::Broadcast(1), Op::Return];
//! let mut function = Straight(ops.to_vec());
//! pipeline.run(&mut function)?;
//! assert_eq!(function.0[2..4], [Op::Copy(0), Op::Broadcast(1)]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod analyses;
mod built_in;
mod cache;
mod editor;
mod error;
mod pass;
mod pipeline;

pub use analyses::{Analyses, Analysis, AnalysisId};
pub use editor::Editor;
pub use error::{Fault, PassError, Refusal};
pub use pass::{Context, Outcome, Pass};
pub use pipeline::{Pipeline, Run, Settings};

use crate::Function;

/// Names an IR, so that one pipeline can serve functions that borrow from different modules.
pub trait Ir: 'static {
    /// A function of this IR.
    type Function<'f>: Unit;
}

/// A function that passes can change.
pub trait Unit {
    /// The function as the analyses see it: a reference, or an adapter that borrows it.
    fn subject(&self) -> impl Function;

    /// Its name, for messages.
    fn name(&self) -> String;

    /// Checks the rules of the IR.
    fn verify(&self) -> Result<(), String>;

    /// A hash of all that a pass can change.
    fn fingerprint(&self) -> u64;

    /// Whether it holds an edit that [`Self::subject`] does not show yet. An IR that is edited in
    /// place never does. Others go through [`Pipeline::advance`].
    fn has_pending_edit(&self) -> bool {
        false
    }
}

crate::opaque_debug!([I: Ir] Pipeline<I>, [I: Ir] Run<I>, [I: Ir] Context<'_, '_, I>, [I: Ir] Analyses<'_, '_, I>, [I: Ir] Editor<'_, '_, I>);
