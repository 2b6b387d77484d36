//! The lines about steps. Each names its host, so that `grep` finds a host's whole story.

use std::collections::{HashMap, HashSet};

use anstyle::Style;
use console::{Alignment, measure_text_width, pad_str, truncate_str};
use indicatif::DecimalBytes;
use rollplay_agent::protocol::Stream;
use serde_json::Value;

use super::style::{
    ALARM, CYAN, DIM, GREEN, MAGENTA, PLAIN, Paint, WIDEST_HOST_COLUMN, YELLOW, count, duration, one_line,
    pad,
};
use crate::diag::printable;
use crate::run::event::{Status, Step};

const WOULD_CHANGE: &str = "would change";
/// A quicker step's time is not worth the reader's attention.
const NOTABLE_MILLIS: u64 = 1000;
/// An unchanged reason for retrying is repeated only at every so many attempts.
const RETRY_REMINDER: u64 = 10;
/// The log has a line for every so many reports of a transfer.
const TRANSFER_REMINDER: u64 = 10;
const TAIL_LINES: usize = 12;
const TAIL_COLUMNS: usize = 500;

pub struct StepLines {
    paint: Paint,
    pub dry: bool,
    host_width: usize,
    /// By step number.
    retry_reasons: HashMap<u64, String>,
    streamed: HashSet<u64>,
    transfer_reports: HashMap<u64, u64>,
    /// By host, the step whose output was shown last.
    speaking: HashMap<String, u64>,
}

impl StepLines {
    pub fn new(paint: Paint) -> Self {
        let (retry_reasons, streamed, transfer_reports, speaking) = Default::default();
        Self { paint, dry: false, host_width: 0, retry_reasons, streamed, transfer_reports, speaking }
    }

    /// Starts a section whose lines are aligned for these hosts.
    pub fn align(&mut self, hosts: &[String]) {
        let widest = hosts.iter().map(|host| measure_text_width(&one_line(host))).max();
        self.host_width = widest.unwrap_or(0).min(WIDEST_HOST_COLUMN);
    }

    fn word_width(&self) -> usize {
        if self.dry { WOULD_CHANGE.len() } else { "retrying".len() }
    }

    /// `text` is already safe and painted.
    pub fn line(&self, host: &str, style: Style, word: &str, text: &str) -> String {
        let word = pad(&self.paint.with(style, word), self.word_width());
        format!("{}  {word} {text}", pad(&one_line(host), self.host_width)).trim_end().to_owned() + "\n"
    }

    /// Text that belongs to the line above it.
    pub fn detail(&self, host: &str, style: Style, text: &str) -> String {
        let bar = pad_str("|", self.word_width(), Alignment::Right, None);
        text.split('\n')
            .map(|line| self.line(host, DIM, &bar, &self.paint.with(style, &printable(line))))
            .collect()
    }

    pub fn output(&mut self, step: &Step, stream: Stream, line: &str) -> String {
        let mut text = String::new();
        if self.speaking.insert(step.host.clone(), step.number) != Some(step.number) {
            text = self.line(&step.host, DIM, "running", &title(step));
        }
        self.streamed.insert(step.number);
        let word = if stream == Stream::Stdout { "stdout" } else { "stderr" };
        for line in line.strip_suffix('\r').unwrap_or(line).split('\n') {
            text += &self.line(&step.host, DIM, word, &printable(line));
        }
        text
    }

    pub fn transfer(&mut self, step: &Step, bytes: u64, total: Option<u64>) -> Option<String> {
        let reports = self.transfer_reports.entry(step.number).or_default();
        *reports += 1;
        reports.is_multiple_of(TRANSFER_REMINDER).then(|| {
            let progress = self.paint.with(DIM, &format!("({})", transferred(bytes, total)));
            self.line(&step.host, DIM, "running", &format!("{}  {progress}", title(step)))
        })
    }

    /// Whether this retry says anything new.
    pub fn retry_is_notable(&mut self, step: &Step, attempt: u64, reason: &str) -> bool {
        let before = self.retry_reasons.insert(step.number, reason.into());
        before.as_deref() != Some(reason) || attempt.is_multiple_of(RETRY_REMINDER)
    }

    pub fn retry(&self, step: &Step, (attempt, attempts): (u64, u64), delay_ms: u64, reason: &str) -> String {
        let progress = format!("(attempt {attempt} of {attempts}, next in {})", duration(delay_ms));
        let text = format!("{}  {}", title(step), self.paint.with(DIM, &progress));
        self.line(&step.host, CYAN, "retrying", &text) + &self.message(&step.host, reason)
    }

    pub fn message(&self, host: &str, message: &str) -> String {
        let message = message.trim_end().replace("\r\n", "\n");
        if message.is_empty() { message } else { self.detail(host, PLAIN, &message) }
    }

    pub fn outcome(&self, step: &Step, status: Status, millis: u64) -> String {
        let (style, word) = match status {
            Status::Ok => (GREEN, "ok"),
            Status::Changed => (YELLOW, if self.dry { WOULD_CHANGE } else { "changed" }),
            Status::Skipped => (DIM, "skipped"),
            Status::Unknown => (CYAN, "unknown"),
            Status::Ignored => (MAGENTA, "ignored"),
            Status::Replayed => (DIM, "replayed"),
            Status::Failed => (ALARM, "FAILED"),
            Status::Unreachable => (ALARM, "UNREACHABLE"),
        };
        let mut text = self.paint.with(
            if matches!(status, Status::Skipped | Status::Replayed) { DIM } else { PLAIN },
            &title(step),
        );
        if millis >= NOTABLE_MILLIS {
            text = format!("{text}  {}", self.paint.with(DIM, &format!("({})", duration(millis))));
        }
        self.line(&step.host, style, word, &text)
    }

    /// Drops what was kept about a finished step, and says whether its output was shown.
    pub fn forget(&mut self, step: &Step) -> bool {
        self.retry_reasons.remove(&step.number);
        self.transfer_reports.remove(&step.number);
        self.streamed.remove(&step.number)
    }

    /// The end of what a failed command printed, unless `message` has quoted it.
    pub fn tails(&self, host: &str, result: &Value, message: &str) -> String {
        let mut text = String::new();
        for stream in ["stdout", "stderr"] {
            let printed = result[stream].as_str().unwrap_or_default().trim_end();
            if message.trim_end().ends_with(printed) {
                continue;
            }
            let earlier = printed.lines().count().saturating_sub(TAIL_LINES);
            if earlier > 0 {
                let note = format!("({} left out; -v shows all)", count(earlier, "earlier line"));
                text += &self.line(host, DIM, stream, &self.paint.with(DIM, &note));
            }
            for line in printed.lines().skip(earlier) {
                text += &self.line(host, DIM, stream, &truncate_str(&printable(line), TAIL_COLUMNS, "…"));
            }
        }
        text
    }
}

pub fn transferred(bytes: u64, total: Option<u64>) -> String {
    let total = total.map(|total| format!(" of {}", DecimalBytes(total)));
    format!("{}{}", DecimalBytes(bytes), total.unwrap_or_default())
}

pub fn title(step: &Step) -> String {
    match &step.on {
        Some(target) => format!("{} (on {})", one_line(&step.label), one_line(target)),
        None => one_line(&step.label),
    }
}
