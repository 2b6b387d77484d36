//! Rewrites a Python pattern so that fancy-regex reads it as Python would.

use std::fmt::Write;

use super::escapes::{self, Cursor, Numeric};

pub(super) fn to_fancy(pattern: &str) -> Result<String, String> {
    let mut translator = Translator {
        cursor: Cursor(pattern),
        out: String::new(),
        flags: Flags::default(),
        outer: Vec::new(),
    };
    while let Some(character) = translator.cursor.next() {
        translator.item(character)?;
    }
    if translator.outer.is_empty() { Ok(translator.out) } else { Err("a closing `)` is missing".into()) }
}

/// The flags that the translation itself depends on.
#[derive(Clone, Copy, Default)]
struct Flags {
    ascii: bool,
    multiline: bool,
    verbose: bool,
}

struct Translator<'a> {
    cursor: Cursor<'a>,
    out: String,
    flags: Flags,
    /// The flags to go back to at the end of each open group.
    outer: Vec<Flags>,
}

/// What an escape stands for, inside brackets or out.
enum Member {
    Character(char),
    Set(String),
}

impl Translator<'_> {
    fn item(&mut self, character: char) -> Result<(), String> {
        match character {
            '\\' => self.escape()?,
            '[' => self.class()?,
            '(' => self.open_group()?,
            ')' => {
                self.flags = self.outer.pop().ok_or(r"a `)` closes nothing; write `\)` for a literal one")?;
                self.out.push(')');
            }
            '{' => self.brace()?,
            '$' if !self.flags.multiline => self.out.push_str(r"(?=\n?\z)"),
            '#' if self.flags.verbose => {
                self.cursor.0 = self.cursor.0.split_once('\n').map_or("", |cut| cut.1);
            }
            ' ' | '\t'..='\r' if self.flags.verbose => {}
            '.' | '^' | '$' | '*' | '+' | '?' | '|' => self.out.push(character),
            _ => self.push(&Member::Character(character)),
        }
        Ok(())
    }

    fn push(&mut self, member: &Member) {
        match *member {
            Member::Set(ref set) => self.out.push_str(set),
            Member::Character(character) if character.is_alphanumeric() => self.out.push(character),
            Member::Character(character) => drop(write!(self.out, r"\x{{{:x}}}", u32::from(character))),
        }
    }

    fn escape(&mut self) -> Result<(), String> {
        const WORD_EDGE: &str = "(?:(?<=[[:word:]])(?![[:word:]])|(?<![[:word:]])(?=[[:word:]]))";
        let member = match self.cursor.numeric()? {
            Some(Numeric::Character(character)) => Member::Character(character),
            Some(Numeric::Group(number)) => Member::Set(format!(r"\k<{number}>")),
            None => match self.cursor.escaped()? {
                'Z' | 'z' => Member::Set(r"\z".into()),
                'b' if self.flags.ascii => Member::Set(WORD_EDGE.into()),
                'B' if self.flags.ascii => Member::Set(format!("(?!{WORD_EDGE})")),
                letter @ ('A' | 'b' | 'B') => Member::Set(format!(r"\{letter}")),
                other => self.escaped_member(other)?,
            },
        };
        self.push(&member);
        Ok(())
    }

    fn escaped_member(&mut self, letter: char) -> Result<Member, String> {
        let ascii_set =
            |name| Member::Set(format!("[{}[:{name}:]]", if letter.is_uppercase() { "^" } else { "" }));
        Ok(match letter {
            'd' | 'D' if self.flags.ascii => ascii_set("digit"),
            's' | 'S' if self.flags.ascii => ascii_set("space"),
            'w' | 'W' if self.flags.ascii => ascii_set("word"),
            'd' | 'D' | 's' | 'S' | 'w' | 'W' => Member::Set(format!(r"\{letter}")),
            'x' => self.hexadecimal(letter, 2)?,
            'u' => self.hexadecimal(letter, 4)?,
            'U' => self.hexadecimal(letter, 8)?,
            'N' => return Err(r"`\N{…}` is not supported; write the character itself".into()),
            _ if letter.is_ascii_alphanumeric() => Member::Character(escapes::control(letter)?),
            _ => Member::Character(letter),
        })
    }

    fn hexadecimal(&mut self, letter: char, length: usize) -> Result<Member, String> {
        let whole = self.cursor.count_digits(16, length) == length;
        let character = self.cursor.number(16, length).filter(|_| whole).and_then(char::from_u32);
        character
            .map(Member::Character)
            .ok_or_else(|| format!(r"`\{letter}` needs {length} hexadecimal digits that name a character"))
    }

    fn class(&mut self) -> Result<(), String> {
        self.out.push_str(if self.cursor.eat("^") { "[^" } else { "[" });
        // A `]` that comes first is a member, so the test is at the end.
        loop {
            let first = self.class_member()?;
            self.push(&first);
            if !self.cursor.0.starts_with("-]") && self.cursor.eat("-") {
                let last = self.class_member()?;
                if !matches!((&first, &last), (Member::Character(low), Member::Character(high)) if low <= high)
                {
                    return Err(r"bad character range; write `\-` for a literal dash".into());
                }
                self.out.push('-');
                self.push(&last);
            }
            if self.cursor.eat("]") {
                self.out.push(']');
                return Ok(());
            }
        }
    }

    fn class_member(&mut self) -> Result<Member, String> {
        match self.cursor.next().ok_or("a closing `]` is missing")? {
            '\\' if self.cursor.count_digits(8, 1) == 1 => self.cursor.octal().map(Member::Character),
            '\\' => self.cursor.escaped().and_then(|letter| self.escaped_member(letter)),
            character => Ok(Member::Character(character)),
        }
    }

    /// A `{` that starts no repetition is plain text.
    fn brace(&mut self) -> Result<(), String> {
        let length = self.cursor.0.find(|c: char| !c.is_ascii_digit() && c != ',').unwrap_or(0);
        let (inside, rest) = self.cursor.0.split_at(length);
        let (least, most) = inside.split_once(',').unwrap_or((inside, inside));
        let Some(rest) = rest.strip_prefix('}').filter(|_| !inside.is_empty() && !most.contains(',')) else {
            self.push(&Member::Character('{'));
            return Ok(());
        };
        if matches!((least.parse::<u64>(), most.parse::<u64>()), (Ok(least), Ok(most)) if least > most) {
            return Err(format!("`{{{inside}}}` has its larger number first"));
        }
        self.cursor.0 = rest;
        let _ = write!(self.out, "{{{least:0>1},{most}}}");
        Ok(())
    }

    fn open_group(&mut self) -> Result<(), String> {
        if self.cursor.eat("?#") {
            return self.cursor.until(')').map(drop);
        }
        if self.cursor.eat("?P=") {
            let _ = write!(self.out, "(?P={})", self.cursor.until(')')?);
            return Ok(());
        }
        self.outer.push(self.flags);
        if self.cursor.eat("?P<") {
            let _ = write!(self.out, "(?P<{}>", self.cursor.until('>')?);
        } else if self.cursor.eat("?(") {
            let _ = match self.cursor.until(')')? {
                number if number.parse::<usize>().is_ok() => write!(self.out, "(?({number})"),
                name => write!(self.out, "(?(<{name}>)"),
            };
        } else if let Some(kind) =
            ["?:", "?=", "?!", "?<=", "?<!", "?>"].iter().find(|kind| self.cursor.eat(kind))
        {
            let _ = write!(self.out, "({kind}");
        } else if self.cursor.eat("?") {
            self.inline_flags()?;
        } else if self.cursor.0.starts_with('*') {
            return Err("a `*` has nothing to repeat".into());
        } else {
            self.out.push('(');
        }
        Ok(())
    }

    fn inline_flags(&mut self) -> Result<(), String> {
        let (mut on, mut kept) = (true, String::new());
        let scoped = loop {
            match self.cursor.next().ok_or("a closing `)` is missing")? {
                ':' => break true,
                ')' => break false,
                'a' => self.flags.ascii = on,
                'u' => self.flags.ascii = false,
                'x' => self.flags.verbose = on,
                flag @ ('i' | 'm' | 's' | '-') => {
                    on &= flag != '-';
                    self.flags.multiline = if flag == 'm' { on } else { self.flags.multiline };
                    kept.push(flag);
                }
                '<' => return Err("a named group is written `(?P<name>…)`".into()),
                other => return Err(format!("`{other}` after `(?` is not a flag")),
            }
        };
        let kept = kept.trim_end_matches('-');
        if scoped {
            let _ = write!(self.out, "(?{kept}:");
        } else {
            self.outer.pop();
            if !kept.is_empty() {
                let _ = write!(self.out, "(?{kept})");
            }
        }
        Ok(())
    }
}
