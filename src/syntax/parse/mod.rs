//! Runs the pest grammar and builds the syntax tree from its pairs.

mod explain;
mod expression;
mod statement;
mod string;

use std::cell::Cell;
use std::sync::Arc;

use pest::Parser;

use super::{File, Name};
use crate::diag::{Diagnostic, Source, Span};

/// How deep blocks and expressions may nest, counting each operator of a chain as a level.
/// Every later walk of the tree is recursive, and relies on this.
const MAX_DEPTH: usize = 400;

#[derive(pest_derive::Parser)]
#[grammar = "grammar/rollplay.pest"]
struct Grammar;

type Pair<'a> = pest::iterators::Pair<'a, Rule>;
type Parsed<T> = Result<T, Diagnostic>;

pub fn parse(source: &Arc<Source>) -> Parsed<File> {
    let mut pairs =
        Grammar::parse(Rule::file, &source.text).map_err(|error| explain::explain(source, &error))?;
    let builder = Builder { source, depth: Cell::new(0) };
    let file = pairs.next().ok_or_else(|| error("the file is empty", &source.span(0..0)))?;
    let comments = children(&file, Rule::COMMENT);
    // A shebang line is for the kernel, not the reader.
    let doc =
        comments.filter_map(|line| line.as_str().strip_prefix("#!")).filter(|line| !line.starts_with('/'));
    Ok(File { doc: doc_text(doc), body: builder.block(&file)? })
}

struct Builder<'a> {
    source: &'a Arc<Source>,
    depth: Cell<usize>,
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

fn tokens<'p>(pair: &Pair<'p>) -> impl DoubleEndedIterator<Item = Pair<'p>> + use<'p> {
    pair.clone().into_inner().filter(|inner| !matches!(inner.as_rule(), Rule::COMMENT | Rule::continuation))
}

fn children<'p>(pair: &Pair<'p>, rule: Rule) -> impl Iterator<Item = Pair<'p>> + use<'p> {
    pair.clone().into_inner().filter(move |inner| inner.as_rule() == rule)
}

fn child<'p>(pair: &Pair<'p>, rule: Rule) -> Option<Pair<'p>> {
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
