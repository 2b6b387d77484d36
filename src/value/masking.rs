//! Finds secrets by their text, where it turns up outside a [`Secret`]: in what a host prints, say.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::{PoisonError, RwLock};

use minijinja::Value;
use serde_json::Value as Json;

use super::Secret;

/// Masking anything shorter would shred the output, and give the secret away by its gaps.
const SHORTEST_MASKED: usize = 4;
/// In the playbook's own words, anything shorter is mostly there by chance, and a mask would give it away.
const SHORTEST_IN_WRITING: usize = 8;
/// For what a filter makes of a secret. Anything shorter is mostly a common word, such as a URL's scheme.
const DERIVED_LENGTHS: Range<usize> = 8..16 << 10;
/// In the failure of a step that was given a secret, any piece of one that is this long is masked.
const SHORTEST_PIECE: usize = 6;

struct Known {
    /// Masked everywhere.
    lines: BTreeSet<String>,
    /// Mostly a file's ordinary lines, which must not be masked everywhere else.
    documents: BTreeSet<String>,
}

static KNOWN: RwLock<Known> = RwLock::new(Known { lines: BTreeSet::new(), documents: BTreeSet::new() });

fn known<T>(read: impl FnOnce(&Known) -> T) -> T {
    read(&KNOWN.read().unwrap_or_else(PoisonError::into_inner))
}

/// By line, because output and diffs are shown a line at a time.
pub(super) fn remember_lines(text: &str) {
    let mut known = KNOWN.write().unwrap_or_else(PoisonError::into_inner);
    for line in text.lines().map(str::trim).filter(|line| line.len() >= SHORTEST_MASKED) {
        // Also as it stands between quotes, in JSON or in a message.
        let quoted = Json::from(line).to_string();
        known.lines.extend([line.to_owned(), quoted[1..quoted.len() - 1].to_owned()]);
    }
}

pub(super) fn remember_document(text: &str) {
    KNOWN.write().unwrap_or_else(PoisonError::into_inner).documents.insert(text.to_owned());
}

/// Follows a secret through a filter, method or slice, so that `token | b64encode` is known too.
pub fn remember_derived(subject: &Value, result: &Value) {
    let is_line = |text: &&str| DERIVED_LENGTHS.contains(&text.len()) && !text.contains('\n');
    let Some(derived) = result.as_str().filter(is_line) else { return };
    if subject.as_str().is_some_and(is_masked) && !is_masked(derived) {
        remember_lines(derived);
    }
}

/// Hides every known secret in text that is about to be shown.
pub fn mask(text: &str) -> String {
    mask_from(SHORTEST_MASKED, text)
}

/// For text that the playbook wrote, such as a label, once each value in it has been through [`mask`].
pub fn mask_written(text: &str) -> String {
    mask_from(SHORTEST_IN_WRITING, text)
}

fn mask_from(shortest: usize, text: &str) -> String {
    let places = known(|known| {
        let lines = known.lines.iter().filter(|line| line.len() >= shortest);
        let found = lines.flat_map(|line| text.match_indices(line));
        found.map(|(at, line)| at..at + line.len()).collect()
    });
    cover(text, places)
}

/// Whether [`mask`] would hide any of it.
pub fn is_masked(text: &str) -> bool {
    known(|known| known.lines.iter().any(|line| text.contains(line)))
}

/// For what a host says of a step that was given a secret: it may quote a part, or one line of a file.
pub fn mask_pieces(text: &str) -> String {
    let mut pieces: HashMap<&[u8], Vec<usize>> = HashMap::new();
    for (at, piece) in text.as_bytes().windows(SHORTEST_PIECE).enumerate() {
        pieces.entry(piece).or_default().push(at);
    }
    let places = known(|known| {
        let all = known.lines.iter().chain(&known.documents);
        let found = all.flat_map(|secret| secret.as_bytes().windows(SHORTEST_PIECE));
        found.filter_map(|piece| pieces.remove(piece)).flatten().map(|at| at..at + SHORTEST_PIECE).collect()
    });
    mask(&cover(text, places))
}

/// Places that overlap share one mask.
fn cover(text: &str, mut places: Vec<Range<usize>>) -> String {
    places.sort_unstable_by_key(|place| place.start);
    let (mut covered, mut done) = (String::new(), 0);
    for place in places {
        let start = text.floor_char_boundary(place.start);
        if start >= done {
            covered.extend([&text[done..start], Secret::MASK]);
        }
        done = done.max(text.ceil_char_boundary(place.end));
    }
    covered + &text[done..]
}

/// The value as JSON that is fit to be shown.
pub fn masked_json(value: &Value) -> Json {
    fn masked(json: Json) -> Json {
        match json {
            Json::String(text) => mask(&text).into(),
            Json::Number(number) if known(|known| known.lines.contains(&number.to_string())) => {
                Secret::MASK.into()
            }
            Json::Array(items) => items.into_iter().map(masked).collect(),
            Json::Object(map) => map.into_iter().map(|(key, item)| (mask(&key), masked(item))).collect(),
            other => other,
        }
    }
    masked(super::to_json(value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlapping_and_quoted_secrets_are_covered_whole() {
        remember_lines("qzv-one-xqj\nxqj-two-\"é\"");
        assert_eq!(mask("a qzv-one-xqj-two-\"é\" b"), "a ******** b");
        assert_eq!(mask(r#"{"k": "xqj-two-\"é\""}"#), r#"{"k": "********"}"#);
    }

    #[test]
    fn a_documents_lines_are_masked_only_where_pieces_are() {
        remember_document("[zzjq]\nkey=wvkq9éx7jq\n");
        assert_eq!(mask("near kq9éx7j"), "near kq9éx7j");
        assert_eq!(mask_pieces("near kq9éx7j"), "near ********");
    }
}
