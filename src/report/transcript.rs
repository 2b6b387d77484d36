//! The lines that stay: what each event adds to the log, on a terminal and in a pipe alike.

use std::collections::HashSet;

use rollplay_agent::protocol::Diff;
use serde_json::Value;

use super::failures::Failures;
use super::plain::Text;
use super::steps::StepLines;
use super::style::{ALARM, BOLD, CYAN, DIM, MAGENTA, Paint, YELLOW, count, one_line};
use super::{Options, diff, recap};
use crate::diag::printable;
use crate::run::event::{EARLIER, Event, HostStatus, Status, Step};

/// A heading names this many hosts.
const NAMED_HOSTS: usize = 6;

pub struct Settings {
    pub options: Options,
    pub stdout: Paint,
    pub stderr: Paint,
    /// Whoever reads stderr has also seen stdout.
    pub one_destination: bool,
    /// The time of day.
    pub clock: fn() -> String,
}

pub struct Transcript {
    settings: Settings,
    steps: StepLines,
    failures: Failures,
    /// A play has just ended, so what follows needs a gap.
    after_play: bool,
    /// What `summary` steps have said, which ends the output.
    summaries: String,
    replayed: usize,
    /// The hosts whose last step with an entry in the journal was replayed.
    replaying: HashSet<String>,
    is_stopping: bool,
}

impl Transcript {
    pub fn new(settings: Settings) -> Self {
        Self {
            steps: StepLines::new(settings.stdout),
            settings,
            failures: Failures::default(),
            after_play: false,
            summaries: String::new(),
            replayed: 0,
            replaying: HashSet::new(),
            is_stopping: false,
        }
    }

    pub fn shows_results(&self) -> bool {
        self.settings.options.verbosity >= 2
    }

    pub fn tell(&mut self, event: &Event) -> Text {
        match event {
            Event::Failure { host, error } => Text::stderr(self.failures.render(host, error, &self.settings)),
            Event::Warning { host, message } => {
                let host = host.as_ref().map(|host| format!("{}: ", one_line(host))).unwrap_or_default();
                let message = printable(message.trim_end()).replace('\n', "\n  ");
                self.notice("warning:", &format!("{host}{message}"))
            }
            Event::Interrupted { forced } => {
                let next = if *forced {
                    "Ending the running steps now."
                } else {
                    "Running steps will finish and `always` blocks will run. Interrupt again to end them now."
                };
                self.notice("Interrupted.", next)
            }
            Event::Stopping => {
                self.is_stopping = true;
                self.notice("Stopping.", "Hosts under way will finish their turn, and no other will start.")
            }
            Event::StepFinished { step, status, message, .. }
                if self.is_replay(step, *status, message.as_deref()) =>
            {
                Text::stdout(String::new())
            }
            _ => {
                let lines =
                    self.progress(event).filter(|_| !self.settings.options.quiet || is_notable(event));
                let mut lines = lines.unwrap_or_default();
                if !lines.is_empty() && !matches!(event, Event::RunFinished { .. }) {
                    lines = self.timed(&lines, self.settings.stdout);
                }
                if !lines.is_empty() && std::mem::take(&mut self.after_play) && !lines.starts_with('\n') {
                    lines.insert(0, '\n');
                }
                if matches!(event, Event::PlayFinished { .. } | Event::PlaySkipped { .. }) {
                    self.after_play = true;
                    self.steps.align(&[]);
                }
                Text::stdout(lines)
            }
        }
    }

    fn notice(&self, word: &str, text: &str) -> Text {
        let paint = self.settings.stderr;
        Text::stderr(self.timed(&format!("{} {text}\n", paint.with(YELLOW.bold(), word)), paint))
    }

    fn timed(&self, lines: &str, paint: Paint) -> String {
        let time = paint.with(DIM, &(self.settings.clock)());
        let timed = |line: &str| if line == "\n" { line.into() } else { format!("{time} {line}") };
        lines.split_inclusive('\n').map(timed).collect()
    }

    /// Counts what a resume only goes over again. That is shown under `-v` alone.
    fn is_replay(&mut self, step: &Step, status: Status, message: Option<&str>) -> bool {
        // Blocks, tasks and these modules have no entry in the journal.
        let is_derived = matches!(step.module, None | Some("assert" | "debug" | "summary"));
        let is_replay = match status {
            Status::Replayed => {
                self.replayed += usize::from(step.module.is_some());
                self.replaying.insert(step.host.clone());
                true
            }
            Status::Ignored if message.is_some_and(|message| message.starts_with(EARLIER)) => true,
            Status::Skipped => self.replaying.contains(&step.host),
            Status::Ok | Status::Changed if is_derived => {
                message.is_none() && self.replaying.contains(&step.host)
            }
            _ => {
                self.replaying.remove(&step.host);
                false
            }
        };
        is_replay && self.settings.options.verbosity == 0
    }

