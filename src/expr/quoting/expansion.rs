//! What a backslash, a `$` or a backtick starts. Of these, only `$(…)` can hold a value.

use super::cursor::Token;
use super::script::{Lexeme, Lost, Scanner};

const IN_BACKTICKS: &str = "between backticks; write `$(…)`";
const IN_PARAMETER: &str = "inside `${…}`; put it in a shell variable first";
const IN_ARITHMETIC: &str = "in shell arithmetic; compute it inside `{{ }}`";
const IN_ESCAPED_STRING: &str = "inside `$'…'`; close the quotes before it";

impl Scanner {
    /// Scans what `mark`, which was just read, starts. Any other character starts nothing.
    pub fn expansion(&mut self, mark: char, is_quoted: bool) -> Result<(), Lost> {
        match mark {
            '\\' => match self.cursor.next_verbatim() {
                Some(Token::Hole) => self.holes.push(Err("directly after a backslash; double the backslash")),
                Some(Token::Char(escaped)) => self.text.push(escaped),
                None => {}
            },
            '`' | '$' => {
                let (before, start) = (std::mem::take(&mut self.text), self.cursor.position());
                if mark == '$' { self.dollar(is_quoted) } else { self.backticks() }?;
                let written = || format!("{mark}{}", self.cursor.text_since(start));
                self.text = before + &self.placeholder.map_or_else(written, str::to_owned);
            }
            _ => self.text.push(mark),
        }
        Ok(())
    }

    fn backticks(&mut self) -> Result<(), Lost> {
        let start = self.cursor.position();
        self.refusing(IN_BACKTICKS, |scanner| scanner.skip_to('`', IN_BACKTICKS))?;
        let mut inside = self.cursor.text_since(start);
        inside.pop();
        self.lexemes.push(Lexeme::Substitution);
        self.lexemes.extend(Self::lexemes(&inside, self.placeholder));
        self.lexemes.push(Lexeme::Mark(')'));
        Ok(())
    }

    fn dollar(&mut self, is_quoted: bool) -> Result<(), Lost> {
        let is_process_id = self.cursor.take('$');
        match self.cursor.peek() {
            Some(Token::Hole) => {
                self.cursor.next();
                self.holes.push(Err("directly after `$`; write `\\$` for a dollar sign"));
                Ok(())
            }
            Some(Token::Char('(' | '{' | '[' | '\'')) if is_process_id => {
                Err(Lost("after `$$` and a bracket or quote"))
            }
            _ if self.cursor.take('(') => {
                if self.cursor.take('(') {
                    self.arithmetic(false)
                } else {
                    self.lexemes.push(Lexeme::Substitution);
                    self.nested(Self::commands)
                }
            }
            _ if self.cursor.take('{') => self.refusing(IN_PARAMETER, |scanner| scanner.parameter(is_quoted)),
            _ if self.cursor.take('[') => Err(Lost("in or after `$[…]`, which only some shells know")),
            _ if !is_quoted && self.cursor.take('\'') => {
                self.refusing(IN_ESCAPED_STRING, Self::escaped_string)
            }
            _ => {
                self.cursor.skip_while(|name| name.is_ascii_alphanumeric() || "_@*?".contains(name));
                Ok(())
            }
        }
    }

    fn refusing(
        &mut self,
        place: &'static str,
        scan: impl FnOnce(&mut Self) -> Result<(), Lost>,
    ) -> Result<(), Lost> {
        let first = self.holes.len();
        let outcome = self.nested(scan);
        self.refuse_from(first, place);
        outcome
    }

    /// Past the next `close` that has no backslash before it.
    fn skip_to(&mut self, close: char, place: &'static str) -> Result<(), Lost> {
        loop {
            match self.cursor.next_verbatim().ok_or(Lost(place))? {
                Token::Char('\\') => self.expansion('\\', true)?,
                Token::Char(character) if character == close => return Ok(()),
                Token::Char(_) => {}
                Token::Hole => self.holes.push(Err(place)),
            }
        }
    }

    fn escaped_string(&mut self) -> Result<(), Lost> {
        let start = self.cursor.position();
        self.skip_to('\'', IN_ESCAPED_STRING)?;
        // A shell without `$'…'` ends it at the first quote, escaped or not.
        if self.cursor.since(start).iter().filter(|token| **token == Token::Char('\'')).count() > 1 {
            return Err(Lost("after `\\'` inside `$'…'`, which shells read differently"));
        }
        Ok(())
    }

    fn parameter(&mut self, is_quoted: bool) -> Result<(), Lost> {
        // Recent versions of bash run commands in `${ …; }`.
        if matches!(self.cursor.peek(), Some(Token::Char(' ' | '\t' | '\n' | '|'))) {
            return Err(Lost(IN_PARAMETER));
        }
        loop {
            match self.cursor.next().ok_or(Lost(IN_PARAMETER))? {
                Token::Char('}') => return Ok(()),
                Token::Char('\'') if is_quoted => {
                    return Err(Lost("after a ' inside \"${…}\", which shells read differently"));
                }
                Token::Char('\'') => self.single_quotes()?,
                Token::Char('"') => self.double_quotes()?,
                Token::Char(mark) => self.expansion(mark, is_quoted)?,
                Token::Hole => self.holes.push(Err(IN_PARAMETER)),
            }
        }
    }

    /// After `$((`, or after the command `((`, which to dash is two subshells.
    pub fn arithmetic(&mut self, is_command: bool) -> Result<(), Lost> {
        const UNCLEAR: Lost =
            Lost("after a `((` that may or may not be arithmetic; write `( (` for subshells");
        self.refusing(IN_ARITHMETIC, |scanner| {
            let mut open = 0_usize;
            loop {
                match scanner.cursor.next().ok_or(UNCLEAR)? {
                    Token::Char('(') => open += 1,
                    Token::Char(')') if open > 0 => open -= 1,
                    Token::Char(')') => return scanner.cursor.take(')').then_some(()).ok_or(UNCLEAR),
                    Token::Char('\'' | '"') => return Err(UNCLEAR),
                    Token::Char('#' | '\n') if is_command => return Err(UNCLEAR),
                    Token::Char('<') if is_command && scanner.cursor.take('<') => return Err(UNCLEAR),
                    Token::Char(mark) => scanner.expansion(mark, true)?,
                    Token::Hole => scanner.holes.push(Err(IN_ARITHMETIC)),
                }
            }
        })
    }
}
