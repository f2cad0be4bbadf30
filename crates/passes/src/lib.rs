//! A pass manager that cannot serve stale results, and transforms of LLVM IR in [`llvm`].
//!
//! The manager serves any IR that implements [`Ir`]. A [`Pass`] asks its [`Context`] for analyses,
//! which are computed once and kept until a change that does not preserve them. Implement
//! [`Analysis`] to have a result of your own kept that way.
//!
//! ```
//! use wavelens_llvm::{Module, Target};
//! use wavelens_passes::llvm::{self, Llvm};
//! use wavelens_passes::{Context, Outcome, Pass, Pipeline, Settings};
//!
//! struct CountCycles;
//!
//! impl Pass<Llvm> for CountCycles {
//!     fn name(&self) -> &str {
//!         "count-cycles"
//!     }
//!
//!     fn run(&self, context: Context<'_, '_, Llvm>) -> Result<Outcome, String> {
//!         let count = context.analyses().cycles().iter().len();
//!         context.print(count.to_string().into());
//!         Ok(Outcome::Unchanged)
//!     }
//! }
//!
//! let mut pipeline = Pipeline::new(Settings::default());
//! pipeline.add(llvm::UnifyDivergentExitNodes)?;
//! pipeline.add(CountCycles)?;
//!
//! let module = Module::parse("define void @f() { br label %spin  spin: br label %spin }")?;
//! let setup = llvm::Setup::new(Target::from_triple("amdgcn").unwrap());
//! let output = llvm::run(&pipeline, &module, &setup)?;
//! assert_eq!(output.printed, [b"1"]);
//! assert!(String::from_utf8(output.revised.unwrap())?.contains("DummyReturnBlock"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod llvm;
mod verify_cycles;

pub use verify_cycles::VerifyCycles;
pub use wavelens_core::manager::{
    Analyses, Analysis, AnalysisId, Context, Editor, Fault, Ir, Outcome, Pass, PassError, Pipeline,
    Refusal, Run, Settings, Unit,
};
