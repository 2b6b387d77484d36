//! Fields of a result that the agent could not keep whole. They may be shown, and never used.

use minijinja::Value;
use rollplay_agent::protocol::TRUNCATED_FIELDS;

use super::{Secret, StepResult};
use crate::diag::Diagnostic;

impl StepResult {
    pub(super) fn truncation(&self, field: &Value) -> Option<Diagnostic> {
        let mut names = Secret::opened(self.fields.get(TRUNCATED_FIELDS)?).try_iter().ok()?;
        names.any(|name| name == *field).then(|| {
            Diagnostic::error(
                "truncated",
                format!("`{field}` was too large to keep whole, so it cannot be used"),
            )
            .help("have the command write to a file, or print less, as with `| tail` or `| grep`")
        })
    }
}
