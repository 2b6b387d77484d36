//! The YAML's comments, which its nodes do not hold. Each is handed out once to the node that it stands by.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use granit_parser::{Event, Parser};

use super::yaml;
use crate::diag::{Source, printable};
use crate::value::yaml::Node;

#[derive(Default)]
pub struct Comments {
    /// By the address of the source, in order.
    files: HashMap<usize, Vec<Comment>>,
}

struct Comment {
    place: Range<usize>,
    is_taken: bool,
}

impl Comments {
    pub(super) fn find_in(&mut self, source: &Arc<Source>) {
        let options = granit_parser::options! { emit_comments: true };
        let mut parser = Parser::new_from_str_with_options(&source.text, options);
        let mut found = Vec::new();
        while let Some(Ok((event, span))) = parser.next_event() {
            match (event, span.byte_range()) {
                (Event::Comment { .. }, Some(place)) => {
                    let span = source.span(place);
                    found.push(Comment { place: span.start..span.end, is_taken: false });
                }
                (Event::StreamEnd { .. }, _) => break,
                _ => {}
            }
        }
        found.sort_by_key(|comment| comment.place.start);
        self.files.insert(Arc::as_ptr(source).addr(), found);
    }

    /// For a file that is converted again.
    pub fn give_back(&mut self, root: &Node) {
        self.of(root).iter_mut().for_each(|comment| comment.is_taken = false);
    }

    /// Those above the first node, and those on the lines from there to the end of the last.
    pub fn take(&mut self, first: &Node, last: &Node) -> Vec<String> {
        let (text, comments) = (&first.span.source.text, self.of(first));
        let Range { mut start, end } = yaml::lines(first, last);
        let mut from = comments.partition_point(|comment| comment.place.start < start);
        while let Some(above) = comments[..from].last() {
            let margin = text[..above.place.start].rsplit('\n').next().unwrap_or_default();
            let gap = text.get(above.place.end..start).unwrap_or_default();
            if !margin.chars().chain(gap.chars()).all(|between| between.is_whitespace() || between == '-') {
                break;
            }
            (from, start) = (from - 1, above.place.start);
        }
        let to = comments.partition_point(|comment| comment.place.start < end);
        take(&mut comments[from..to.max(from)], text)
    }

    pub fn take_rest(&mut self, root: &Node) -> Vec<String> {
        take(self.of(root), &root.span.source.text)
    }

    fn of(&mut self, node: &Node) -> &mut [Comment] {
        self.files.entry(Arc::as_ptr(&node.span.source).addr()).or_default()
    }
}

fn take(comments: &mut [Comment], text: &str) -> Vec<String> {
    let mut taken = Vec::new();
    for found in comments.iter_mut().filter(|comment| !comment.is_taken) {
        found.is_taken = true;
        // `##` and `#!` would document something here.
        let words = text[found.place.clone()].trim_start_matches('#');
        let is_for_a_linter = ["noqa", "yamllint "].iter().any(|word| words.trim_start().starts_with(word));
        if !is_for_a_linter {
            taken.push(comment(words.strip_prefix(' ').unwrap_or(words)));
        }
    }
    taken
}

/// The YAML from one node to another, without its indentation.
pub fn dedented(first: &Node, last: &Node) -> String {
    let text = &first.span.source.text[yaml::lines(first, last)];
    let margin = &text[..text.len() - text.trim_start_matches(' ').len()];
    let lines: Vec<_> = text.lines().map(|line| line.strip_prefix(margin).unwrap_or(line)).collect();
    lines.join("\n")
}

/// Any text as lines of comment.
pub fn comment(text: &str) -> String {
    let lines = printable(text.trim_end());
    lines.split('\n').map(|line| format!("# {line}").trim_end().to_owned()).collect::<Vec<_>>().join("\n")
}
