//! Unified diffs.

use std::time::Duration;

use anstyle::Style;
use rollplay_agent::protocol::Diff;
use similar::TextDiff;

use super::style::{BOLD, CYAN, DIM, GREEN, PLAIN, RED, one_line};

/// Past this the diff is still right, only longer than it need be.
const EFFORT: Duration = Duration::from_millis(500);

pub fn lines(diff: &Diff) -> Vec<(Style, String)> {
    if diff.before == diff.after {
        return vec![];
    }
    let subject = one_line(&diff.subject);
    let mut lines = vec![(BOLD, format!("--- {subject} (before)")), (BOLD, format!("+++ {subject} (after)"))];
    // Split here, because similar would also end a line at a lone carriage return.
    let [before, after] =
        [&diff.before, &diff.after].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let changes = TextDiff::configure().timeout(EFFORT).diff_slices(&before, &after);
    for hunk in changes.unified_diff().iter_hunks() {
        lines.push((CYAN, hunk.header().to_string()));
        for change in hunk.iter_changes() {
            let style = match change.tag() {
                similar::ChangeTag::Delete => RED,
                similar::ChangeTag::Insert => GREEN,
                similar::ChangeTag::Equal => PLAIN,
            };
            let text = change.value();
            lines.push((style, format!("{}{}", change.tag(), text.strip_suffix('\n').unwrap_or(text))));
            if !text.ends_with('\n') {
                lines.push((DIM, r"\ No newline at end of file".into()));
            }
        }
    }
    lines
}
