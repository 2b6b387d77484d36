//! `--json`: one event per line.

use std::fmt::Write;

use serde::Serialize;

use super::plain::Text;
use crate::diag::printable;
use crate::run::event::{Event, Sink};

pub struct Json;

impl Sink for Json {
    fn emit(&self, event: Event) {
        Text::stdout(line(&event, jiff::Timestamp::now())).print();
    }
}

pub fn line(event: &Event, now: jiff::Timestamp) -> String {
    #[derive(Serialize)]
    struct Timed<'a> {
        time: String,
        #[serde(flatten)]
        event: &'a Event,
    }
    let Ok(json) = serde_json::to_string(&Timed { time: format!("{now:.3}"), event }) else {
        return String::new();
    };
    escaped(&json)
}

/// Ends it with a line end. JSON lets some characters stand that drive a terminal, or that readers take for one.
pub fn escaped(json: &str) -> String {
    let mut line = String::with_capacity(json.len() + 1);
    for character in json.chars() {
        if character > '~' && needs_escape(character) {
            let _ = write!(line, "\\u{:04x}", u32::from(character));
        } else {
            line.push(character);
        }
    }
    line + "\n"
}

fn needs_escape(character: char) -> bool {
    matches!(character, '\u{2028}' | '\u{2029}') || !printable(&character.to_string()).starts_with(character)
}
