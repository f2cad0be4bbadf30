//! Tables, text and errors, which know nothing of functions.

mod ancestry;
mod buffer_pool;
mod opaque_debug;
mod syntax_error;
mod table;
pub mod text;

pub(crate) use ancestry::Ancestry;
pub use syntax_error::SyntaxError;
pub(crate) use table::{Lists, NONE, Table};
