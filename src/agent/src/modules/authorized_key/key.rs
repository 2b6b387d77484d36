use std::collections::BTreeSet;
use std::fmt;

/// One line of `authorized_keys`.
pub struct Key<'a> {
    pub options: &'a str,
    kind: &'a str,
    /// Two lines with the same one are about the same key.
    pub data: &'a str,
    pub comment: &'a str,
}

impl<'a> Key<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let is_kind = |word: &str| {
            ["ssh-", "ecdsa-", "sk-", "rsa-", "webauthn-"].iter().any(|start| word.starts_with(start))
        };
        let (first, rest) = word(Some(line.trim()).filter(|line| !line.starts_with('#'))?);
        let (options, (kind, rest)) = if is_kind(first) { ("", (first, rest)) } else { (first, word(rest)) };
        let (data, comment) = word(rest);
        (is_kind(kind) && !data.is_empty()).then_some(Self { options, kind, data, comment })
    }

    /// The order of options means nothing.
    pub fn equals(&self, other: &Self) -> bool {
        (self.kind, self.data, self.comment) == (other.kind, other.data, other.comment)
            && self.option_set() == other.option_set()
    }

    fn option_set(&self) -> BTreeSet<&'a str> {
        let (mut options, mut rest) = (BTreeSet::new(), self.options);
        while !rest.is_empty() {
            let option;
            (option, rest) = split_unquoted(rest, &[',']);
            options.insert(option);
        }
        options
    }
}

/// As in Ansible, a space follows the key even if no comment does.
impl fmt::Display for Key<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let space = if self.options.is_empty() { "" } else { " " };
        write!(formatter, "{}{space}{} {} {}", self.options, self.kind, self.data, self.comment)
    }
}

fn word(text: &str) -> (&str, &str) {
    let (word, rest) = split_unquoted(text, &[' ', '\t']);
    (word, rest.trim_start())
}

/// At the first separator that is not in double quotes.
fn split_unquoted<'a>(text: &'a str, separators: &[char]) -> (&'a str, &'a str) {
    let (mut quoted, mut escaped) = (false, false);
    let mut separates = |character: char| {
        quoted ^= character == '"' && !escaped;
        escaped = character == '\\';
        !quoted && separators.contains(&character)
    };
    let found = text.char_indices().find(|(_, character)| separates(*character));
    found.map_or((text, ""), |(index, _)| (&text[..index], &text[index + 1..]))
}
