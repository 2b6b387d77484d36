//! Expressions and templates.

mod folder;
pub mod jinja;

pub use folder::Folder;
