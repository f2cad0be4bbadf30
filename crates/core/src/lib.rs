//! Uniformity analysis for any SSA IR.

mod ids;
mod ir;

pub use ids::{Block, Cycle, Inst, Value};
pub use ir::{Function, Graph, InstKind, Rule};
