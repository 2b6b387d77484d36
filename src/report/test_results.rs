//! What `rollplay test` prints: text, JSON lines or XML for a CI server.

use std::fmt::Write;

use serde_json::{Value as Json, json};

use super::style::{self, ALARM, BOLD, DIM, GREEN, PLAIN, Paint, RED, YELLOW, count, one_line, pad};
use crate::diag::printable;
use crate::simulate::{Coverage, Entry, Finding, Report, Status};

/// A longer trace shows its start and its end, and all of it in a replay.
const MOST_LINES: usize = 24;
const LONGEST_SOURCE: usize = 90;

pub struct TestResult {
    pub report: Report,
    /// For each finding, the command that replays it.
    pub replays: Vec<String>,
    pub is_replay: bool,
}

fn millis(report: &Report) -> u64 {
    report.took.as_millis().try_into().unwrap_or(u64::MAX)
}

fn title(report: &Report) -> String {
    one_line(&report.name.as_ref().map_or(report.file.clone(), |name| format!("{}: {name}", report.file)))
}

fn describe(coverage: &Coverage) -> String {
    let mut parts = vec![format!(
        "{} of {}",
        count(coverage.runs + coverage.reruns, "run"),
        count(coverage.steps, "step")
    )];
    if coverage.variants > 1 {
        let cut = if coverage.has_all_variants { "" } else { " (each both ways, not every combination)" };
        parts.push(format!("{} combinations of unmocked booleans{cut}", coverage.variants));
    }
    if coverage.alike > 0 {
        parts.push(format!("{} like others", count(coverage.alike, "host")));
    }
    if coverage.combinations > 0 {
        parts.push(format!(
            "{} of {} combinations of faults",
            coverage.combinations_tried, coverage.combinations
        ));
    }
    parts.join(", ")
}

/// A step's retries are one line.
fn collapsed(trace: &[Entry]) -> Vec<(&Entry, usize)> {
    let same = |one: &Entry, other: &Entry| {
        (&one.host, &one.label, one.status) == (&other.host, &other.label, other.status)
    };
    trace
        .chunk_by(|one, other| same(one, other) && other.fault().is_none())
        .map(|run| (&run[0], run.len()))
        .collect()
}

fn trace(entries: &[Entry], is_whole: bool, paint: Paint) -> String {
    let (lines, mut text) = (collapsed(entries), String::new());
    let width =
        lines.iter().map(|(entry, _)| entry.host.len()).max().unwrap_or(0).min(style::WIDEST_HOST_COLUMN);
    let has_fault = entries.iter().any(|entry| entry.fault().is_some());
    let head = if has_fault { MOST_LINES / 3 } else { 0 };
    let hidden = if is_whole { 0..0 } else { head..lines.len().saturating_sub(MOST_LINES - head).max(head) };
    for (place, (entry, times)) in lines.into_iter().enumerate() {
        if hidden.contains(&place) && entry.fault().is_none() {
            if place == hidden.start {
                let _ = writeln!(
                    text,
                    "  {}",
                    paint.with(DIM, &format!("… {}", count(hidden.len(), "more step")))
                );
            }
            continue;
        }
        let host = pad(&one_line(&entry.host), width);
        let colour = match entry.status {
            Status::Failed | Status::Lost => RED,
            Status::Changed | Status::Ignored => YELLOW,
            _ => PLAIN,
        };
        let status = paint.with(colour, &pad(entry.status.word(), 7));
        let indent = " ".repeat(width + 13);
        let _ = match (&entry.span, entry.source_line()) {
            (Some(span), source) => {
                let source = one_line(source.unwrap_or(&entry.label));
                let source = console::truncate_str(&source, LONGEST_SOURCE, "…");
                let times = if times > 1 { format!("  ({times} times)") } else { String::new() };
                let place = paint.with(DIM, &one_line(&format!("{}:{}", span.source.name, span.line())));
                writeln!(text, "  {host}  {status}  {source}{times}  {place}")
            }
            _ if entry.host.is_empty() => writeln!(text, "  {}", one_line(&entry.label)),
            _ => writeln!(text, "  {host}  {status}  {}", one_line(&entry.label)),
        };
        if let Some(fault) = entry.fault() {
            let _ = writeln!(text, "{indent}{}", paint.with(ALARM, &format!("FAULT: {fault}")));
        }
        if !entry.note.is_empty() {
            let _ = writeln!(
                text,
                "{indent}{}",
                console::truncate_str(&one_line(&entry.note), 4 * LONGEST_SOURCE, "…")
            );
        }
    }
    text
}

