//! Reads a text a piece at a time, so that one mistake hides no other.
//!
//! A piece is a plain statement, a block's head with its `{`, or a `}` with what follows it. One that
//! does not parse is reported and blanked. A block whose head is blanked loses its `}` too.

use std::ops::Range;
use std::sync::Arc;

use super::explain::{explain, offset_of, token_at};
use super::skip::{Skipped, skip};
use super::statement::{indentation, unattached};
use super::{Failure, MAX_ERRORS, Pair, Rule, child, error, start, tokens};
use crate::diag::{Diagnostic, Source, Span};
use crate::syntax::scanner::next_code;
use crate::syntax::{Keyword, first_word};

pub struct Recovered {
    /// What the grammar accepts of the text, with every byte at its old offset.
    pub text: String,
    /// The offsets at which a statement may start, in order.
    pub boundaries: Vec<usize>,
    pub errors: Vec<Diagnostic>,
}

pub fn blank_errors(source: &Arc<Source>) -> Recovered {
    let mut recovery = Recovery {
        source,
        kept: source.text.clone().into_bytes(),
        boundaries: vec![0],
        errors: Vec::new(),
        blocks: Vec::new(),
        unclosed: None,
        braces_unbalanced: false,
        after_mistake: false,
    };
    let mut at = next_code(&source.text, 0);
    while at < source.text.len() && recovery.errors.len() <= MAX_ERRORS {
        recovery.boundaries.push(at);
        let end = if source.text[at..].starts_with('}') { recovery.closing(at) } else { recovery.piece(at) };
        at = next_code(&source.text, end);
    }
    recovery.blank(at..source.text.len());
    recovery.finish()
}

struct Recovery<'a> {
    source: &'a Arc<Source>,
    kept: Vec<u8>,
    boundaries: Vec<usize>,
    errors: Vec<Diagnostic>,
    /// Those that are open.
    blocks: Vec<Block>,
    /// The first block whose `}` stands to the left of its head, and so may be an outer block's.
    unclosed: Option<Span>,
    /// Once set, a brace that does not match is no news.
    braces_unbalanced: bool,
    after_mistake: bool,
}

struct Block {
    /// The keyword that opened it; `None` if its head was blanked.
    word: Option<Rule>,
    head: Span,
}

