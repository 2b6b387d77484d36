//! Expressions and templates.

pub mod jinja;
