//! Algorithms on the graphs of blocks and of calls. None recurses, and none looks at instructions.

mod call_graph;
mod cfg;
mod control_dependence;
mod control_flow;
mod copies;
mod cycles;
mod dominators;
mod hierarchy;
mod left_loops;
mod levels;
mod loop_search;
mod other_hierarchies;
mod post_dominators;
mod schedule;
mod search;
mod tree;

pub use call_graph::CallGraph;
pub(crate) use cfg::Cfg;
pub(crate) use control_dependence::{PartialBlocks, controlling_branches};
pub(crate) use control_flow::ControlFlow;
pub(crate) use copies::Copies;
pub use cycles::Cycles;
pub(crate) use dominators::DominatorTree;
pub use dominators::Dominators;
pub(crate) use hierarchy::{Hierarchy, ROOT};
pub(crate) use levels::Levels;
pub(crate) use other_hierarchies::{common_hierarchy, every_hierarchy};
pub use post_dominators::PostDominators;
pub(crate) use schedule::Schedule;
pub(crate) use tree::{Tree, preorder};
