//! Modifiers and play settings: what each takes, and what it does to a node's value.

use super::checker::Checker;
use super::{Expected, Reach, Shape};
use crate::expr::Term;
use crate::graph::{Modifiers, Node, NodeKind, Play, Share, count, serial};
use crate::inventory::Pattern;
use crate::syntax::Keyword;
use crate::value::{self, Declared, Value};

impl Checker<'_> {
    /// `bare` gives the value from inside the modifiers.
    pub fn judged(&mut self, node: &Node, bare: impl FnOnce(&mut Self) -> Shape) -> Shape {
        let modifiers = &node.modifiers;
        self.surrounding_modifiers(modifiers);
        if modifiers.throttle.is_some() {
            // Handlers run as the host leaves.
            self.may_fail(&Shape::UNKNOWN);
        }
        let tolerates_failure = modifiers.has(Keyword::IgnoreErrors) || modifiers.failed_when.is_some();
        let is_secret = modifiers.has(Keyword::Secret);
        let until = modifiers.retry.as_ref().and_then(|retry| retry.until.as_ref());
        if !tolerates_failure && modifiers.result.is_none() {
            return bare(self).secret_if(is_secret);
        }
        let reach = if tolerates_failure && !matches!(node.kind, NodeKind::Step(_)) {
            Reach::Likely
        } else {
            Reach::Sure
        };
        let (value, failures) = self.failing(|checker| checker.under(reach, bare));
        let attempt = value.or(&Shape::failure(&failures)).secret_if(value.is_secret());
        let passed = if modifiers.failed_when.is_some() { &attempt } else { &value };
        let judges = [
            (modifiers.changed_when.as_ref(), &attempt),
            (modifiers.failed_when.as_ref(), &attempt),
            (until, passed),
        ];
        for (judge, result) in judges {
            if let (Some(judge), Some(slot)) = (judge, modifiers.result) {
                self.frame.slots[slot] = result.clone();
                self.condition(judge);
            }
        }
        if tolerates_failure { attempt } else { value }.secret_if(is_secret)
    }

    /// Those that are evaluated before the node runs.
    pub fn surrounding_modifiers(&mut self, modifiers: &Modifiers) {
        let fit = |kind: Declared| move |value: &Value| kind.fit(value).map(drop);
        let user = |user: &Value| match Declared::String.fit(user) {
            Err(why) if !user.is_none() => Err(format!("{why}; write a user such as \"root\", or `none`")),
            _ => Ok(()),
        };
        for term in modifiers.label.iter().chain(&modifiers.throttle_per) {
            self.term(term);
        }
        if let Some(retry) = &modifiers.retry {
            self.setting(Keyword::Retries, retry.retries.as_ref(), |n| count(n, 0).map(drop));
            self.setting(Keyword::Delay, retry.delay.as_ref(), fit(Declared::Duration));
        }
        self.setting(Keyword::Timeout, modifiers.timeout.as_ref(), fit(Declared::Duration));
        self.setting(Keyword::Throttle, modifiers.throttle.as_ref(), |n| count(n, 1).map(drop));
        self.setting(Keyword::Become, modifiers.run_as.as_ref(), user);
        self.setting(Keyword::Env, modifiers.env.as_ref(), fit(Declared::Map));
        let target = self.setting(Keyword::On, modifiers.on.as_ref(), fit(Declared::String));
        if let (Some(name), Some(term)) = (target.text(), &modifiers.on) {
            self.expect(Expected::Host(name), &term.span);
        }
    }

    /// Those that the controller evaluates.
    pub fn play_settings(&mut self, play: &Play) {
        self.term(&play.label);
        self.setting(Keyword::Hosts, Some(&play.hosts), hosts);
        self.setting(Keyword::Serial, play.serial.as_ref(), |sizes| serial(sizes).map(drop));
        self.setting(Keyword::Window, play.window.as_ref(), |n| count(n, 1).map(drop));
        self.setting(Keyword::MaxFail, play.max_fail.as_ref(), |n| Share::read(n).map(drop));
    }

    fn setting(
        &mut self,
        keyword: Keyword,
        term: Option<&Term>,
        rule: impl Fn(&Value) -> Result<(), String>,
    ) -> Shape {
        let named = |value: &Value| rule(value).map_err(|why| format!("`{}`: {why}", keyword.word()));
        term.map_or(Shape::UNKNOWN, |term| self.fitting(term, named))
    }
}

fn hosts(value: &Value) -> Result<(), String> {
    match value.as_str() {
        Some(pattern) => Pattern::parse(pattern).map(drop).map_err(|error| error.to_string()),
        None if value::is_list(value) => Ok(()),
        None => Err(format!("expected a pattern or a list of names, found {}", value::describe(value))),
    }
}
