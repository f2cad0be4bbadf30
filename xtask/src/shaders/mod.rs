//! The shader corpus, and the comparison with `spirv-lint`.

pub mod compare;
pub mod corpus;
mod layout;
mod lint;
mod sources;

use crate::tools::Tool;

/// The corpus's name and folder.
pub const SHADERS: &str = "shaders";
/// Each shader as glslang wrote it, and after `spirv-opt -O`.
pub const FORMS: [&str; 2] = ["plain", "optimised"];

pub const GLSLC: Tool = Tool::new("glslc", "glslc");
pub const SPIRV_LINT: Tool = Tool::new("spirv-lint", "spirv-tools");
const SPIRV_OPT: Tool = Tool::new("spirv-opt", "spirv-tools");
const SPIRV_VAL: Tool = Tool::new("spirv-val", "spirv-tools");
