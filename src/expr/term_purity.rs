//! Whether a term's value depends on more than the names that it reads.

use super::jinja::{Callable, delegation};
use super::purity::Purity;
use super::term::{Term, TermKind};
use crate::value::Value;

impl Term {
    /// That of its least pure part.
    pub fn purity(&self) -> Purity {
        let mut purity = Purity::Pure;
        self.walk(&mut |term| {
            purity = purity.max(match &term.kind {
                TermKind::Function(name, ..) => Callable::Function.purity(name),
                TermKind::Test(name, _) => Callable::Test.purity(name),
                TermKind::Filter(name, arguments) => filter_purity(name, &arguments.positional),
                TermKind::Call(call) => call.dependencies.get().map_or(Purity::Pure, |all| all.purity),
                _ => Purity::Pure,
            });
        });
        purity
    }

    /// Whether it may give another value the next time, although no name that it reads has changed.
    pub fn is_impure(&self) -> bool {
        self.purity() == Purity::Impure
    }
}

/// With what it calls for each item, as in `map("random")`. A computed name could be that of anything.
fn filter_purity(name: &str, arguments: &[Term]) -> Purity {
    let Some((callable, at)) = delegation(name).filter(|(_, at)| *at < arguments.len()) else {
        return Callable::Filter.purity(name);
    };
    match (arguments[at].as_literal().and_then(Value::as_str), callable) {
        (Some(inner), Callable::Filter) => filter_purity(inner, &arguments[at..]),
        (Some(inner), _) => callable.purity(inner),
        (None, _) => Purity::Impure,
    }
}
