//! The table at the end of a run.

use anstyle::Style;
use console::measure_text_width;
use indexmap::IndexMap;

use super::style::{
    ALARM, BOLD, CYAN, DIM, GREEN, MAGENTA, PLAIN, Paint, WIDEST_HOST_COLUMN, YELLOW, duration, one_line, pad,
};
use crate::run::event::Tally;
use crate::run::{EXIT_CHANGED, EXIT_INTERRUPTED};

type Column = (&'static str, Style, fn(&Tally) -> u64);

/// The rest appear only when some host has a count in them.
const ALWAYS_SHOWN: usize = 4;
const COLUMNS: [Column; 9] = [
    ("ok", GREEN, |tally| tally.ok),
    ("changed", YELLOW, |tally| tally.changed),
    ("failed", ALARM, |tally| tally.failed),
    ("unreachable", ALARM, |tally| tally.unreachable),
    ("skipped", PLAIN, |tally| tally.skipped),
    ("rescued", MAGENTA, |tally| tally.rescued),
    ("ignored", MAGENTA, |tally| tally.ignored),
    ("replayed", PLAIN, |tally| tally.replayed),
    ("unknown", CYAN, |tally| tally.unknown),
];

pub fn table(recap: &IndexMap<String, Tally>, paint: Paint) -> String {
    if recap.is_empty() {
        return String::new();
    }
    let host_width = recap.keys().map(|host| measure_text_width(&one_line(host))).max().unwrap_or(0);
    let columns = COLUMNS.iter().enumerate().filter_map(|(place, column @ (name, _, count))| {
        let most = recap.values().map(count).max().unwrap_or(0);
        (place < ALWAYS_SHOWN || most > 0).then(|| (column, format!("{name}={most}").len()))
    });
    let columns: Vec<_> = columns.collect();
    let mut table = format!("\n{}\n", paint.with(BOLD, "Recap"));
    for (host, tally) in recap {
        let style = if tally.failed + tally.unreachable > 0 { ALARM } else { PLAIN };
        let mut cells = vec![pad(&paint.with(style, &one_line(host)), host_width.min(WIDEST_HOST_COLUMN))];
        for ((name, style, count), width) in &columns {
            let style = if count(tally) == 0 { DIM } else { *style };
            cells.push(pad(&paint.with(style, &format!("{name}={}", count(tally))), *width));
        }
        table += cells.join("  ").trim_end();
        table.push('\n');
    }
    table
}

pub fn verdict(exit_code: u8, millis: u64, dry: bool, stopped: bool, paint: Paint) -> String {
    let (style, words) = match exit_code {
        0 => (GREEN.bold(), "Finished in"),
        EXIT_CHANGED => (YELLOW.bold(), "Found changes, and finished in"),
        EXIT_INTERRUPTED if stopped => (YELLOW.bold(), "Stopped after"),
        EXIT_INTERRUPTED => (YELLOW.bold(), "Interrupted after"),
        _ => (ALARM, "Failed after"),
    };
    let caveat = if dry { " This was a dry run: nothing was changed." } else { "" };
    format!("\n{}{caveat}\n", paint.with(style, &format!("{words} {}.", duration(millis))))
}
