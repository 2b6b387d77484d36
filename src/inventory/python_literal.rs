//! The values of an INI inventory, which Ansible reads as Python literals where it can.

use crate::value::Value;

const MAX_DEPTH: usize = 100;

/// `None` if the text is no literal, and so is a plain string. Tuples and sets become lists.
pub fn parse(text: &str) -> Option<Value> {
    let mut reader = Reader { rest: text, depth: 0 };
    let first = reader.value()?;
    let mut items = vec![first.clone()];
    let mut is_tuple = false;
    while !reader.is_at_end() {
        is_tuple = reader.take(",").then_some(true)?;
        if !reader.is_at_end() {
            items.push(reader.value()?);
        }
    }
    Some(if is_tuple { items.into() } else { first })
}

struct Reader<'a> {
    rest: &'a str,
    depth: usize,
}

impl Reader<'_> {
    fn skip_blanks(&mut self) {
        self.rest = self.rest.trim_start_matches([' ', '\t']);
    }

    fn is_at_end(&mut self) -> bool {
        self.skip_blanks();
        self.rest.is_empty() || self.rest.starts_with('#')
    }

    fn take(&mut self, token: &str) -> bool {
        self.skip_blanks();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn value(&mut self) -> Option<Value> {
        if self.take("[") {
            self.separated("]", Self::value).map(|(items, _)| items.into())
        } else if self.take("(") {
            let (mut items, has_comma) = self.separated(")", Self::value)?;
            if has_comma || items.is_empty() { Some(items.into()) } else { items.pop() }
        } else if self.take("{") {
            self.map_or_set()
        } else if let Some(mut text) = self.string() {
            text.extend(std::iter::from_fn(|| self.string()));
            Some(text.into())
        } else if self.take("True") {
            Some(true.into())
        } else if self.take("False") {
            Some(false.into())
        } else if self.take("None") {
            Some(().into())
        } else {
            self.number()
        }
    }

    /// The items up to `close`, and whether there was a comma.
    fn separated<T>(&mut self, close: &str, item: impl Fn(&mut Self) -> Option<T>) -> Option<(Vec<T>, bool)> {
        self.depth = Some(self.depth + 1).filter(|depth| *depth <= MAX_DEPTH)?;
        let (mut items, mut commas) = (Vec::new(), 0);
        while !self.take(close) {
            if commas < items.len() {
                return None;
            }
            items.push(item(self)?);
            commas += usize::from(self.take(","));
        }
        self.depth -= 1;
        Some((items, commas > 0))
    }

    fn map_or_set(&mut self) -> Option<Value> {
        let (entries, _) = self.separated("}", |reader| {
            // This also keeps `{{ 1 }}` a template.
            let key = reader.value().filter(|key| key.as_object().is_none())?;
            Some((key, if reader.take(":") { Some(reader.value()?) } else { None }))
        })?;
        if !entries.is_empty() && entries.iter().all(|(_, item)| item.is_none()) {
            return Some(entries.into_iter().map(|(key, _)| key).collect());
        }
        let pairs: Option<Vec<_>> = entries.into_iter().map(|(key, item)| Some((key, item?))).collect();
        pairs.map(Value::from_pairs)
    }

    /// Consumes nothing unless a whole string is there.
    fn string(&mut self) -> Option<String> {
        self.skip_blanks();
        let is_raw = self.rest.starts_with(['r', 'R']);
        let quoted = self.rest.strip_prefix(['r', 'R', 'u', 'U', 'b', 'B']).unwrap_or(self.rest);
        let quote = ["'''", "\"\"\"", "'", "\""].into_iter().find(|quote| quoted.starts_with(quote))?;
        let mut characters = quoted[quote.len()..].chars();
        let mut text = String::new();
        while !characters.as_str().starts_with(quote) {
            match characters.next()? {
                '\\' if is_raw => text.extend(['\\', characters.next()?]),
                '\\' => text.push(escape(&mut characters)?),
                other => text.push(other),
            }
        }
        self.rest = &characters.as_str()[quote.len()..];
        Some(text)
    }

    fn number(&mut self) -> Option<Value> {
        let is_negative = self.take("-");
        if !is_negative {
            self.take("+");
        }
        self.skip_blanks();
        let is_part = |character: char| character.is_ascii_alphanumeric() || "._+-".contains(character);
        let (written, rest) =
            self.rest.split_at(self.rest.find(|next| !is_part(next)).unwrap_or(self.rest.len()));
        self.rest = rest;
        let written = written.to_ascii_lowercase();
        let (radix, digits) = match written.split_at_checked(2) {
            Some(("0x", digits)) => (16, digits),
            Some(("0o", digits)) => (8, digits),
            Some(("0b", digits)) => (2, digits),
            _ => (10, written.as_str()),
        };
        let is_digit = |character: char| character.is_digit(radix);
        let underscores_join_digits = digits.match_indices('_').all(|(at, _)| {
            (digits[..at].ends_with(is_digit) || (at == 0 && radix != 10))
                && digits[at + 1..].starts_with(is_digit)
        });
        let digits = digits.replace('_', "");
        if !underscores_join_digits || !digits.starts_with(|first| is_digit(first) || first == '.') {
            return None;
        }
        if radix == 10 && !digits.chars().all(is_digit) {
            return digits.parse().ok().map(|size: f64| Value::from(if is_negative { -size } else { size }));
        }
        let size = i128::from_str_radix(&digits, radix).ok()?;
        // Python refuses a leading zero, so a mode such as 0644 stays text.
        if radix == 10 && size != 0 && digits.starts_with('0') {
            return None;
        }
        let number = if is_negative { -size } else { size };
        Some(i64::try_from(number).map_or_else(|_| number.into(), Value::from))
    }
}

/// The character meant by what follows a backslash. An unknown escape keeps the backslash.
fn escape(characters: &mut std::str::Chars) -> Option<char> {
    let rest = characters.as_str();
    let octal_digits = rest.chars().take(3).take_while(|digit| digit.is_digit(8)).count();
    let (digits, radix) = match characters.next()? {
        'x' => (1..3, 16),
        'u' => (1..5, 16),
        'U' => (1..9, 16),
        '0'..='7' => (0..octal_digits, 8),
        letter => {
            let known =
                "\\'\"abfnrtv".find(letter).and_then(|at| "\\'\"\x07\x08\x0c\n\r\t\x0b".chars().nth(at));
            if known.is_none() {
                *characters = rest.chars();
            }
            return known.or(Some('\\'));
        }
    };
    *characters = rest.get(digits.end..)?.chars();
    char::from_u32(u32::from_str_radix(rest.get(digits)?, radix).ok()?)
}
