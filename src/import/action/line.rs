//! Command lines and scripts. Ansible pastes values into them as text, and rollplay keeps each value in its word.
//!
//! The two agree for a value that is one plain word. So `| raw` goes on a value that is known to be more,
//! and on one that stands alone and of which nothing is known, as it may be several options or none.

use super::argument::Arguments;
use crate::expr::quoting::{self, Quoting};
use crate::import::jinja::{Converted, Expression, Holds, Piece, unsupported};

/// Ansible expands `~` and `$NAME` in a command's words unasked.
const EXPANDS: &str = "expand_argument_vars";

pub fn command(value: Expression, arguments: &mut Arguments) -> Converted<Expression> {
    let Some(pieces) = value.pieces() else { return Ok(raw(value)) };
    let mut splitter = Splitter::default();
    for piece in pieces {
        match piece {
            Piece::Text(text) => text.chars().for_each(|letter| splitter.letter(letter)),
            Piece::Value(value) => splitter.value(value),
        }
    }
    splitter.end_word();
    if splitter.expands && arguments.parameter(EXPANDS).is_some() && arguments.get(EXPANDS).is_none() {
        arguments.put(EXPANDS, Expression::boolean(true));
    }
    let mut pieces = Vec::new();
    for mut word in splitter.words {
        if let [(Piece::Text(text), _)] = word.as_mut_slice()
            && quoting::split_words(&[quoting::Piece::Text(text)]).is_err()
            && !text.contains(['"', '\'', '\\'])
        {
            arguments.names.note(&format!(
                "`{text}` is an argument here, as it was in Ansible: `command` runs no shell."
            ));
            *text = format!("'{text}'");
        }
        pieces.extend((!pieces.is_empty()).then(|| Piece::Text(" ".into())));
        let is_alone = word.len() == 1;
        pieces.extend(word.into_iter().map(|(piece, is_quoted)| match piece {
            Piece::Value(value) => Piece::Value(placed(value, is_alone, is_quoted)),
            text @ Piece::Text(_) => text,
        }));
    }
    if let [Piece::Value(only)] = pieces.as_slice() {
        return Ok(if only.without_filter("raw").is_some() {
            only.clone()
        } else {
            Expression::list(vec![only.clone()])
        });
    }
    quoting::split_words(&outline(&pieces)).map_err(unsupported)?;
    Ok(Expression::interpolation(pieces))
}

pub fn script(value: Expression) -> Expression {
    let Some(pieces) = value.pieces() else { return raw(value) };
    let mut pieces = pieces.to_vec();
    let breaks = |piece: &Piece| if let Piece::Text(text) = piece { text.matches('\n').count() } else { 0 };
    if pieces.iter().map(breaks).sum::<usize>() == 1
        && let Some(Piece::Text(last)) = pieces.last_mut()
        && last.ends_with('\n')
    {
        last.pop();
    }
    let mut places = quoting::shell_quotings(&outline(&pieces)).into_iter();
    let pieces = pieces.into_iter().map(|piece| match piece {
        Piece::Value(value) => Piece::Value(match places.next() {
            Some(Ok(Quoting::Bare)) => placed(value, true, false),
            Some(Ok(Quoting::InWord)) => placed(value, false, false),
            Some(Ok(Quoting::HereDocument)) => value,
            Some(Ok(_)) => placed(value, false, true),
            _ => raw(value),
        }),
        text @ Piece::Text(_) => text,
    });
    Expression::interpolation(pieces.collect())
}

fn raw(value: Expression) -> Expression {
    value.filter("raw", vec![])
}

fn placed(value: Expression, is_alone: bool, is_quoted: bool) -> Expression {
    match value.without_filter("quote") {
        Some(subject) if !is_quoted => subject.clone(),
        Some(_) => raw(value),
        None if value.holds.is_collection() => raw(value.filter("string", vec![])),
        None if is_quoted || value.is_word() => value,
        None if is_alone || matches!(value.holds, Holds::Line) => raw(value),
        None => value,
    }
}

fn outline(pieces: &[Piece]) -> Vec<quoting::Piece<'_>> {
    pieces
        .iter()
        .map(|piece| match piece {
            Piece::Text(text) => quoting::Piece::Text(text),
            Piece::Value(_) => quoting::Piece::Hole,
        })
        .collect()
}

/// Parts a command into its words as they are written, each piece with whether it stands in quotes.
#[derive(Default)]
struct Splitter {
    words: Vec<Vec<(Piece, bool)>>,
    word: Vec<(Piece, bool)>,
    quote: Option<char>,
    /// A backslash has been read, and not yet written.
    is_escaping: bool,
    expands: bool,
    last: Option<char>,
}

impl Splitter {
    fn letter(&mut self, letter: char) {
        let last = self.last.replace(letter);
        self.expands |= letter == '~' && self.word.is_empty()
            || last == Some('$') && (letter.is_ascii_uppercase() || letter == '{');
        match (std::mem::take(&mut self.is_escaping), self.quote, letter) {
            (true, None, '\n') | (false, None, ' ' | '\t' | '\n' | '\r') => self.end_word(),
            // Python keeps this backslash, and a shell's rules drop it.
            (true, Some(_), '$' | '`') => self.push(&format!("\\\\{letter}")),
            (true, ..) => self.push(&format!("\\{letter}")),
            (false, None | Some('"'), '\\') => self.is_escaping = true,
            (false, open, _) => {
                self.quote = match open {
                    None => Some(letter).filter(|letter| matches!(letter, '"' | '\'')),
                    Some(open) => Some(open).filter(|open| *open != letter),
                };
                self.push(&letter.to_string());
            }
        }
    }

    fn value(&mut self, value: &Expression) {
        if std::mem::take(&mut self.is_escaping) {
            self.push("\\");
        }
        self.last = None;
        self.word.push((Piece::Value(value.clone()), self.quote.is_some()));
    }

    fn push(&mut self, text: &str) {
        match self.word.last_mut() {
            Some((Piece::Text(before), _)) => before.push_str(text),
            _ => self.word.push((Piece::Text(text.into()), false)),
        }
    }

    fn end_word(&mut self) {
        if !self.word.is_empty() {
            self.words.push(std::mem::take(&mut self.word));
        }
    }
}
