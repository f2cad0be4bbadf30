//! The output formats of wavelens. Each is written once, for every IR that implements
//! [`Listing`](wavelens_core::Listing).
//!
//! Functions are rendered into buffers of their own, so that threads can share the work. A
//! [`Document`] then puts them together in order.

mod chain;
mod counts;
mod diagnostic;
mod document;
mod dot;
mod drawing;
pub mod findings;
mod html;
mod json;
pub mod llvm;
mod sources;
mod text;
mod visible;

pub use chain::{Answer, ShownStep, Wording, cause_name};
pub use counts::Counts;
pub use diagnostic::render_syntax_error;
pub use document::{Document, Format, Rendered, Style};
pub use dot::render_dot;
pub use html::Page;
pub use sources::{Position, Site, SourceText, Sources};
