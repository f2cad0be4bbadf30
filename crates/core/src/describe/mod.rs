//! The analyses that our front ends need before they can say what an instruction is. A front end
//! lists plain facts, and gets back what follows from them.
//!
//! This is no part of the public interface, and can change in any release.

mod call_graph;
mod locks;
mod loose_barriers;
mod passed;
mod provenance;
mod sharing;

pub use call_graph::CallGraph;
pub use locks::{Locks, MemoryEvent, used_values};
pub use loose_barriers::{BarrierFamily, LooseBarrier};
pub use passed::{Passed, passed_regions};
pub use provenance::{Holds, Input, Memory, Operation, Pointers, Provenance, Regions, Transfer};
pub use sharing::{Argument, Copied, Handover, Routine, Variable, plan_sharing};
