//! The step that a request comes from.

use std::sync::Arc;

use rollplay_agent::protocol::Fields;
use rollplay_agent::schema::Module;

use crate::diag::Span;

#[derive(Debug)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent")]
pub struct Origin {
    pub module: &'static Module,
    pub arguments: Fields,
    /// The host whose step it is, wherever it runs.
    pub owner: Arc<str>,
    /// The same for all of the step's attempts.
    pub id: String,
    pub label: String,
    pub span: &'static Span,
    pub limits: Vec<Limit>,
    pub changes: bool,
    /// It does no harm to run it twice, or it is written to be.
    pub is_repeatable: bool,
    /// It has `until` or `retries`.
    pub waits: bool,
    pub ignores_errors: bool,
    pub is_secret: bool,
}

/// At most `width` of the hosts are at work at once, and `budget` may have failed.
#[derive(Debug)]
pub struct Limit {
    pub word: &'static str,
    pub width: usize,
    pub budget: usize,
    pub hosts: Vec<Arc<str>>,
}
