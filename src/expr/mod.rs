//! Expressions and templates.

mod folder;
pub mod jinja;
pub mod quoting;

pub use folder::Folder;
