//! Lets an agent skip a step by the results of earlier ones, with no round trip.
//!
//! The agent knows nothing of expressions. The controller evaluates the `when` for each value that those results
//! could have, and sends the answers as a table.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::protocol::{Fields, Outcome, Reply, TRUNCATED_FIELDS};

/// Names a step within its run.
pub type StepNumber = u64;

/// The longest text that a [`Class`] may hold. Of a result's text, only a little more is kept.
pub const LONGEST_TEXT: usize = 256;

const MOST_RESULTS: usize = 1024;
const LARGEST_RECORD: usize = 128;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Keep {
    pub step: StepNumber,
    /// From `changed_when`.
    pub changed: Option<bool>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Condition {
    /// The step that it guards.
    pub step: StepNumber,
    /// Each is a step, and the keys that lead to a field of its result.
    pub fields: Vec<(StepNumber, Vec<String>)>,
    /// A class for each field, and whether the step then runs.
    pub cases: Vec<(Vec<Class>, bool)>,
}

/// Values of one field that the condition does not tell apart.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Class {
    Absent,
    Bool(bool),
    /// With both ends.
    Integers(i64, i64),
    Text(String),
    /// Any text but these.
    OtherText(Vec<String>),
}

impl Class {
    fn holds(&self, field: Option<&Value>) -> bool {
        match (self, field) {
            (Self::Absent, None) => true,
            (Self::Bool(own), Some(Value::Bool(found))) => own == found,
            (Self::Integers(low, high), Some(found)) => {
                found.as_i64().is_some_and(|found| (*low..=*high).contains(&found))
            }
            (Self::Text(own), Some(Value::String(found))) => own == found,
            (Self::OtherText(named), Some(Value::String(found))) => !named.contains(found),
            _ => false,
        }
    }
}

/// The newest results that were to be kept. In them, `null` stands for what was left out, and is in no class.
#[derive(Default)]
pub struct Results(VecDeque<(StepNumber, Value)>);

impl Results {
    pub fn keep(&mut self, keep: Option<Keep>, outcome: &Outcome) {
        let Some(Keep { step, changed }) = keep else { return };
        let (mut fields, flags) = match outcome {
            Outcome::Skipped => (Fields::new(), [false, true, false]),
            Outcome::Finished(reply) if is_whole(reply) => {
                (abridged(&reply.fields), [changed.unwrap_or(reply.changed), false, reply.failure.is_some()])
            }
            _ => return,
        };
        if flags[2] {
            // The controller writes that message.
            fields.insert("msg".into(), Value::Null);
        }
        fields.extend(
            ["changed", "skipped", "failed"].map(String::from).into_iter().zip(flags.map(Value::Bool)),
        );
        self.0.truncate(MOST_RESULTS - 1);
        self.0.push_front((step, fields.into()));
    }

    /// `None` if only the controller can tell.
    pub fn decide(&self, condition: &Condition) -> Option<bool> {
        let read = |(step, keys): &(StepNumber, Vec<String>)| {
            let (_, result) = self.0.iter().find(|(kept, _)| kept == step)?;
            keys.iter().try_fold(Some(result), |record, key| match record {
                Some(record) => Some(record.as_object()?.get(key)),
                None => Some(None),
            })
        };
        let fields = condition.fields.iter().map(read).collect::<Option<Vec<_>>>()?;
        let fits = |classes: &[Class]| classes.iter().zip(&fields).all(|(class, field)| class.holds(*field));
        condition.cases.iter().find(|(classes, _)| fits(classes)).map(|(_, runs)| *runs)
    }
}

/// Otherwise reading a field may be an error.
fn is_whole(reply: &Reply) -> bool {
    let truncated = reply.fields.get(TRUNCATED_FIELDS).and_then(Value::as_array);
    !reply.withheld && !reply.unknown && truncated.is_none_or(Vec::is_empty)
}

fn abridged(fields: &Fields) -> Fields {
    let abridge = |field: &Value| match field {
        Value::String(text) => text[..text.ceil_char_boundary(LONGEST_TEXT + 1)].into(),
        Value::Object(record) if record.len() <= LARGEST_RECORD => abridged(record).into(),
        Value::Object(_) | Value::Array(_) => Value::Null,
        scalar => scalar.clone(),
    };
    fields.iter().map(|(name, field)| (name.clone(), abridge(field))).collect()
}
