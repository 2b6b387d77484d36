//! Statements as text. Indentation is the formatter's business.

use super::wrap::{WIDTH, wrap};
use crate::import::jinja::Expression;

/// A step or a block that may still gain modifiers and a name.
#[derive(Default)]
pub struct Statement {
    /// The `let`s that it needs.
    pub before: Vec<String>,
    pub head: String,
    pub modifiers: Vec<String>,
}

impl Statement {
    pub fn new(head: impl Into<String>) -> Self {
        Self { head: head.into(), ..Self::default() }
    }

    pub fn block(opening: &str, body: &[String]) -> Self {
        Self::new(block(opening, body))
    }

    pub fn branch(condition: &Expression, body: &[String]) -> Self {
        Self::block(&format!("if {}", wrap(&condition.to_string(), 4)), body)
    }

    pub fn with(mut self, modifiers: impl IntoIterator<Item = String>) -> Self {
        self.modifiers.extend(modifiers);
        self
    }

    /// Ansible decides a `run_once` task's condition on one host only, so `once` goes outside it.
    pub fn under(mut self, condition: Option<&Expression>, is_once: bool) -> Self {
        match condition {
            _ if self.head.is_empty() => return self,
            Some(condition) if is_once || !self.before.is_empty() => {
                self = Self::branch(condition, &self.lines(None));
            }
            Some(condition) => {
                let place = self.modifiers.iter().take_while(|modifier| modifier.starts_with("as ")).count();
                self.modifiers.insert(place, format!("when {}", wrap(&condition.to_string(), 8)));
            }
            None => {}
        }
        self.with(is_once.then(|| "once".to_owned()))
    }

    pub fn lines(self, name: Option<&str>) -> Vec<String> {
        let Self { mut before, head, modifiers } = self;
        if head.is_empty() {
            return before;
        }
        let head = name.map(|name| format!("let {name} = ")).unwrap_or_default() + &head;
        let last = head.rsplit('\n').next().unwrap_or_default();
        let length = last.len() + modifiers.iter().map(|modifier| modifier.len() + 1).sum::<usize>();
        let fits = length <= WIDTH && !modifiers.iter().any(|modifier| modifier.contains('\n'));
        before.push([vec![head], modifiers].concat().join(if fits { " " } else { "\n  " }));
        before
    }
}

pub fn block(opening: &str, body: &[String]) -> String {
    if body.is_empty() {
        format!("{opening} {{}}")
    } else {
        format!("{opening} {{\n{}\n}}", paragraphs(body))
    }
}

/// Blank lines set apart whatever spans several.
pub fn paragraphs(parts: &[String]) -> String {
    let mut text = String::new();
    let mut was_long = false;
    for part in parts.iter().filter(|part| !part.is_empty()) {
        let is_long = part.contains('\n');
        if !text.is_empty() {
            text += if was_long || is_long { "\n\n" } else { "\n" };
        }
        text += part;
        was_long = is_long;
    }
    text
}
