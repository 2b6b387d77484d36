use super::piece::Piece;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Token {
    Char(char),
    Hole,
}

/// Reads the pieces one character or hole at a time.
pub struct Cursor {
    tokens: Vec<Token>,
    at: usize,
}

impl Cursor {
    pub fn new(pieces: &[Piece]) -> Self {
        let mut tokens = Vec::new();
        for piece in pieces {
            match piece {
                Piece::Text(text) => tokens.extend(text.chars().map(Token::Char)),
                Piece::Hole => tokens.push(Token::Hole),
            }
        }
        Self { tokens, at: 0 }
    }

    pub fn position(&self) -> usize {
        self.at
    }

    pub fn since(&self, position: usize) -> &[Token] {
        &self.tokens[position..self.at]
    }

    /// The next token, where a backslash before a newline means nothing special.
    pub fn next_verbatim(&mut self) -> Option<Token> {
        let token = self.tokens.get(self.at).copied();
        self.at += usize::from(token.is_some());
        token
    }

    /// Looks past line continuations, which a shell drops even in the middle of an operator.
    pub fn peek(&mut self) -> Option<Token> {
        while self.tokens[self.at..].starts_with(&[Token::Char('\\'), Token::Char('\n')]) {
            self.at += 2;
        }
        self.tokens.get(self.at).copied()
    }

    pub fn next(&mut self) -> Option<Token> {
        self.peek();
        self.next_verbatim()
    }

    pub fn take(&mut self, wanted: char) -> bool {
        let found = self.peek() == Some(Token::Char(wanted));
        self.at += usize::from(found);
        found
    }

    /// Stops at a line continuation too.
    pub fn skip_while(&mut self, is_skipped: impl Fn(char) -> bool) {
        self.at += characters(&self.tokens[self.at..]).take_while(|character| is_skipped(*character)).count();
    }

    pub fn text_since(&self, position: usize) -> String {
        characters(self.since(position)).collect()
    }

    pub fn rest_of_line(&self) -> String {
        characters(&self.tokens[self.at..]).take_while(|character| *character != '\n').collect()
    }
}

/// With NUL for each hole.
fn characters(tokens: &[Token]) -> impl Iterator<Item = char> {
    tokens.iter().map(|token| if let Token::Char(character) = token { *character } else { '\0' })
}
