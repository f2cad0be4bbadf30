//! Uniformity analysis for any SSA IR.

mod graph;
mod ids;
mod ir;
mod options;
mod syntax_error;
mod table;

pub use graph::{Cycles, Dominators, PostDominators};
pub use ids::{Block, Cycle, Inst, Value};
pub use ir::{Function, Graph, InstKind, Rule};
pub use options::{Options, Precision};
pub use syntax_error::SyntaxError;
