//! The parser. It works on the bytes directly, with no separate token stream, and keeps spans.

mod attributes;
mod body;
mod calls;
mod constants;
mod cursor;
mod dumps;
mod excerpt;
mod header;
mod instructions;
mod keywords;
mod locals;
mod pieces;
mod shortcuts;
mod top_level;
mod types;
mod verify;

pub(crate) use attributes::next_attribute;
pub(crate) use body::read_body;
pub(crate) use cursor::{Cursor, after_comment};
pub(crate) use excerpt::{implied_triple, read_excerpt};
pub(crate) use pieces::read_module;
pub(crate) use verify::verify_uses;

pub(crate) type Result<T> = std::result::Result<T, wavelens_core::SyntaxError>;
