use std::path::PathBuf;

use rollplay_agent::protocol::Reply;

use super::Completion;
use crate::diag::Diagnostic;
use crate::run::halt::Cause;
use crate::run::walk::Attempt;
use crate::schema::Module;
use crate::value::{self, Secret, StepResult, UNMOCKED_FIELD, Unknown, Value};

/// How to make a result of the reply.
pub struct Shape {
    pub module: &'static Module,
    pub secret: bool,
    pub predicted: bool,
    pub fetched_to: Option<PathBuf>,
}

impl Shape {
    /// Takes the reply's diffs, and leaves the rest for the journal.
    pub fn attempt(&self, reply: &mut Reply, completion: &Completion) -> Attempt {
        if self.predicted && reply.unknown && !reply.changed && reply.failure.is_none() {
            return Attempt::unknown();
        }
        let field = |name: &str, json: &serde_json::Value| {
            let declared =
                json.as_object().and_then(|_| self.module.result.iter().find(|it| it.name == name));
            let table = declared.and_then(|declared| value::from_table(json, declared.kind));
            let value = table.unwrap_or_else(|| value::from_json(json));
            if self.secret { Secret::wrap(value) } else { value }
        };
        let mut result =
            StepResult { changed: reply.changed, withheld: reply.withheld, ..StepResult::default() };
        result.skipped = self.module.is_ansible && reply.fields.get("skipped").is_some_and(|it| *it == true);
        result.unmocked = reply.fields.get(UNMOCKED_FIELD).and_then(|id| id.as_u64()?.try_into().ok());
        let flags = ["changed", "skipped", "failed", UNMOCKED_FIELD];
        result.fields.reserve(reply.fields.len());
        result.fields.extend(
            reply
                .fields
                .iter()
                .filter(|(name, _)| !flags.contains(&name.as_str()))
                .map(|(name, json)| (name.clone(), field(name, json))),
        );
        if self.predicted && (reply.unknown || reply.changed) {
            for declared in self.module.result {
                let known = result.fields.entry(declared.name.into()).or_insert_with(|| Unknown.into());
                if reply.unknown {
                    *known = Value::from(Unknown);
                }
            }
        }
        let failure = reply
            .failure
            .as_ref()
            .map(|why| if self.secret { value::mask_pieces(why) } else { why.clone() })
            .map(|why| completion.failure(Cause::Step, Diagnostic::error("step-failed", why)).into());
        Attempt { failure, diffs: std::mem::take(&mut reply.diffs), ..Attempt::of(result) }
    }
}