impl TestResult {
    pub fn has_failed(&self) -> bool {
        !self.report.findings.is_empty()
    }

    fn finding(&self, finding: &Finding, replay: &str, paint: Paint) -> String {
        let mut text = finding.error.render(paint.0) + "\n";
        for (step, field) in finding.scenario.negated.iter().filter_map(|it| it.rsplit_once(':')) {
            let _ = writeln!(text, "  With `{}` false for the step at {}:", one_line(field), one_line(step));
        }
        text += &trace(if self.is_replay { &finding.log } else { finding.trace() }, self.is_replay, paint);
        if finding.runs > 1 {
            let _ =
                writeln!(text, "  This is the shortest of {} that go wrong so.", count(finding.runs, "run"));
        }
        text + &format!("  To replay: {}\n", printable(replay))
    }

    pub fn text(&self, colour: bool) -> String {
        let (report, paint) = (&self.report, Paint(colour));
        let verdict =
            if self.has_failed() { paint.with(ALARM, "FAILED") } else { paint.with(GREEN, "ok    ") };
        let details: Vec<_> =
            report.explored.iter().map(describe).chain([style::duration(millis(report))]).collect();
        let mut text = format!(
            "{verdict}  {}  {}\n",
            paint.with(BOLD, &title(report)),
            paint.with(DIM, &format!("({})", details.join("; ")))
        );
        for (finding, replay) in report.findings.iter().zip(&self.replays) {
            let _ = writeln!(text, "\n{}", self.finding(finding, replay, paint));
        }
        text + &trace(&report.replayed, true, paint)
    }

    pub fn json(&self) -> Json {
        let report = &self.report;
        let step = |entry: &Entry| {
            let status = Some(entry.status.word()).filter(|word| !word.is_empty());
            json!({"host": entry.host, "label": entry.label, "status": status, "location": entry.span, "fault": entry.fault(), "note": entry.note})
        };
        let finding = |(finding, replay): (&Finding, &String)| {
            let trace: Json = finding.trace().iter().map(step).collect();
            json!({"error": finding.error, "runs": finding.runs, "false": finding.scenario.negated, "story": trace, "replay": replay})
        };
        json!({
            "file": report.file,
            "name": report.name,
            "passed": !self.has_failed(),
            "duration_ms": millis(report),
            "explored": report.explored,
            "findings": report.findings.iter().zip(&self.replays).map(finding).collect::<Json>(),
        })
    }
}

pub fn tally(results: &[TestResult]) -> String {
    let failed = results.iter().filter(|result| result.has_failed()).count();
    format!("{} passed, {failed} failed.\n", results.len() - failed)
}

pub fn junit(results: &[TestResult]) -> String {
    let escaped = |text: &str| quick_xml::escape::escape(printable(text)).into_owned();
    let counts = |results: &[TestResult]| {
        let failures = results.iter().filter(|result| result.has_failed()).count();
        format!(r#"tests="{}" failures="{failures}""#, results.len())
    };
    let mut xml = format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {}>\n", counts(results));
    for suite in results.chunk_by(|one, other| one.report.file == other.report.file) {
        let file = escaped(&suite[0].report.file);
        let _ = writeln!(xml, r#"  <testsuite name="{file}" {}>"#, counts(suite));
        for result @ TestResult { report, .. } in suite {
            let (name, time) =
                (report.name.as_deref().map_or(file.clone(), escaped), report.took.as_secs_f64());
            let failure = report.findings.first().map(|Finding { error, .. }| {
                let (message, trace) = (escaped(&one_line(&error.message)), escaped(&result.text(false)));
                format!(r#"<failure type="{}" message="{message}">{trace}</failure>"#, error.code)
            });
            let failure = failure.unwrap_or_default();
            let _ = writeln!(
                xml,
                r#"    <testcase classname="{file}" name="{name}" time="{time:.3}">{failure}</testcase>"#
            );
        }
        xml += "  </testsuite>\n";
    }
    xml + "</testsuites>\n"
}
