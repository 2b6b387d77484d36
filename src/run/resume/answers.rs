//! What the journal keeps of a reply, and the attempt that a replay makes of that.

use rollplay_agent::protocol::{Reply, WITHHELD_FAILURE};
use serde_json::Value as Json;

use crate::journal::Answer;
use crate::run::step::{Ending, Shape};
use crate::run::walk::Attempt;
use crate::run::world::{ENVIRONMENT, GATHERER};
use crate::value::{is_masked, mask};

/// The module's reply without anything secret. A host's environment may hold secrets that the run does not
/// know for such, so only its place among the facts is kept.
pub fn answer_of(module: &str, reply: Reply, secret: bool) -> Answer {
    let Reply { changed, failure, mut fields, withheld, .. } = reply;
    if module == GATHERER {
        fields.get_mut(ENVIRONMENT).map(Json::take);
    }
    let given = fields.len();
    fields.retain(|_, field| !secret && !holds_secret(field));
    Answer {
        changed,
        failure: failure.map(|why| if secret { WITHHELD_FAILURE.into() } else { mask(&why) }),
        withheld: withheld || secret || fields.len() < given,
        fields,
        ..Answer::default()
    }
}

pub(super) fn replay(answer: Answer, shape: &Shape, ending: &Ending) -> Attempt {
    let Answer { changed, failure, mut fields, mut withheld, judged, .. } = answer;
    if shape.module.name == GATHERER && fields.get(ENVIRONMENT).is_some_and(Json::is_null) {
        fields.shift_remove(ENVIRONMENT);
        withheld = true;
    }
    let mut reply = Reply { changed, failure, fields, withheld, ..Reply::default() };
    Attempt { replayed: true, judged, ..shape.attempt(&mut reply, ending) }
}

fn holds_secret(json: &Json) -> bool {
    match json {
        Json::String(text) => is_masked(text),
        Json::Array(items) => items.iter().any(holds_secret),
        Json::Object(map) => map.iter().any(|(key, item)| is_masked(key) || holds_secret(item)),
        _ => false,
    }
}
