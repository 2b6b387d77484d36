//! Tracks what a computation touched, through code that knows nothing of secrets or dry runs.
//!
//! Filters and templates run inside minijinja, synchronously. They are handed opened values, and
//! whatever they produce is then marked by what was opened on this thread meanwhile.

use std::cell::{Cell, RefCell};

use minijinja::Value;

use super::{Blocked, Lazy, Memo, Secret, StepResult, Unknown, table};

#[derive(Debug, Default)]
pub struct Observed {
    pub secret: bool,
    pub unknown: bool,
    pub blocked: Option<Blocked>,
}

thread_local! {
    static CURRENT: RefCell<Observed> = const { RefCell::new(Observed { secret: false, unknown: false, blocked: None }) };
    static OBSERVING: Cell<bool> = const { Cell::new(false) };
    static WITHOUT_EFFECTS: Cell<bool> = const { Cell::new(false) };
}

/// Calls may nest; each sees only what its own computation opened.
pub fn observe<T>(compute: impl FnOnce() -> T) -> (T, Observed) {
    let (outer, was_observing) = (CURRENT.take(), OBSERVING.replace(true));
    let output = compute();
    OBSERVING.set(was_observing);
    (output, CURRENT.replace(outer))
}

impl Observed {
    /// The computation's value, made secret or unknown by what it touched.
    pub fn conclude(self, output: Result<Value, Blocked>) -> Result<Value, Blocked> {
        let secret = self.secret;
        Ok(match self.settle(output)? {
            Some(value) if secret => Secret::wrap(value),
            Some(value) => value,
            None => Unknown.into(),
        })
    }

    /// The computation's output, or `None` if it touched an unknown.
    ///
    /// A blocked read or an unknown operand wins over an error, which it probably caused. The text
    /// of an error is withheld if it could quote a secret.
    pub fn settle<T>(self, output: Result<T, Blocked>) -> Result<Option<T>, Blocked> {
        match (self.blocked, output) {
            (Some(blocked), _)
            | (None, Err(blocked @ (Blocked::Facts(_) | Blocked::SlowFacts(_) | Blocked::Pending))) => {
                Err(blocked)
            }
            _ if self.unknown => Ok(None),
            (None, Err(Blocked::Error(mut error))) if self.secret => {
                error.message =
                    "this cannot be computed; the reason is withheld because it uses a secret".into();
                error.help = None;
                Err(error.into())
            }
            (None, output) => output.map(Some),
        }
    }
}

/// Evaluates ahead of the run. Whatever would have an effect, such as a lookup, is unknown instead.
pub fn without_effects<T>(compute: impl FnOnce() -> T) -> T {
    let outer = WITHOUT_EFFECTS.replace(true);
    let output = compute();
    WITHOUT_EFFECTS.set(outer);
    output
}

/// Whether the computation must cause no effects: it is a validation pass, or has met a stand-in for a value.
pub fn is_provisional() -> bool {
    CURRENT.with_borrow_mut(|observed| {
        observed.unknown |= WITHOUT_EFFECTS.get();
        observed.unknown || observed.blocked.is_some()
    })
}

pub(super) fn is_observing() -> bool {
    OBSERVING.get()
}

pub(super) fn block(blocked: Blocked) {
    CURRENT.with_borrow_mut(|observed| {
        observed.blocked.get_or_insert(blocked);
    });
}

/// Outside a computation, the value is only being shown or stored.
pub(super) fn block_if_observed(error: crate::diag::Diagnostic) {
    if OBSERVING.get() {
        block(error.into());
    }
}

/// The value with every secret in it revealed. The enclosing [`observe`] learns of secrets and unknowns.
pub fn open(value: &Value) -> Value {
    let Marks { secret, unknown } = marks(value);
    if secret || unknown {
        CURRENT.with_borrow_mut(|observed| {
            observed.secret |= secret;
            observed.unknown |= unknown;
        });
    }
    if secret { revealed(value) } else { value.clone() }
}

/// Where nothing would learn of it, a secret stays wrapped.
pub(super) fn open_if_observed(value: &Value) -> Value {
    if OBSERVING.get() { open(value) } else { value.clone() }
}

/// What a value holds, at any depth.
#[derive(Debug, Default, Clone, Copy)]
pub(super) struct Marks {
    secret: bool,
    unknown: bool,
}

impl Marks {
    fn with(self, part: &Value) -> Self {
        let more = marks(part);
        Self { secret: self.secret | more.secret, unknown: self.unknown | more.unknown }
    }
}

fn marks(value: &Value) -> Marks {
    let Some(object) = value.as_object().filter(|_| Lazy::of(value).is_none() && !table::is_row(value))
    else {
        return Marks::default();
    };
    if let Some(secret) = Secret::of(value) {
        return Marks { secret: true, ..marks(secret.reveal()) };
    }
    let walk = || {
        let own = Marks { secret: false, unknown: Unknown::is(value) };
        match StepResult::of(value) {
            Some(result) => result.fields.values().fold(own, Marks::with),
            None => object.try_iter_pairs().into_iter().flatten().fold(own, |all, (_, item)| all.with(&item)),
        }
    };
    Memo::of(value).map_or_else(walk, |memo| *memo.marks.get_or_init(walk))
}

fn revealed(value: &Value) -> Value {
    if let Some(secret) = Secret::of(value) {
        open(secret.reveal())
    } else if let Some(result) = StepResult::of(value) {
        result.map_fields(open).into()
    } else if let Some(entries) = super::entries(value) {
        Value::from_pairs(entries.into_iter().map(|(key, item)| (key, open(&item))))
    } else {
        super::items(value).map_or_else(|| value.clone(), |items| items.iter().map(open).collect())
    }
}
