//! What each form prints for a given series of events.

mod board;
mod json;
mod transcript;

use std::rc::Rc;

use serde_json::Value;

use crate::diag::{Source, Span};
use crate::run::event::{Event, Status, Step};

fn location() -> Span {
    Source::new("site.play", "play \"Roll\" {\n  command(\"make\")\n}\n").span(16..31)
}

fn step(number: u64, host: &str, label: &str) -> Rc<Step> {
    let (id, host, label) = (label.into(), host.into(), label.into());
    Rc::new(Step { number, id, host, on: None, label, module: Some("command"), location: location() })
}

fn play(hosts: &[&str]) -> Event {
    Event::PlayStarted { play: "Roll".into(), hosts: hosts.iter().map(ToString::to_string).collect() }
}

fn finished(step: &Rc<Step>, status: Status, message: Option<&str>, result: Value) -> Event {
    let message = message.map(Into::into);
    Event::StepFinished {
        step: Rc::clone(step),
        status,
        duration_ms: 5,
        message,
        result,
        diffs: vec![],
        failed_earlier: false,
    }
}

fn retrying(step: &Rc<Step>, attempt: u64, reason: &str) -> Event {
    Event::Retrying { step: Rc::clone(step), attempt, attempts: 30, delay_ms: 5000, reason: reason.into() }
}
