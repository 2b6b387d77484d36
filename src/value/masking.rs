//! Finds secrets by their text, where it turns up outside a [`Secret`]: in what a host prints, say.

use std::ops::Range;

use base64::prelude::{BASE64_STANDARD, Engine};
use minijinja::Value;
use serde_json::Value as Json;

use super::Secret;
use super::secrets::{SHORTEST_MASKED, with_texts};

/// In the playbook's own words, anything shorter is mostly there by chance, and a mask would give it away.
const SHORTEST_IN_WRITING: usize = 8;
/// A shorter line of a file is mostly its syntax.
const SHORTEST_IN_DOCUMENT: usize = 8;
/// For what a filter makes of a secret. Anything shorter is mostly a common word, such as a URL's scheme.
const DERIVED_LENGTHS: Range<usize> = 8..16 << 10;

/// By line, because output and diffs are shown a line at a time.
pub(super) fn remember_lines(text: &str) {
    with_texts(|texts| {
        for line in text.lines().map(str::trim).filter(|line| line.len() >= SHORTEST_MASKED) {
            // Also as it stands between quotes, in JSON or in a message.
            let quoted = Json::from(line).to_string();
            texts.add_line(line);
            texts.add_line(&quoted[1..quoted.len() - 1]);
            encoded_forms(line).for_each(|form| texts.add_line(&form));
        }
    });
}

/// What Base64 makes of the line inside a longer text, at each of the three offsets that it can have.
fn encoded_forms(line: &str) -> impl Iterator<Item = String> {
    let whole_groups = |offset| line.as_bytes().get(offset..).map(|rest: &[u8]| &rest[..rest.len() / 3 * 3]);
    let forms = (0..3).filter_map(whole_groups).map(|groups| BASE64_STANDARD.encode(groups));
    forms.filter(|form| DERIVED_LENGTHS.contains(&form.len()))
}

/// A text that holds a known secret is secret for that. Of any other, each line may be the secret.
pub(super) fn remember_document(text: &str) {
    if !is_masked(text) {
        text.lines().filter(|line| line.trim().len() >= SHORTEST_IN_DOCUMENT).for_each(remember_lines);
    }
    with_texts(|texts| texts.add_document(text));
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

/// The same, and whatever is a credential by its form.
pub fn mask_all(text: &str) -> String {
    super::mask_credentials(&mask(text))
}

/// For text that the playbook wrote, such as a label, once each value in it has been through [`mask`].
pub fn mask_written(text: &str) -> String {
    mask_from(SHORTEST_IN_WRITING, text)
}

fn mask_from(shortest: usize, text: &str) -> String {
    cover(text, with_texts(|texts| texts.lines_in(text, shortest)))
}

fn is_masked(text: &str) -> bool {
    with_texts(|texts| !texts.lines_in(text, SHORTEST_MASKED).is_empty())
}

/// For what a host says of a step that was given a secret: it may quote a part, or one line of a file.
pub fn mask_pieces(text: &str) -> String {
    mask(&cover(text, with_texts(|texts| texts.pieces_in(text))))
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

/// The value as JSON that is fit to be shown, with each text in it passed through `mask`.
pub fn masked_json(value: &Value, mask: fn(&str) -> String) -> Json {
    masked(super::to_json(value), mask)
}

fn masked(json: Json, mask: fn(&str) -> String) -> Json {
    match json {
        Json::String(text) => mask(&text).into(),
        Json::Number(number) if with_texts(|texts| texts.has_line(&number.to_string())) => {
            Secret::MASK.into()
        }
        Json::Array(items) => items.into_iter().map(|item| masked(item, mask)).collect(),
        Json::Object(mut map) => {
            // As `slurp` gives a file.
            let content = map.get("content").filter(|_| map.get("encoding").is_some_and(|it| it == "base64"));
            if let Some(bytes) = content.and_then(|content| BASE64_STANDARD.decode(content.as_str()?).ok())
                && let text = String::from_utf8_lossy(&bytes)
                && mask(&text) != text
            {
                map.insert("content".into(), Secret::MASK.into());
            }
            map.into_iter().map(|(key, item)| (mask(&key), masked(item, mask))).collect()
        }
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::Secrets;

    #[test]
    fn overlapping_and_quoted_secrets_are_covered_whole() {
        let _run = Secrets::default().enter();
        remember_lines("qzv-one-xqj\nxqj-two-\"é\"");
        assert_eq!(mask("a qzv-one-xqj-two-\"é\" b"), "a ******** b");
        assert_eq!(mask(r#"{"k": "xqj-two-\"é\""}"#), r#"{"k": "********"}"#);
    }

    #[test]
    fn one_runs_secrets_are_not_anothers() {
        let first = Secrets::default().enter();
        remember_lines("sesame");
        let second = Secrets::default().enter();
        assert_eq!(mask("open sesame"), "open sesame");
        drop(second);
        assert_eq!(mask("open sesame"), "open ********");
        drop(first);
    }

    #[test]
    fn a_secret_is_found_inside_base64_at_any_offset() {
        let _run = Secrets::default().enter();
        remember_lines("hunter2-planted");
        for before in ["", "a", "ab"] {
            let encoded = BASE64_STANDARD.encode(format!("{before}hunter2-planted\n"));
            let left = mask(&encoded).replace(Secret::MASK, "");
            assert!(left.len() <= 8, "{left} of {encoded}");
        }
    }

    #[test]
    fn a_documents_lines_are_masked_and_pieces_of_them_only_where_asked() {
        let _run = Secrets::default().enter();
        remember_document("[zzjq]\nkey=wvkq9éx7jq\n");
        assert_eq!(mask("[zzjq] has key=wvkq9éx7jq"), "[zzjq] has ********");
        assert_eq!(mask("near kq9éx7j"), "near kq9éx7j");
        assert_eq!(mask_pieces("near kq9éx7j"), "near ********");
    }
}
