//! Places in source text, and the messages that point at them.

mod diagnostic;
mod render;
mod source;
mod suggest;

pub use diagnostic::{Diagnostic, Severity};
pub use render::printable;
pub use source::{Source, Span};
pub use suggest::{closest, did_you_mean};
