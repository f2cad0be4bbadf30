//! The public traits through which the core sees a compiler's IR, and the words that they use.

mod borrowed;
mod demand;
mod events;
mod exchange;
mod facts;
mod function;
mod ids;
mod listing;
mod meanings;
mod options;
mod parameters;
mod place;
mod program;
mod step;

pub use demand::{Demand, Exited, Needs, Pairing, Terms};
pub use events::{BarrierFamily, LooseBarrier, MemoryEvent};
pub use exchange::{Copying, Exchange};
pub use facts::{Facts, Refined, Regions, Storage, Variable};
pub use function::{Function, Graph, InstKind, Rule};
pub use ids::{Block, Cycle, Func, Inst, Value};
pub use listing::Listing;
pub use meanings::{Access, Arithmetic, IdBits, Meanings, Operator, Piece, Role, Source};
pub use options::{Options, Precision, Scope};
pub use parameters::{BlockParameters, WithPhis};
pub use place::Place;
#[cfg(feature = "rayon")]
pub use program::RayonPool;
pub use program::{Declaration, Procedure, Program, ThisThread, Workers};
pub use step::{Basis, Cause, Origin, Step, StepId, Topic};
