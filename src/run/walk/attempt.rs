use rollplay_agent::protocol::Diff;

use crate::run::halt::Failure;
use crate::value::{StepResult, Unknown, Value};

/// How one try at a step or a region came out.
#[derive(Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent")]
pub struct Attempt {
    /// A [`StepResult`], unless a block yielded something else.
    pub value: Value,
    pub changed: bool,
    pub failure: Option<Box<Failure>>,
    /// Shown with the step.
    pub message: Option<String>,
    /// If `until` is what failed it: the reason, without the count of attempts.
    pub unmet: Option<String>,
    pub diffs: Vec<Diff>,
    pub doubtful: bool,
    /// It comes from the journal, and if `judged` so does the verdict of its conditions.
    pub replayed: bool,
    pub judged: bool,
}

impl Attempt {
    pub fn of(result: StepResult) -> Self {
        Self { changed: result.changed, value: result.into(), ..Self::default() }
    }

    /// A success with these fields.
    pub fn giving<const N: usize>(changed: bool, fields: [(&str, Value); N]) -> Self {
        let fields = fields.into_iter().map(|(name, field)| (name.into(), field)).collect();
        Self::of(StepResult { changed, fields, ..StepResult::default() })
    }

    pub fn failed(failure: Failure) -> Self {
        Self { value: failure.result.clone().into(), failure: Some(failure.into()), ..Self::default() }
    }

    pub fn unknown() -> Self {
        Self { value: Unknown.into(), ..Self::default() }
    }

    /// Makes the result's own flags and `msg` agree with the verdict.
    pub fn restate(&mut self) {
        let Some(result) = StepResult::of(&self.value) else { return };
        if self.failure.is_none() && (result.changed, result.failed) == (self.changed, false) {
            return;
        }
        let mut result =
            StepResult { changed: self.changed, failed: self.failure.is_some(), ..result.clone() };
        if let Some(failure) = &mut self.failure {
            result.fields.insert("msg".into(), failure.error.message.as_str().into());
            failure.result = result.clone();
        }
        self.value = result.into();
    }
}
