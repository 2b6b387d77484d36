//! Failures that count, drawn with their source line and without needless repetition.

use std::collections::{HashMap, HashSet};

use super::style::{Paint, RED, one_line};
use super::transcript::Settings;
use crate::diag::Diagnostic;
use crate::graph::FUNCTION_FAILED;

#[derive(Default)]
pub struct Failures {
    /// By host, the last reason for a failure that went to stdout.
    printed: HashMap<String, String>,
    /// Places whose source, calls and help were drawn for some host.
    drawn: HashSet<String>,
}

impl Failures {
    pub fn remember(&mut self, host: &str, message: &str) {
        self.printed.insert(host.into(), message.into());
    }

    pub fn was_printed(&self, host: &str, message: &str) -> bool {
        self.printed.get(host).is_some_and(|printed| printed == message)
    }

    pub fn render(&mut self, host: &str, error: &Diagnostic, settings: &Settings) -> String {
        let name = one_line(host);
        let mut shown = error.clone();
        // Where stderr is kept apart, it must make sense alone.
        let known = settings.one_destination && self.was_printed(host, &error.message);
        if settings.options.verbosity == 0 && is_refusal(error) {
            shown.message = format!("{name}: {}", error.message);
            (shown.span, shown.notes) = (None, vec![]);
            return if known { String::new() } else { shown.render(settings.stderr.0) };
        }
        shown.message =
            if known { format!("{name} failed here") } else { format!("{name}: {}", error.message) };
        let is_new = self.drawn.insert(format!("{:?}", (&error.span, &error.notes, &error.help)));
        match &error.span {
            Some(span) if !is_new && known => brief(&format!("{name} failed at {span} too"), settings.stderr),
            Some(span) if !is_new => {
                shown.message = format!("{name}, also at {span}: {}", error.message);
                (shown.span, shown.notes, shown.help) = (None, vec![], None);
                shown.render(settings.stderr.0)
            }
            _ => format!("\n{}\n\n", shown.render(settings.stderr.0).trim_end()),
        }
    }
}

/// A `fail` of the built-in library says all that an operator needs, and its source is not theirs to fix.
fn is_refusal(error: &Diagnostic) -> bool {
    let Some(span) = error.span.as_ref().filter(|span| span.source.is_built_in()) else { return false };
    error.code == FUNCTION_FAILED || error.code == "step-failed" && span.text().starts_with("fail(")
}

fn brief(text: &str, paint: Paint) -> String {
    format!("  {} {}\n", paint.with(RED, "×"), one_line(text))
}
