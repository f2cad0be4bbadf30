//! Checks transforms by running functions before and after them.
//!
//! [`shaders`] generates pixel shaders that are rich in what transforms look for: kills, several
//! exits, infinite loops and phis of undefs. [`compare()`] runs two versions of such a module.
//! [`kernels`] and [`compare_kernels`] do the same for the passes that work across lanes.

mod compare;
mod kernel;
mod recipes;
mod shader;
mod shape;

pub use compare::{Comparison, compare, compare_kernels};
pub use kernel::{Blindness, STATED_SHAPE, kernels};
pub use shader::shaders;
