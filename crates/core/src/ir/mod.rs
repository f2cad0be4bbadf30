//! The public traits through which the core sees a compiler's IR, and the words that they use.

mod arithmetic;
mod borrowed;
mod demand;
mod edit;
mod events;
mod exchange;
mod facts;
mod function;
mod hardware;
mod ids;
mod lane_operation;
mod launch;
mod listing;
mod meanings;
mod options;
mod parameters;
mod place;
mod program;
mod shader;
mod step;
mod stride;

pub use arithmetic::{Algebra, Arithmetic, Operator};
pub use demand::{Demand, Exited, Needs, Pairing, Reconvergence, Terms};
pub use edit::Edit;
pub use events::{BarrierFamily, LooseBarrier, MemoryEvent};
pub use exchange::{Copying, Exchange};
pub use facts::{Facts, Refined, Regions, Storage, Variable};
pub use function::{Function, Graph, InstKind, Rule};
pub use hardware::{
    Address, Atomicity, Cost, Extent, Index, MemoryOperation, MemorySystem, Synchronization,
};
pub use ids::{Block, Cycle, Func, Inst, Value};
pub use lane_operation::{LaneAction, LaneOperation, Shuffle, ShuffleMode};
pub use launch::{BuiltIn, Geometry, GroupShape, Guarantee, Launches};
pub use listing::Listing;
pub use meanings::{Access, Assertion, IdBits, Meanings, Piece, Role, Source};
pub use options::{Options, Precision, Scope};
pub use parameters::{BlockParameters, WithPhis};
pub use place::Place;
#[cfg(feature = "rayon")]
pub use program::RayonPool;
pub use program::{Declaration, Procedure, Program, ThisThread, Workers};
pub use shader::{Binding, Resource, ShaderDetails, ShaderOperation, ShadingLanguage};
pub use step::{Basis, Cause, Origin, Step, StepId, Topic};
pub use stride::{Factor, Stride};
