//! Keeps the value of a `once`, so that no resume runs it a second time.
//!
//! Usually the host that ran it replays it, and the others take that value. This one is for when that host
//! comes in a later batch than one that gets another try. It is plain data: a version has become its text.

use rollplay_agent::protocol::Reply;
use serde_json::Value as Json;
use sha2::{Digest, Sha256};

use super::answer_of;
use crate::diag::Diagnostic;
use crate::graph::{Node, NodeKind};
use crate::journal::{Key, Kind, Serial};
use crate::run::halt::{Cause, Flow};
use crate::run::walk::{Context, Held, Walker};
use crate::value::{self, StepResult, Value, observe, open};

const OTHER: &str = "value";

/// The same for every host, whatever else it has run.
fn key(node: &Node, cx: &Context) -> Key {
    let words: String = node.span.text().split_whitespace().collect();
    (String::new(), format!("{}/#shared-{:.12x}", cx.trail.path(), Sha256::digest(words)))
}

impl Walker {
    pub fn share(&self, once: Serial, node: &Node, held: &Held, cx: &Context) {
        let value = held.get().unwrap_or_default();
        let (json, observed) = observe(|| value::to_json(&open(&value)));
        let is_result = StepResult::of(&value).is_some();
        let fields = match json {
            Json::Object(fields) if is_result => fields,
            other => [(OTHER.to_owned(), other)].into_iter().collect(),
        };
        let module = if let NodeKind::Step(step) = &node.kind { step.module.name } else { "" };
        let answer = answer_of(module, Reply { fields, ..Reply::default() }, observed.secret || cx.secret);
        let kind = Kind::Shared { once, value: (!answer.withheld).then_some(answer.fields), is_result };
        let (ledger, key) = (&self.run.ledger, key(node, cx));
        if ledger.visit(&key, &cx.scope).is_none_or(|earlier| earlier.entry.kind != kind) {
            ledger.enter(key, kind, &cx.scope);
        }
    }

    pub async fn shared_earlier(&mut self, node: &'static Node, cx: &Context) -> Flow<Option<Held>> {
        let earlier = self.run.ledger.peek(&key(node, cx)).map(|logged| logged.entry.kind);
        let Some(Kind::Shared { value, is_result, .. }) = earlier else { return Ok(None) };
        let Some(mut fields) = value else {
            if node.binds.is_none() {
                return Ok(Some(Held::ready(StepResult { withheld: true, ..StepResult::default() })));
            }
            let error = Diagnostic::error(
                "withheld",
                "another host ran this once for all, and its value was not kept",
            );
            return self
                .fail(Cause::Evaluation, error.help("it was secret; start a fresh run"), &node.span, cx)
                .await;
        };
        let value: Value = if is_result {
            let mut flag = |name| fields.shift_remove(name) == Some(Json::Bool(true));
            let (changed, skipped, failed) = (flag("changed"), flag("skipped"), flag("failed"));
            let fields = fields.into_iter().map(|(name, field)| (name, value::from_json(&field))).collect();
            StepResult { changed, skipped, failed, fields, withheld: false }.into()
        } else {
            fields.get(OTHER).map(value::from_json).unwrap_or_default()
        };
        Ok(Some(Held::ready(value)))
    }
}
