//! Splits the text of `command("…")` into words, with a shell's quotes but none of its expansions.

use super::cursor::{Cursor, Token};
use super::piece::Piece;

const OPERATORS: [&str; 15] =
    ["|", "||", "|&", "&", "&&", ";", "<", "<<", "<<<", ">", ">>", "&>", "2>", "2>>", ">&2"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum WordPart {
    Text(String),
    Hole(usize),
}

/// A word that is only a hole has that one part. Quotes around a hole leave a text part, if only an empty one.
pub fn split_words(pieces: &[Piece]) -> Result<Vec<Vec<WordPart>>, String> {
    let mut splitter = Splitter { cursor: Cursor::new(pieces), holes: 0 };
    let mut words = Vec::new();
    while let Some(token) = splitter.cursor.peek() {
        if is_blank(token) {
            splitter.cursor.next();
        } else {
            words.push(splitter.word()?);
        }
    }
    Ok(words)
}

fn is_blank(token: Token) -> bool {
    matches!(token, Token::Char(' ' | '\t' | '\n'))
}

fn is_operator(word: &str) -> bool {
    OPERATORS.contains(&word) || word == "2>&1" || word.trim_start_matches(['1', '2', '&']) == ">/dev/null"
}

struct Splitter {
    cursor: Cursor,
    holes: usize,
}

impl Splitter {
    fn word(&mut self) -> Result<Vec<WordPart>, String> {
        let mut word = Vec::new();
        let mut is_quoted = false;
        while let Some(token) = self.cursor.next().filter(|token| !is_blank(*token)) {
            is_quoted |= matches!(token, Token::Char('\'' | '"' | '\\'));
            match token {
                Token::Char(quote @ ('\'' | '"')) => self.quoted(quote, &mut word)?,
                Token::Char('\\') => {
                    let escaped = self.cursor.next_verbatim().ok_or("the command ends in a backslash")?;
                    self.push(escaped, &mut word);
                }
                _ => self.push(token, &mut word),
            }
        }
        match &word[..] {
            [WordPart::Text(text)] if !is_quoted && is_operator(text) => Err(format!(
                "`{text}` needs a shell, and `command` runs none; use `shell(…)`, or quote it to pass it as an argument"
            )),
            _ => Ok(word),
        }
    }

    fn quoted(&mut self, quote: char, word: &mut Vec<WordPart>) -> Result<(), String> {
        if word.is_empty() {
            word.push(WordPart::Text(String::new()));
        }
        loop {
            let token = if quote == '"' { self.cursor.next() } else { self.cursor.next_verbatim() };
            match token.ok_or_else(|| format!("a {quote} in the command is not closed"))? {
                Token::Char(character) if character == quote => return Ok(()),
                Token::Char('\\') if quote == '"' => {
                    let escaped = self.cursor.next_verbatim();
                    if !matches!(escaped, Some(Token::Char('"' | '\\' | '$' | '`'))) {
                        self.push(Token::Char('\\'), word);
                    }
                    if let Some(escaped) = escaped {
                        self.push(escaped, word);
                    }
                }
                token => self.push(token, word),
            }
        }
    }

    fn push(&mut self, token: Token, word: &mut Vec<WordPart>) {
        match (token, word.last_mut()) {
            (Token::Char(character), Some(WordPart::Text(text))) => text.push(character),
            (Token::Char(character), _) => word.push(WordPart::Text(character.into())),
            (Token::Hole, _) => {
                word.push(WordPart::Hole(self.holes));
                self.holes += 1;
            }
        }
    }
}
