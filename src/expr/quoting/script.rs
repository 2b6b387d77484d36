//! Follows a shell script's commands and quotes far enough to know where each hole stands.
//!
//! The host's shell may be dash or bash. Where they would read the text differently, the scanner gives
//! up and refuses every later hole.
//!
//! A parser from a crate follows one shell, and so cannot tell where two would differ.

use super::cursor::{Cursor, Token};
use super::piece::{Piece, Quoting};

const MAX_DEPTH: usize = 50;
const IN_SUBSCRIPT: &str = "in an array's subscript, where bash evaluates it";
const IN_ARITHMETIC_TEST: &str = "in a `[[ … ]]` that compares numbers, where bash evaluates it";

/// The scanner cannot go on. Completes "a value cannot be quoted safely …".
pub struct Lost(pub &'static str);

pub struct HereDocument {
    pub delimiter: String,
    /// Nothing in the body is expanded.
    pub is_quoted: bool,
    /// It was opened with `<<-`.
    pub strips_tabs: bool,
}

pub struct Scanner {
    pub cursor: Cursor,
    pub holes: Vec<Result<Quoting, &'static str>>,
    /// How many expansions enclose the cursor.
    pub depth: usize,
    /// Here-documents whose bodies start on the next line.
    pub awaited: Vec<HereDocument>,
    pub lexemes: Vec<Lexeme>,
    /// The current word, without its quotes.
    pub text: String,
    /// What `text` has for an expansion, in place of how it is written.
    pub placeholder: Option<&'static str>,
}

/// Comments, here-documents and `((…))` leave none.
#[derive(PartialEq)]
pub enum Lexeme {
    Word(String),
    /// A blank, or one character of an operator.
    Mark(char),
    /// The start of `$(…)` or of backticks. A `)` ends it, and the word that holds it comes after that.
    Substitution,
}

/// What is known of one list of commands: the script, or the inside of a `$(…)`.
#[derive(Default)]
#[expect(clippy::struct_excessive_bools, reason = "each tracks a separate piece of syntax")]
struct Commands {
    /// The current word, with `"` for each part that is not plain text.
    word: String,
    earlier_words: [String; 2],
    open_parentheses: usize,
    /// The word follows a `<` or `>`.
    is_redirected: bool,
    /// Between the parentheses of `name=(…)`.
    in_array: bool,
    /// The word has a `[` where bash would read on to the `]`, even past blanks and operators.
    has_subscript: bool,
    /// These three count the holes before each open `[`, an open `[[` and the word after a `>&`.
    open_brackets: Vec<usize>,
    open_test: Option<usize>,
    descriptor: Option<usize>,
    test_is_arithmetic: bool,
}

pub fn ends_word(character: char) -> bool {
    " \t\n;&|()<>".contains(character)
}

impl Scanner {
    fn new(pieces: &[Piece], placeholder: Option<&'static str>) -> Self {
        let cursor = Cursor::new(pieces);
        Self {
            cursor,
            holes: vec![],
            depth: 0,
            awaited: vec![],
            lexemes: vec![],
            text: String::new(),
            placeholder,
        }
    }

    /// Those up to where it gives up.
    pub fn lexemes(script: &str, placeholder: Option<&'static str>) -> Vec<Lexeme> {
        let mut scanner = Self::new(&[Piece::Text(script)], placeholder);
        _ = scanner.commands();
        scanner.lexemes
    }

    pub fn scan(pieces: &[Piece]) -> Vec<Result<Quoting, String>> {
        let mut scanner = Self::new(pieces, None);
        if let Err(Lost(place)) = scanner.commands() {
            let count = pieces.iter().filter(|piece| matches!(piece, Piece::Hole)).count();
            scanner.holes.resize(count, Err(place));
        }
        let explain = |place| format!("a value cannot be quoted safely {place}");
        scanner.holes.into_iter().map(|hole| hole.map_err(explain)).collect()
    }

    pub fn refuse_from(&mut self, first: usize, place: &'static str) {
        self.holes[first..].fill(Err(place));
    }

    /// Scans something that opens and closes. If that fails, the holes inside it were not understood either.
    pub fn nested(&mut self, scan: impl FnOnce(&mut Self) -> Result<(), Lost>) -> Result<(), Lost> {
        if self.depth == MAX_DEPTH {
            return Err(Lost("in a script that is nested this deeply"));
        }
        let first = self.holes.len();
        self.depth += 1;
        let outcome = scan(self);
        self.depth -= 1;
        outcome.inspect_err(|Lost(place)| self.refuse_from(first, place))
    }

    /// Scans to the end of the script, or past the `)` of the `$(` that was just read.
    pub fn commands(&mut self) -> Result<(), Lost> {
        let mut state = Commands::default();
        self.command_list(&mut state).inspect_err(|Lost(place)| {
            // Whether these holes are safe depends on text that was not reached.
            let undecided = state.open_brackets.iter().chain(&state.open_test).chain(&state.descriptor);
            self.refuse_from(undecided.min().map_or(self.holes.len(), |first| *first), place);
        })
    }

    fn command_list(&mut self, state: &mut Commands) -> Result<(), Lost> {
        let awaited_outside = self.awaited.len();
        let mut previous = Token::Char('\n');
        while let Some(token) = self.cursor.next() {
            match token {
                Token::Char('#') if state.word.is_empty() => self.comment(previous)?,
                Token::Char(mark) if ends_word(mark) => {
                    // After a syntax error there, bash carries on at the next line, even inside quotes.
                    if state.in_array && !matches!(mark, ' ' | '\t' | '\n' | ')') {
                        return Err(Lost("after an operator inside `name=(…)`"));
                    }
                    state.in_array =
                        if mark == '(' { state.word.ends_with('=') } else { state.in_array && mark != ')' };
                    self.end_word(state)?;
                    let closes = mark == ')' && state.open_parentheses == 0 && self.depth > 0;
                    if (closes && self.awaited.len() > awaited_outside)
                        || (mark == '\n' && awaited_outside > 0)
                    {
                        return Err(Lost("after a here-document that starts across the edge of a `$(…)`"));
                    }
                    if closes {
                        self.lexemes.push(Lexeme::Mark(mark));
                        return Ok(());
                    }
                    self.operator(mark, state)?;
                    self.text.clear();
                }
                _ => self.word_part(token, state)?,
            }
            previous = token;
        }
        self.end_word(state)?;
        if self.depth > 0 { Err(Lost("after a `$(` that is not closed")) } else { Ok(()) }
    }

    fn operator(&mut self, mark: char, state: &mut Commands) -> Result<(), Lost> {
        state.is_redirected =
            matches!(mark, '<' | '>') || (state.is_redirected && !matches!(mark, '(' | '\n'));
        if mark == '(' && !state.in_array && self.cursor.take('(') {
            return self.arithmetic(true);
        }
        // bash's `<<<` takes an ordinary word.
        let is_double = mark == '<' && self.cursor.take('<');
        if is_double && !self.cursor.take('<') {
            return self.here_document_delimiter();
        }
        self.lexemes.push(Lexeme::Mark(mark));
        match mark {
            '\n' => self.here_document_bodies()?,
            '(' => state.open_parentheses += 1,
            ')' => state.open_parentheses = state.open_parentheses.saturating_sub(1),
            '<' | '>' if !is_double && self.cursor.take('&') => state.descriptor = Some(self.holes.len()),
            _ => {}
        }
        Ok(())
    }

    fn word_part(&mut self, token: Token, state: &mut Commands) -> Result<(), Lost> {
        match token {
            Token::Hole => {
                let is_last = self
                    .cursor
                    .peek()
                    .is_none_or(|next| matches!(next, Token::Char(mark) if ends_word(mark)));
                let is_whole = is_last && state.word.is_empty() && !state.is_redirected;
                self.holes.push(Ok(if is_whole { Quoting::Bare } else { Quoting::InWord }));
            }
            Token::Char('\'') => self.single_quotes()?,
            Token::Char('"') => self.double_quotes()?,
            Token::Char('\\') if state.in_array && self.depth > 0 => {
                return Err(Lost("after a backslash in an array inside `$(…)`, which bash misreads"));
            }
            Token::Char(mark @ ('\\' | '$' | '`')) => self.expansion(mark, false)?,
            Token::Char(plain) => {
                if plain == '[' {
                    let is_name = state.word.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
                    state.has_subscript |= is_name && (state.in_array || !state.word.is_empty());
                    state.open_brackets.push(self.holes.len());
                } else if plain == ']'
                    && let Some(first) = state.open_brackets.pop()
                    && matches!(self.cursor.peek(), Some(Token::Char('=' | '+' | '}')))
                {
                    self.refuse_from(first, IN_SUBSCRIPT);
                }
                state.word.push(plain);
                self.text.push(plain);
                return Ok(());
            }
        }
        state.word.push('"');
        Ok(())
    }

    fn end_word(&mut self, state: &mut Commands) -> Result<(), Lost> {
        if std::mem::take(&mut state.has_subscript) && !state.open_brackets.is_empty() {
            return Err(Lost("after `name[` with no `]` in the same word; quote the `[`"));
        }
        state.open_brackets.clear();
        let word = std::mem::take(&mut state.word);
        if word.is_empty() {
            return Ok(());
        }
        self.lexemes.push(Lexeme::Word(std::mem::take(&mut self.text)));
        match word.as_str() {
            // The `)` after a pattern would look like the end of the substitution.
            "in" if self.depth > 0 && state.earlier_words[0] == "case" => {
                return Err(Lost("in or after a `case` inside `$(…)`"));
            }
            "[[" if state.open_test.is_none() => {
                (state.open_test, state.test_is_arithmetic) = (Some(self.holes.len()), false);
            }
            "-eq" | "-ne" | "-lt" | "-le" | "-gt" | "-ge" | "-v" => state.test_is_arithmetic = true,
            "]]" => {
                if let Some(first) = state.open_test.take().filter(|_| state.test_is_arithmetic) {
                    self.refuse_from(first, IN_ARITHMETIC_TEST);
                }
            }
            _ => {}
        }
        if let Some(first) = state.descriptor.take() {
            self.refuse_from(first, "after `>&` or `<&`, where bash expands it twice");
        }
        state.is_redirected = false;
        state.earlier_words = [std::mem::take(&mut state.earlier_words[1]), word];
        Ok(())
    }

    fn comment(&mut self, previous: Token) -> Result<(), Lost> {
        // In bash these can be in the middle of a word, as in `<(a)#b` or `@(a|#b)`.
        if matches!(previous, Token::Char('(' | ')' | '|')) {
            return Err(Lost("after a `#` that may or may not start a comment"));
        }
        for _ in self.cursor.rest_of_line().chars() {
            if self.cursor.next_verbatim() == Some(Token::Hole) {
                self.holes.push(Err("in a comment"));
            }
        }
        Ok(())
    }

    pub fn single_quotes(&mut self) -> Result<(), Lost> {
        self.nested(|scanner| {
            loop {
                match scanner.cursor.next_verbatim().ok_or(Lost("after a ' that is not closed"))? {
                    Token::Char('\'') => return Ok(()),
                    Token::Hole => scanner.holes.push(Ok(Quoting::SingleQuotes)),
                    Token::Char(plain) => scanner.text.push(plain),
                }
            }
        })
    }

    pub fn double_quotes(&mut self) -> Result<(), Lost> {
        self.nested(|scanner| {
            loop {
                match scanner.cursor.next().ok_or(Lost("after a \" that is not closed"))? {
                    Token::Char('"') => return Ok(()),
                    Token::Hole => scanner.holes.push(Ok(Quoting::DoubleQuotes)),
                    Token::Char(mark) => scanner.expansion(mark, true)?,
                }
            }
        })
    }
}
