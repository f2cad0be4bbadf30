//! Ground truth for uniformity analyses of LLVM IR.
//!
//! [`Truth`] runs a function's threads and searches its paths, and refutes claims of uniformity
//! with witnesses. [`Kernel::generate`] makes functions to try, and [`reduce`] shrinks one.
//!
//! Claims arrive as data, from any analysis. Nothing that judges them uses the core's algorithms,
//! not even to find cycles or dominators: the oracle would share their mistakes.
//! [`fault_injection`] has wrong analyses, on which to try the oracle itself.
//!
//! ```
//! use wavelens_llvm::Module;
//! use wavelens_oracle::{Effort, Hierarchies, Subjects, Truth};
//!
//! let module = Module::parse(
//!     "define amdgpu_kernel void @kernel(i32 %n) {
//!        %id = call i32 @llvm.amdgcn.workitem.id.x()
//!        %twice = add i32 %n, %n
//!        ret void
//!      }",
//! )?;
//! let body = module.function("kernel").unwrap().body()?;
//! let everything = Subjects::unless_divergent(&body, |_| false, |_| false);
//! let findings = Truth::new(&body, Effort::REAL).refute(&everything, Hierarchies::All);
//! assert_eq!(findings.len(), 1);
//! assert_eq!(findings[0].name, "%id");
//! # Ok::<(), wavelens_llvm::SyntaxError>(())
//! ```

mod barriers;
mod campaign;
mod chains;
mod claims;
mod costs;
mod coverage;
mod device;
pub mod edits;
mod error;
mod execute;
pub mod fault_injection;
mod hierarchy;
mod kernel;
mod lower;
mod printout;
mod program;
mod races;
mod reference;
mod scenario;
mod subject;
mod survey;
#[doc(hidden)]
pub mod transforms;
mod truth;
mod witness;

pub use barriers::{BarrierTally, Reported, program_with_barriers, survey_barriers};
pub use campaign::{Campaign, Trial};
pub use chains::{ChainTally, check_chains};
pub use claims::{Analysis, Claim, Printed};
pub use costs::AccessKernel;
pub use coverage::{Coverage, Reason};
pub use device::Entries;
pub use error::Error;
pub use execute::{Fate, Launch, Run, Store};
pub use kernel::{Family, Kernel, module_text, reduce};
pub use program::Program;
pub use races::{RaceKernel, RaceSide, RaceTally, survey_races};
pub use scenario::program_text;
pub use subject::{Subject, Subjects};
pub use survey::{Survey, Tally};
pub use truth::{Effort, Hierarchies, Observation, Truth};
pub use witness::{Finding, Witness};

/// The positions of the set bits, lowest first.
fn bits(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (set != 0).then_some(set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(position)
    })
}

/// A number that looks random and that each bit of `seed` and `index` affects.
fn mix(seed: u64, index: u64) -> u64 {
    let scramble = |bits| fastrand::Rng::with_seed(bits).u64(..);
    scramble(scramble(seed) ^ index)
}

wavelens_core::opaque_debug!(Truth<'_>);
