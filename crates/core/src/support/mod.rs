//! Tables, text and errors, which know nothing of functions.

mod buffer_pool;
mod opaque_debug;
mod syntax_error;
mod table;
pub mod text;

pub use syntax_error::SyntaxError;
pub(crate) use table::{Lists, NONE, Table};
