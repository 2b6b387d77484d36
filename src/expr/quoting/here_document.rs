//! Here-documents: `<<EOF` and the lines up to `EOF`.

use super::cursor::Token;
use super::piece::Quoting;
use super::script::{HereDocument, Lost, Scanner, ends_word};

const UNCLEAR_DELIMITER: Lost = Lost("in or after a here-document's delimiter that is not a plain word");
const UNCLEAR_END: Lost = Lost("after a here-document whose end shells find in different places");

impl Scanner {
    /// After `<<`.
    pub fn here_document_delimiter(&mut self) -> Result<(), Lost> {
        let strips_tabs = self.cursor.take('-');
        while self.cursor.take(' ') || self.cursor.take('\t') {}
        let mut document = HereDocument { delimiter: String::new(), is_quoted: false, strips_tabs };
        let mut quote = None;
        loop {
            match self.cursor.peek() {
                None if quote.is_none() => break,
                Some(Token::Char(mark)) if quote.is_none() && ends_word(mark) && mark != '(' => break,
                Some(Token::Char(mark @ ('\'' | '"'))) if quote.is_none_or(|open| open == mark) => {
                    quote = quote.xor(Some(mark));
                    document.is_quoted = true;
                }
                Some(Token::Char('\\')) if !document.is_quoted && document.delimiter.is_empty() => {
                    document.is_quoted = true;
                    self.cursor.next();
                    if matches!(self.cursor.peek(), Some(Token::Char(plain)) if plain.is_alphanumeric()) {
                        continue;
                    }
                    return Err(UNCLEAR_DELIMITER);
                }
                Some(Token::Char(plain)) if plain.is_alphanumeric() || "_-.!+=:%@/ ".contains(plain) => {
                    document.delimiter.push(plain);
                }
                _ => return Err(UNCLEAR_DELIMITER),
            }
            self.cursor.next();
        }
        if document.delimiter.is_empty() {
            return Err(UNCLEAR_DELIMITER);
        }
        self.awaited.push(document);
        Ok(())
    }

    /// At the start of a line.
    pub fn here_document_bodies(&mut self) -> Result<(), Lost> {
        for document in std::mem::take(&mut self.awaited) {
            let first = self.holes.len();
            let outcome = self.body(&document);
            if document.is_quoted {
                self.refuse_from(first, "in a here-document with a quoted delimiter; remove those quotes");
            } else if self.depth > 0 {
                // Older versions of bash look for quotes and brackets in such a body.
                self.refuse_from(first, "in a here-document inside `$(…)`");
            }
            outcome?;
        }
        Ok(())
    }

    fn body(&mut self, document: &HereDocument) -> Result<(), Lost> {
        let mut is_continued = false;
        loop {
            let line = self.cursor.rest_of_line();
            let line = if document.strips_tabs { line.trim_start_matches('\t') } else { &line };
            // bash joins continued lines before it compares, and also ends at `EOF)` inside `$(…)`.
            let is_last = line == document.delimiter;
            if (is_continued && document.delimiter.ends_with(line))
                || (self.depth > 0 && !is_last && line.starts_with(&document.delimiter))
            {
                return Err(UNCLEAR_END);
            }
            match self.body_line(!document.is_quoted)? {
                Some(continues) if !is_last => is_continued = continues,
                _ => return Ok(()),
            }
        }
    }

    /// Whether the line ends in a continuation; `None` at the end of the script.
    fn body_line(&mut self, expands: bool) -> Result<Option<bool>, Lost> {
        while let Some(token) = self.cursor.next_verbatim() {
            match token {
                Token::Char('\n') => return Ok(Some(false)),
                Token::Hole => self.holes.push(Ok(Quoting::HereDocument)),
                Token::Char(mark @ ('\\' | '$' | '`')) if expands => {
                    let (start, first) = (self.cursor.position(), self.holes.len());
                    self.expansion(mark, true)?;
                    // A line of the value could be the delimiter, whatever quotes are around it.
                    for hole in self.holes[first..].iter_mut().filter(|hole| hole.is_ok()) {
                        *hole = Err("inside `$(…)` in a here-document; put it in a shell variable first");
                    }
                    if self.cursor.since(start).contains(&Token::Char('\n')) {
                        return if mark == '\\' { Ok(Some(true)) } else { Err(UNCLEAR_END) };
                    }
                }
                Token::Char(_) => {}
            }
        }
        Ok(None)
    }
}
