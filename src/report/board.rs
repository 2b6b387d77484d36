//! What each host is doing now: the lines that a terminal keeps redrawing below the log.

use std::time::{Duration, Instant};

use console::{measure_text_width, truncate_str};
use indexmap::IndexMap;

use super::steps::{title, transferred};
use super::style::{ALARM, BOLD, CYAN, DIM, Paint, WIDEST_HOST_COLUMN, YELLOW, one_line, pad, whole_seconds};
use crate::run::event::{Event, HostStatus, Step};

const SPINNER: [&str; 10] = ["⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"];

pub struct Board {
    paint: Paint,
    started: Instant,
    dry: bool,
    stopping: bool,
    play: Option<Play>,
    hosts: IndexMap<String, Host>,
}

struct Play {
    name: String,
    hosts: usize,
    done: usize,
    failed: usize,
    batch: Option<(usize, usize)>,
}

#[derive(Default)]
struct Host {
    /// False for the controller, which has a row only while a step runs on it.
    in_play: bool,
    steps: Vec<Running>,
    waiting: Option<(&'static str, Instant)>,
}

struct Running {
    number: u64,
    title: String,
    is_module: bool,
    since: Instant,
    retry: Option<Retry>,
    transferred: Option<String>,
}

struct Retry {
    next: u64,
    of: u64,
    since: Instant,
    delay: Duration,
}

impl Board {
    pub fn new(paint: Paint, now: Instant) -> Self {
        Self { paint, started: now, dry: false, stopping: false, play: None, hosts: IndexMap::new() }
    }

    pub fn follow(&mut self, event: &Event, now: Instant) {
        match event {
            Event::RunStarted { dry, .. } => self.dry = *dry,
            Event::PlayStarted { play, hosts } => {
                self.play =
                    Some(Play { name: one_line(play), hosts: hosts.len(), done: 0, failed: 0, batch: None });
            }
            Event::BatchStarted { number, of, .. } if let Some(play) = &mut self.play => {
                play.batch = Some((*number, *of));
            }
            Event::HostStarted { host } => self.host(host).in_play = true,
            Event::HostWaiting { host, at } => self.host(host).waiting = Some((at, now)),
            Event::StepStarted { step } => _ = self.running(step, now),
            Event::Transferring { step, bytes, total } => {
                self.running(step, now).transferred = Some(transferred(*bytes, *total));
            }
            Event::Retrying { step, attempt, attempts, delay_ms, .. } => {
                let (next, delay) = (attempt.saturating_add(1), Duration::from_millis(*delay_ms));
                self.running(step, now).retry = Some(Retry { next, of: *attempts, since: now, delay });
            }
            Event::StepFinished { step, .. } => {
                let host = self.host(&step.host);
                host.steps.retain(|running| running.number != step.number);
                if !host.in_play && host.steps.is_empty() {
                    self.hosts.shift_remove(&step.host);
                }
            }
            Event::HostFinished { host, status } => {
                self.hosts.shift_remove(host);
                if let Some(play) = &mut self.play {
                    play.done += usize::from(*status == HostStatus::Finished);
                    play.failed +=
                        usize::from(matches!(status, HostStatus::Failed | HostStatus::Unreachable));
                }
            }
            Event::PlayFinished { .. } => {
                self.play = None;
                self.hosts.retain(|_, host| !host.in_play);
            }
            Event::Interrupted { .. } => self.stopping = true,
            _ => {}
        }
    }

    /// Any news of a host means that it no longer waits.
    fn host(&mut self, name: &str) -> &mut Host {
        let host = self.hosts.entry(name.into()).or_default();
        host.waiting = None;
        host
    }

    fn running(&mut self, step: &Step, now: Instant) -> &mut Running {
        let steps = &mut self.host(&step.host).steps;
        let place = steps.iter().position(|running| running.number == step.number).unwrap_or(steps.len());
        if place == steps.len() {
            let is_module = step.module.is_some();
            steps.push(Running {
                number: step.number,
                title: title(step),
                is_module,
                since: now,
                retry: None,
                transferred: None,
            });
        }
        &mut steps[place]
    }