    fn progress(&mut self, event: &Event) -> Option<String> {
        let (paint, verbose) = (self.settings.stdout, self.settings.options.verbosity > 0);
        let heading = |play: &str| paint.with(BOLD, &format!("Play: {}", one_line(play)));
        Some(match event {
            Event::RunStarted { file, dry, .. } => {
                self.steps.dry = *dry;
                let notice = format!("Dry run of {}: nothing will be changed.", one_line(file));
                dry.then(|| paint.with(CYAN.bold(), &notice) + "\n")?
            }
            Event::PlayStarted { play, hosts } => {
                self.steps.align(hosts);
                format!("\n{}  {}\n", heading(play), paint.with(DIM, &format!("({})", host_list(hosts))))
            }
            Event::PlaySkipped { play, reason } => {
                format!(
                    "\n{}  {}\n",
                    heading(play),
                    paint.with(DIM, &format!("(skipped: {})", one_line(reason)))
                )
            }
            Event::BatchStarted { number, of, hosts } => {
                paint.with(DIM, &format!("-- batch {number} of {of}: {}", host_list(hosts))) + "\n"
            }
            Event::HostWaiting { host, at } if verbose => {
                self.steps.line(host, DIM, "waiting", &format!("at {at}"))
            }
            Event::Output { step, stream, line } if verbose => self.steps.output(step, *stream, line),
            Event::Transferring { step, bytes, total } => self.steps.transfer(step, *bytes, *total)?,
            Event::Retrying { step, attempt, attempts, delay_ms, reason } => {
                let shown = verbose || self.steps.retry_is_notable(step, *attempt, reason);
                shown.then(|| self.steps.retry(step, (*attempt, *attempts), *delay_ms, reason))?
            }
            // Mostly refusals that did not apply, and the steps of other kinds of host.
            Event::StepFinished { step, status: Status::Skipped, .. }
                if !verbose && step.location.source.is_built_in() =>
            {
                return None;
            }
            Event::StepFinished { step, status: Status::Ok, message: Some(message), .. }
                if step.module == Some("summary") =>
            {
                self.summaries.extend(["\n", &printable(message.trim_end()), "\n"]);
                return None;
            }
            Event::StepFinished { step, status, duration_ms, message, result, diffs } => {
                let outcome = self.steps.outcome(step, *status, *duration_ms);
                outcome + &self.details(step, *status, message.as_deref().unwrap_or_default(), result, diffs)
            }
            Event::Rescuing { host, message } => {
                let line = self.steps.line(host, MAGENTA, "rescue", "handling the failure");
                if self.failures.was_printed(host, message) {
                    line
                } else {
                    line + &self.steps.message(host, message)
                }
            }
            Event::HostFinished { host, status: HostStatus::Stopped } => {
                let cause =
                    if self.is_stopping { "`rollplay stop`" } else { "a failure elsewhere or an interrupt" };
                self.steps.line(host, YELLOW, "stopped", &format!("held back by {cause}"))
            }
            Event::PlayFinished { play, failed: true } => {
                paint.with(ALARM, &format!("Play failed: {}", one_line(play))) + "\n"
            }
            Event::RunResumed { id, changes } => {
                let notice =
                    format!("Resuming {}, which has made {}.", one_line(id), count(*changes, "change"));
                paint.with(CYAN.bold(), &notice) + "\n"
            }
            Event::RunFinished { exit_code, duration_ms, recap, resume } => {
                let hint = resume.as_ref().map(|command| format!("To continue: {}\n", printable(command)));
                let mut recap = recap.clone();
                recap.retain(|_, it| {
                    !self.settings.options.quiet || it.changed + it.failed + it.unreachable > 0
                });
                let replayed = (self.replayed > 0)
                    .then(|| format!("\nReplayed {} from the journal.\n", count(self.replayed, "step")));
                replayed.unwrap_or_default()
                    + &recap::table(&recap, paint)
                    + &recap::verdict(*exit_code, *duration_ms, self.steps.dry, self.is_stopping, paint)
                    + &self.summaries
                    + &hint.unwrap_or_default()
            }
            _ => return None,
        })
    }

    fn details(
        &mut self,
        step: &Step,
        status: Status,
        message: &str,
        result: &Value,
        diffs: &[Diff],
    ) -> String {
        let (host, options) = (&step.host, self.settings.options);
        let streamed = self.steps.forget(step);
        let failed = matches!(status, Status::Failed | Status::Ignored | Status::Unreachable);
        let mut text = String::new();
        // A block or a task fails for the reason that its last step has just given.
        if !(failed && step.module.is_none() && self.failures.was_printed(host, message)) {
            text += &self.steps.message(host, message);
        }
        if failed {
            self.failures.remember(host, message);
        }
        if self.shows_results() && status != Status::Skipped && !result.is_null() {
            text += &self.steps.detail(host, DIM, &format!("{result:#}"));
        } else if failed && !streamed && step.module.is_some() {
            text += &self.steps.tails(host, result, message);
        }
        for (style, line) in diffs.iter().filter(|_| options.diff).flat_map(diff::lines) {
            text += &self.steps.detail(host, style, &line);
        }
        text
    }
}

/// What `-q` keeps.
fn is_notable(event: &Event) -> bool {
    match event {
        Event::StepFinished { status: Status::Skipped | Status::Replayed, .. }
        | Event::PlayStarted { .. }
        | Event::PlaySkipped { .. }
        | Event::BatchStarted { .. }
        | Event::Retrying { .. } => false,
        Event::StepFinished { status: Status::Ok, message, .. } => message.is_some(),
        _ => true,
    }
}

fn host_list(hosts: &[String]) -> String {
    let names = hosts.iter().take(NAMED_HOSTS).map(|host| one_line(host)).collect::<Vec<_>>().join(", ");
    match hosts.len() {
        0 => "no hosts".into(),
        1..=NAMED_HOSTS => names,
        all => format!("{names} and {}", count(all - NAMED_HOSTS, "other")),
    }
}
