//! Checks transforms by running functions before and after them.
//!
//! [`shaders`] generates pixel shaders that are rich in what transforms look for: kills, several
//! exits, infinite loops and phis of undefs. [`compare()`] runs two versions of a module.

mod compare;
mod shader;
mod shape;

pub use compare::{Comparison, compare};
pub use shader::shaders;
