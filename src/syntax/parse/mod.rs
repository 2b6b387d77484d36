//! Runs the pest grammar and builds the syntax tree from its pairs.

mod ansible_hints;
mod explain;
mod expression;
mod recover;
mod skip;
mod statement;
pub(super) mod string;

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use pest::error::ErrorVariant;
use pest::{Parser, Position};

pub use self::ansible_hints::ansible_form;
pub use self::recover::{Recovered, blank_errors};
use super::{File, Name};
use crate::diag::{Diagnostic, Source, Span};

/// How deep blocks and expressions may nest, counting each operator of a chain as a level.
/// Every later walk of the tree is recursive, and relies on this.
pub(super) const MAX_DEPTH: usize = 400;

/// Checking a file takes a hundred times its size in memory.
const MAX_BYTES: usize = 8 << 20;

/// Finding each one may read the rest of the text, so this keeps recovery linear.
const MAX_ERRORS: usize = 100;

#[derive(pest_derive::Parser)]
#[grammar = "grammar/rollplay.pest"]
struct Grammar;

pub(super) type Pair<'a> = pest::iterators::Pair<'a, Rule>;
type Failure = pest::error::Error<Rule>;
type Parsed<T> = Result<T, Diagnostic>;

/// The tree, or the mistakes of every statement that has one, in order.
pub fn parse(source: &Arc<Source>) -> Result<File, Vec<Diagnostic>> {
    parse_with_pairs(source).map(|(file, _)| file)
}

pub(super) fn parse_with_pairs(source: &Arc<Source>) -> Result<(File, Pair<'_>), Vec<Diagnostic>> {
    if source.text.len() > MAX_BYTES {
        let message = format!("this file is larger than the limit of {} MiB", MAX_BYTES >> 20);
        return Err(vec![
            error(message, &source.span(0..0)).help("split it with `use`, or move its data into files"),
        ]);
    }
    let mut errors = match start(Rule::file, &source.text) {
        Ok(pair) => match build(source, &pair) {
            (file, errors) if errors.is_empty() => return Ok((file, pair)),
            (_, errors) => errors,
        },
        Err(failure) => all_mistakes(source, &failure),
    };
    // A line's second error is too often an echo of its first.
    errors.sort_by_key(|error| error.span.as_ref().map(Span::line));
    errors.dedup_by_key(|error| error.span.as_ref().map(Span::line));
    if let Some(next) = errors.get(MAX_ERRORS).and_then(|error| error.span.clone()) {
        errors.truncate(MAX_ERRORS);
        errors.push(error(format!("after {MAX_ERRORS} syntax errors, the rest are not listed"), &next));
    }
    Err(errors)
}

fn start(rule: Rule, text: &str) -> Result<Pair<'_>, Failure> {
    let nothing = || ErrorVariant::ParsingError { positives: vec![rule], negatives: vec![] };
    let first = Grammar::parse(rule, text)?.next();
    first.ok_or_else(|| Failure::new_from_pos(nothing(), Position::from_start(text)))
}

fn all_mistakes(source: &Arc<Source>, failure: &Failure) -> Vec<Diagnostic> {
    if let Some(yaml) = ansible_hints::yaml_file(source) {
        return vec![yaml];
    }
    let Recovered { text, mut errors, .. } = blank_errors(source);
    if errors.is_empty() {
        errors.push(explain::explain(&source.span(0..source.text.len()), failure));
    }
    errors.extend(start(Rule::file, &text).map(|rest| build(source, &rest).1).unwrap_or_default());
    errors
}

/// The tree lacks each statement that has a mistake.
fn build(source: &Arc<Source>, file: &Pair) -> (File, Vec<Diagnostic>) {
    let builder = Builder { source, depth: Cell::new(0), errors: RefCell::default() };
    let outermost = children(file, Rule::COMMENT);
    // A shebang line is for the kernel, not the reader.
    let doc =
        outermost.filter_map(|line| line.as_str().strip_prefix("#!")).filter(|line| !line.starts_with('/'));
    let body = builder.statements(file);
    let comments = file.clone().into_inner().flatten().filter(|pair| pair.as_rule() == Rule::COMMENT);
    let comments = comments.map(|comment| builder.span(&comment)).collect();
    (File { doc: doc_text(doc), comments, body }, builder.errors.into_inner())
}

/// The statements of a text that have no mistake.
pub fn parse_leniently(source: &Arc<Source>) -> File {
    let recovered = blank_errors(source);
    start(Rule::file, &recovered.text).map(|file| build(source, &file).0).unwrap_or_default()
}

struct Builder<'a> {
    source: &'a Arc<Source>,
    depth: Cell<usize>,
    errors: RefCell<Vec<Diagnostic>>,
}

impl Builder<'_> {
    fn span(&self, pair: &Pair) -> Span {
        self.source.span(pair.as_span().start()..end_of(pair))
    }

    fn name(&self, pair: &Pair) -> Name {
        Name { text: pair.as_str().to_owned(), span: self.span(pair) }
    }

    /// A child that the grammar guarantees.
    fn part<'p>(&self, pair: &Pair<'p>, rule: Rule) -> Parsed<Pair<'p>> {
        child(pair, rule).ok_or_else(|| self.unexpected(pair))
    }

    fn first<'p>(&self, pair: &Pair<'p>) -> Parsed<Pair<'p>> {
        tokens(pair).next().ok_or_else(|| self.unexpected(pair))
    }

    fn unexpected(&self, pair: &Pair) -> Diagnostic {
        error(format!("rollplay cannot read this {:?}", pair.as_rule()), &self.span(pair))
    }

    fn nested<T>(&self, pair: &Pair, levels: usize, build: impl FnOnce() -> Parsed<T>) -> Parsed<T> {
        let outer = self.depth.get();
        if outer + levels > MAX_DEPTH {
            let start = pair.as_span().start();
            return Err(too_deep(&self.source.span(start..start + 1)));
        }
        self.depth.set(outer + levels);
        let built = build();
        self.depth.set(outer);
        built
    }
}

fn error(message: impl Into<String>, span: &Span) -> Diagnostic {
    Diagnostic::error("syntax", message).at(span)
}

fn too_deep(span: &Span) -> Diagnostic {
    error(format!("this is nested or chained more than {MAX_DEPTH} levels deep"), span)
        .help("name its parts with `let`, or move them into tasks")
}

pub(super) fn tokens<'p>(pair: &Pair<'p>) -> impl DoubleEndedIterator<Item = Pair<'p>> + use<'p> {
    pair.clone().into_inner().filter(|inner| !matches!(inner.as_rule(), Rule::COMMENT | Rule::continuation))
}

fn children<'p>(pair: &Pair<'p>, rule: Rule) -> impl Iterator<Item = Pair<'p>> + use<'p> {
    pair.clone().into_inner().filter(move |inner| inner.as_rule() == rule)
}

pub(super) fn child<'p>(pair: &Pair<'p>, rule: Rule) -> Option<Pair<'p>> {
    children(pair, rule).next()
}

/// Where the last token ends; pest's own span takes in the spaces and comment after it.
fn end_of(pair: &Pair) -> usize {
    let mut last = pair.clone();
    while let Some(inner) = tokens(&last).next_back() {
        last = inner;
    }
    last.as_span().end()
}

fn doc_text<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    lines.map(|line| line.strip_prefix(' ').unwrap_or(line).trim_end()).collect::<Vec<_>>().join("\n")
}
