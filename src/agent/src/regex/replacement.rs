use fancy_regex::{Captures, Regex};

use super::escapes::{self, Cursor, Numeric};

/// A replacement in Python's syntax: `\1`, `\g<1>`, `\g<name>`, `\n` and so on. `$` is plain text.
#[derive(Debug)]
pub struct Replacement(Vec<Part>);

#[derive(Debug)]
enum Part {
    Character(char),
    Group(usize),
}

impl Replacement {
    /// Fails on a bad escape, or on a group that the regex lacks.
    pub fn parse(regex: &Regex, text: &str) -> Result<Self, String> {
        let mut parts = Vec::new();
        read(regex, Cursor(text), &mut parts).map_err(|reason| format!("bad replacement: {reason}"))?;
        Ok(Self(parts))
    }

    /// A group that took no part in the match is empty.
    pub fn expand(&self, captures: &Captures<str>, result: &mut String) {
        for part in &self.0 {
            match *part {
                Part::Character(character) => result.push(character),
                Part::Group(group) => result.push_str(captures.get(group).map_or("", |group| group.as_str())),
            }
        }
    }
}

fn read(regex: &Regex, mut cursor: Cursor, parts: &mut Vec<Part>) -> Result<(), String> {
    let group = |name: &str| {
        let numbered = name.parse().ok().filter(|&number| number < regex.captures_len());
        let found = numbered.or_else(|| regex.capture_names().position(|known| known == Some(name)));
        found.map(Part::Group).ok_or_else(|| format!("the pattern has no group `{name}`"))
    };
    while let Some(character) = cursor.next() {
        let part = if character != '\\' {
            Part::Character(character)
        } else if cursor.eat("g<") {
            group(cursor.until('>')?)?
        } else {
            match cursor.numeric()? {
                Some(Numeric::Character(character)) => Part::Character(character),
                Some(Numeric::Group(number @ 10..)) => group(&number.to_string()).map_err(|reason| {
                    format!(
                        r"{reason}; write `\g<{}>{}` for a group and then a digit",
                        number / 10,
                        number % 10
                    )
                })?,
                Some(Numeric::Group(number)) => group(&number.to_string())?,
                None => match cursor.escaped()? {
                    '\\' => Part::Character('\\'),
                    letter if letter.is_ascii_alphabetic() => Part::Character(escapes::control(letter)?),
                    other => {
                        parts.push(Part::Character('\\'));
                        Part::Character(other)
                    }
                },
            }
        };
        parts.push(part);
    }
    Ok(())
}