impl Recovery<'_> {
    /// This and `closing` give the offset after what they have read.
    fn piece(&mut self, at: usize) -> usize {
        let source = self.source;
        let piece = match start(Rule::piece, &source.text[at..]) {
            Ok(piece) => piece,
            Err(failure) => return self.fail(at, at, &failure),
        };
        let end = at + piece.as_span().end();
        self.after_mistake &= Keyword::is_modifier(first_word(&source.text[at..]));
        let is_setting =
            child(&piece, Rule::statement).and_then(|inner| child(&inner, Rule::setting)).is_some();
        let play_is_lost =
            self.braces_unbalanced || self.blocks.last().is_some_and(|block| block.word.is_none());
        if let Some(opening) = child(&piece, Rule::opening) {
            self.open(block_word(&opening), at..end);
        } else if self.after_mistake || is_setting && play_is_lost {
            self.blank(at..end);
        } else if child(&piece, Rule::stray).is_some() {
            self.errors.push(unattached(&token_at(source, at)));
            self.blank(at..end);
        }
        end
    }

    fn closing(&mut self, at: usize) -> usize {
        let source = self.source;
        let brace = source.span(at..at + 1);
        self.after_mistake = false;
        let closing = start(Rule::closing, &source.text[at..]);
        let is_placed =
            |block: &Block| brace.column() == indentation(&brace) + 1 || block.head.line() == brace.line();
        if closing.is_err() && !self.blocks.last().is_some_and(is_placed) {
            let skipped = skip(source, at, at);
            return self.discard(at, &skipped, error("did not expect `}`", &brace));
        }
        let block = self.blocks.pop();
        match &block {
            None => self.report_braces(error("this `}` closes no block", &brace)),
            Some(Block { head, .. }) if indentation(&brace) < indentation(head) => {
                self.unclosed.get_or_insert_with(|| head.clone());
            }
            Some(_) => {}
        }
        let opened_by = block.and_then(|block| block.word);
        if opened_by.is_none() {
            self.blank(at..at + 1);
        }
        let closing = match closing {
            Ok(closing) => closing,
            Err(failure) => return self.fail(at, at + 1, &failure),
        };
        let end = at + closing.as_span().end();
        let mismatch = opened_by.and_then(|rule| mismatch(rule, &closing));
        if let Some(why) = mismatch {
            let word = token_at(source, next_code(&source.text, at + 1));
            self.report_braces(self.missing_brace().unwrap_or_else(|| error(why, &word)));
        }
        let keeps = opened_by.is_some() && mismatch.is_none();
        if !keeps {
            self.blank(at + 1..end);
        }
        if child(&closing, Rule::block_open).is_some() {
            self.open(block_word(&closing).filter(|_| keeps), at..end);
        }
        end
    }

    /// The parser started at `at`; the text to drop starts at `from`.
    fn fail(&mut self, at: usize, from: usize, failure: &Failure) -> usize {
        let skipped = skip(self.source, from, at + offset_of(failure));
        self.discard(at, &skipped, explain(&self.source.span(at..skipped.span.end), failure))
    }

    fn discard(&mut self, at: usize, skipped: &Skipped, mistake: Diagnostic) -> usize {
        let end = skipped.span.end;
        self.errors.push(mistake);
        self.blank(skipped.span.start..end);
        self.braces_unbalanced |= skipped.unbalances_braces;
        self.after_mistake = !skipped.opens_block;
        if skipped.opens_block {
            self.open(None, at..end);
        }
        end
    }

    fn open(&mut self, word: Option<Rule>, head: Range<usize>) {
        self.boundaries.push(head.end);
        self.blocks.push(Block { word, head: self.source.span(head) });
    }

    /// A brace becomes a line end, which parts the statements on either side of it.
    fn blank(&mut self, range: Range<usize>) {
        for byte in &mut self.kept[range] {
            *byte = if matches!(byte, b'\n' | b'{' | b'}') { b'\n' } else { b' ' };
        }
    }

    fn report_braces(&mut self, mistake: Diagnostic) {
        if !std::mem::replace(&mut self.braces_unbalanced, true) {
            self.errors.push(mistake);
        }
    }

    fn missing_brace(&self) -> Option<Diagnostic> {
        self.unclosed.as_ref().map(|head| error("this block is missing its `}`", head))
    }

    fn finish(mut self) -> Recovered {
        if let Some(block) = self.blocks.last().filter(|_| self.errors.len() <= MAX_ERRORS) {
            let at_end = || error("the file ends, but this block is still missing its `}`", &block.head);
            self.report_braces(self.missing_brace().unwrap_or_else(at_end));
        }
        let unclosed = self.blocks.iter().filter(|block| block.word.is_some()).count();
        let text = String::from_utf8_lossy(&self.kept).into_owned() + &"\n}".repeat(unclosed);
        Recovered { text, boundaries: self.boundaries, errors: self.errors }
    }
}

/// Of `else if`, it is the `if`.
fn block_word(head: &Pair) -> Option<Rule> {
    use Rule::{
        kw_always, kw_do, kw_else, kw_flow, kw_fn, kw_for, kw_handler, kw_if, kw_mock, kw_play, kw_rescue,
        kw_task, kw_test,
    };
    let words = [
        kw_always, kw_do, kw_else, kw_flow, kw_fn, kw_for, kw_handler, kw_if, kw_mock, kw_play, kw_rescue,
        kw_task, kw_test,
    ];
    tokens(head).rev().map(|token| token.as_rule()).find(|rule| words.contains(rule))
}

/// Why what follows a `}` cannot follow the block that `opened_by` began.
fn mismatch(opened_by: Rule, closing: &Pair) -> Option<&'static str> {
    Some(match (opened_by, tokens(closing).nth(1)?.as_rule()) {
        (Rule::kw_if, Rule::kw_else)
        | (Rule::kw_do, Rule::kw_rescue | Rule::kw_always)
        | (Rule::kw_rescue, Rule::kw_always) => return None,
        (_, Rule::kw_else) => "`else` must follow the block of an `if`",
        (_, Rule::kw_rescue) => "`rescue` must follow the block of a `do`",
        (_, Rule::kw_always) => "`always` must follow the block of a `do`, or its `rescue`",
        (Rule::kw_task | Rule::kw_flow | Rule::kw_fn, Rule::modifier) => {
            "a modifier goes on the call, not on the definition"
        }
        (Rule::kw_test | Rule::kw_mock, Rule::modifier) => "a modifier goes on a statement inside the block",
        _ => return None,
    })
}
