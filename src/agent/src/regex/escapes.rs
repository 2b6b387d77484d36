//! The backslash escapes that patterns and replacements share.

/// The text that is still to be read.
pub(super) struct Cursor<'a>(pub &'a str);

/// What a backslash and digits stand for.
pub(super) enum Numeric {
    Character(char),
    Group(usize),
}

impl<'a> Cursor<'a> {
    pub fn next(&mut self) -> Option<char> {
        let mut characters = self.0.chars();
        let next = characters.next();
        self.0 = characters.as_str();
        next
    }

    pub fn eat(&mut self, prefix: &str) -> bool {
        self.0.strip_prefix(prefix).map(|rest| self.0 = rest).is_some()
    }

    /// Reads past `end`, and gives what came before it.
    pub fn until(&mut self, end: char) -> Result<&'a str, String> {
        let (before, rest) = self.0.split_once(end).ok_or_else(|| format!("a closing `{end}` is missing"))?;
        self.0 = rest;
        Ok(before)
    }

    /// Reads at most `limit` digits, and gives their value.
    pub fn number(&mut self, radix: u32, limit: usize) -> Option<u32> {
        let (digits, rest) = self.0.split_at(self.count_digits(radix, limit));
        self.0 = rest;
        u32::from_str_radix(digits, radix).ok()
    }

    pub fn count_digits(&self, radix: u32, limit: usize) -> usize {
        self.0.chars().take(limit).take_while(|digit| digit.is_digit(radix)).count()
    }

    pub fn octal(&mut self) -> Result<char, String> {
        let byte = self.number(8, 3).and_then(|code| u8::try_from(code).ok());
        byte.map(char::from).ok_or_else(|| r"an octal escape must be from \0 to \377".to_owned())
    }

    /// After a backslash: a leading zero or three octal digits are a character, and other digits a group.
    pub fn numeric(&mut self) -> Result<Option<Numeric>, String> {
        if self.0.starts_with('0') || self.count_digits(8, 3) == 3 {
            return Ok(Some(Numeric::Character(self.octal()?)));
        }
        Ok(self.number(10, 2).map(|group| Numeric::Group(group as usize)))
    }

    /// The character after a backslash.
    pub fn escaped(&mut self) -> Result<char, String> {
        self.next().ok_or_else(|| r"it ends in a lone backslash; write `\\` for a literal one".to_owned())
    }
}

/// The control character that a backslash and this letter stand for.
pub(super) fn control(letter: char) -> Result<char, String> {
    Ok(match letter {
        'a' => '\x07',
        'b' => '\x08',
        'f' => '\x0c',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'v' => '\x0b',
        _ => return Err(format!(r"bad escape `\{letter}`; write `\\` for a literal backslash")),
    })
}
