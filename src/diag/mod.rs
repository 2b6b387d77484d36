//! Places in source text, and the messages that point at them.

pub mod code;
mod diagnostic;
pub mod file;
mod privacy;
mod render;
mod source;
mod suggest;

pub use diagnostic::{Diagnostic, Severity};
pub use privacy::Privacy;
pub use render::printable;
pub use source::{Source, Span};
pub use suggest::{closest, did_you_mean};
