//! `rollplay runs`: the list of journals.

use console::measure_text_width;

use super::clock::moment;
use super::style::{one_line, pad};
use crate::journal::Summary;
use crate::run::EXIT_INTERRUPTED;

pub fn list_runs(runs: &[Summary]) -> String {
    if runs.is_empty() {
        return "No run has been recorded.\n".into();
    }
    let row = |run: &Summary| {
        [
            one_line(&run.header.id),
            moment(run.header.started),
            state(run).into(),
            one_line(&run.header.playbook),
        ]
    };
    let heading = ["RUN", "STARTED", "STATE", "PLAYBOOK"].map(String::from);
    columns(&[heading].into_iter().chain(runs.iter().map(row)).collect::<Vec<_>>(), "")
}

pub fn state(run: &Summary) -> &'static str {
    match run.end.as_ref().map(|end| end.exit_code) {
        Some(0) => "finished",
        _ if run.is_running() => "running",
        Some(EXIT_INTERRUPTED) => "interrupted",
        Some(_) => "failed",
        None => "killed",
    }
}

pub fn columns<const N: usize>(rows: &[[String; N]], indent: &str) -> String {
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter().map(|row| measure_text_width(&row[column])).max().unwrap_or(0)
    });
    let line = |row: &[String; N]| {
        let cells: Vec<_> = row.iter().zip(widths).map(|(cell, width)| pad(cell, width)).collect();
        format!("{indent}{}\n", cells.join("  ").trim_end())
    };
    rows.iter().map(line).collect()
}