    /// Takes at most half of the screen, and never wraps.
    pub fn lines(&self, now: Instant, (height, width): (usize, usize)) -> Vec<String> {
        if self.play.is_none() && self.hosts.is_empty() {
            return vec![];
        }
        let room = (height / 2).saturating_sub(2).max(1);
        let mut hosts: Vec<_> = self.hosts.iter().collect();
        if hosts.len() > room {
            // The slowest step is the one that the operator wonders about.
            hosts.sort_by_key(|(_, host)| {
                (host.waiting.is_some(), host.step(now).map_or(now, |step| step.since))
            });
            hosts.truncate(room - 1);
        }
        let widest = hosts.iter().map(|(name, _)| measure_text_width(&one_line(name))).max().unwrap_or(0);
        let mut lines = vec![String::new(), self.summary(now)];
        for (name, host) in &hosts {
            let name = pad(&one_line(name), widest.min(WIDEST_HOST_COLUMN));
            lines.push(self.row(&name, host, now, width));
        }
        if hosts.len() < self.hosts.len() {
            lines.push(self.paint.with(DIM, &format!("  and {} more", self.hosts.len() - hosts.len())));
        }
        lines.iter().map(|line| truncate_str(line, width.saturating_sub(1), "…").into()).collect()
    }

    fn summary(&self, now: Instant) -> String {
        let paint = self.paint;
        let mut parts = vec![];
        parts.extend(self.stopping.then(|| paint.with(YELLOW.bold(), "stopping")));
        parts.extend(self.dry.then(|| paint.with(CYAN, "dry run")));
        if let Some(play) = &self.play {
            parts.push(paint.with(BOLD, &play.name));
            parts.extend(play.batch.map(|(number, of)| format!("batch {number} of {of}")));
            parts.push(format!("{} of {} done", play.done, play.hosts));
            parts.extend((play.failed > 0).then(|| paint.with(ALARM, &format!("{} failed", play.failed))));
        }
        parts.push(format!("{} elapsed", whole_seconds((now - self.started).as_secs())));
        parts.join(&paint.with(DIM, " · "))
    }

    fn row(&self, name: &str, host: &Host, now: Instant, width: usize) -> String {
        let paint = self.paint;
        let elapsed = |since: Instant| paint.with(DIM, &whole_seconds((now - since).as_secs()));
        if let Some((at, since)) = host.waiting {
            return format!("  {name}  {}  {}", paint.with(DIM, &format!("waiting at {at}")), elapsed(since));
        }
        let turn = ((now - self.started).as_millis() / 100 % 10) as usize;
        let start = format!("{} {name}  ", paint.with(CYAN, SPINNER[turn]));
        let Some(step) = host.step(now) else { return start.trim_end().into() };
        let mut end = format!("  {}", elapsed(step.since));
        end.extend(step.transferred.as_ref().map(|text| paint.with(CYAN, &format!("  {text}"))));
        if let Some(retry) = &step.retry {
            let countdown = retry.seconds_left(now).map(|left| format!(" in {}", whole_seconds(left)));
            let text = format!("  attempt {} of {}{}", retry.next, retry.of, countdown.unwrap_or_default());
            end += &paint.with(CYAN, &text);
        }
        // On a narrow screen the title gives way, not the numbers.
        let room = width.saturating_sub(measure_text_width(&start) + measure_text_width(&end) + 1);
        format!("{start}{}{end}", truncate_str(&step.title, room.max(8), "…"))
    }
}

impl Host {
    /// Of nested and queued steps, the one that the host is held up by.
    fn step(&self, now: Instant) -> Option<&Running> {
        let idle =
            |step: &&Running| step.retry.as_ref().is_some_and(|retry| retry.seconds_left(now).is_some());
        let steps = || self.steps.iter();
        steps().find(idle).or_else(|| steps().find(|step| step.is_module)).or_else(|| steps().last())
    }
}

impl Retry {
    fn seconds_left(&self, now: Instant) -> Option<u64> {
        let left = self.delay.checked_sub(now - self.since).filter(|left| !left.is_zero())?;
        Some(left.as_secs() + u64::from(left.subsec_nanos() > 0))
    }
}
