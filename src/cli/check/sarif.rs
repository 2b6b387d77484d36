//! A log in SARIF 2.1.0, the OASIS format that code scanning tools read.

use indexmap::IndexSet;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value as Json, json};

use crate::diag::{Diagnostic, Span};
use crate::lint;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const ESCAPED_IN_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub fn log(diagnostics: &[Diagnostic]) -> Json {
    let codes: IndexSet<&str> =
        lint::rule_names().chain(diagnostics.iter().map(|found| found.code)).collect();
    let results = diagnostics.iter().map(|found| {
        let text = [&found.message].into_iter().chain(&found.help).map(String::as_str).collect::<Vec<_>>().join("\n");
        let related = found.notes.iter().enumerate().map(|(id, (span, note))| {
            json!({"id": id, "physicalLocation": location(span), "message": message(&format!("{note} here"))})
        });
        json!({
            "ruleId": found.code,
            "ruleIndex": codes.get_index_of(found.code),
            "level": found.severity,
            "message": message(&text),
            "locations": found.span.iter().map(|span| json!({"physicalLocation": location(span)})).collect::<Json>(),
            "relatedLocations": related.collect::<Json>(),
        })
    });
    let rules: Json = codes.iter().map(|code| descriptor(code)).collect();
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "rollplay", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "columnKind": "unicodeCodePoints",
            "newlineSequences": ["\r\n", "\n", "\r"],
            "results": results.collect::<Json>(),
        }],
    })
}

fn descriptor(code: &str) -> Json {
    let Some(rule) = lint::rule(code) else { return json!({"id": code}) };
    let entry = literal(&rule.describe());
    json!({
        "id": code,
        "shortDescription": message(rule.summary()),
        "help": {"text": literal(rule.summary()), "markdown": entry},
        "defaultConfiguration": {"level": "warning"},
    })
}

fn message(text: &str) -> Json {
    json!({"text": literal(text)})
}

/// A single brace would start a placeholder.
fn literal(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}

fn location(span: &Span) -> Json {
    let (path, end) = (span.source.name.trim_start_matches("./"), span.at_end());
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    json!({
        "artifactLocation": {"uri": format!("{scheme}{}", utf8_percent_encode(path, ESCAPED_IN_PATH))},
        "region": {"startLine": span.line(), "startColumn": span.column(), "endLine": end.line(), "endColumn": end.column()},
    })
}
