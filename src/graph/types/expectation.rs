//! What a playbook needs of its inventory. `run::preflight` compares the two.

use super::checker::Checker;
use super::{Place, Reach};
use crate::diag::Span;

#[derive(Debug, Clone)]
pub struct Expectation {
    pub what: Expected,
    /// The read that would fail.
    pub span: Span,
    /// The label of the play whose hosts read it; `None` for the controller.
    pub reader: Option<Place>,
    pub reach: Reach,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Expected {
    Group(String),
    Host(String),
    /// The play with this label ran on the named host or, without a name, on the one that reads.
    InPlay(Place, Option<String>),
}

impl Checker<'_> {
    pub(super) fn expect(&mut self, what: Expected, span: &Span) {
        self.inherit(&Expectation { what, span: span.clone(), reader: None, reach: Reach::Sure });
    }

    /// Of equal expectations, the one most surely reached is kept.
    pub(super) fn inherit(&mut self, inner: &Expectation) {
        let (reader, reach) = (inner.reader.or(self.frame.play), inner.reach.max(self.reach()));
        let (known, key) = (&mut self.frame.summary.expectations, (inner.what.clone(), reader));
        if reach < known.get(&key).map_or(Reach::Never, |known| known.reach) {
            known.insert(key, Expectation { reader, reach, ..inner.clone() });
        }
    }
}
