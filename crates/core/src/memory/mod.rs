//! The core's one model of memory: where pointers lead, and what a thread's own memory holds.

pub(crate) mod points_to;
pub(crate) mod sroa;

pub(crate) use points_to::PointsTo;
