//! The programs that a `command` or `shell` step runs, and what is known of their arguments.

use super::trace::{Fact, Instance, Parts, UNKNOWN};
use crate::diag::Span;
use crate::expr::quoting::{self, Piece, WordPart};
use crate::expr::{Term, TermKind};
use crate::graph::{ArgumentValue, LinePiece, Step};

const SHELLS: [&str; 6] = ["sh", "bash", "dash", "ash", "ksh", "zsh"];
/// Programs that run the rest of their arguments.
const WRAPPERS: [&str; 11] =
    ["sudo", "doas", "env", "timeout", "nohup", "nice", "ionice", "exec", "command", "time", "chroot"];
/// While a script is split, its values are the characters from this one on, which are for private use.
const FIRST_HOLE: u32 = 0xf_0000;

pub struct Command<'a> {
    pub words: Vec<Word<'a>>,
    /// A shell reads it, so it may be a builtin.
    pub in_script: bool,
    pub feeds_pipe: bool,
    /// The script expects that it may fail.
    pub is_tested: bool,
}

#[derive(Clone)]
pub struct Word<'a> {
    pub fact: Fact<'a>,
    /// Of its first value, or else of the whole command.
    pub span: &'a Span,
}

impl<'a> Command<'a> {
    /// The program's name, without its directory.
    pub fn program(&self) -> Option<&str> {
        self.words.first()?.fact.known().next().map(base_name)
    }

    /// The arguments, if it runs one of these programs, directly or through the likes of `sudo`.
    pub fn arguments_of(&self, programs: &[&str]) -> Option<&[Word<'a>]> {
        let reach = if self.words.first()?.names(&WRAPPERS) { self.words.len() } else { 1 };
        let at = self.words[..reach].iter().position(|word| word.names(programs))?;
        Some(&self.words[at + 1..])
    }

    /// What `sh -c` would run.
    fn inner(&self) -> Vec<Self> {
        let arguments = self.arguments_of(&SHELLS).unwrap_or_default();
        let Some([_, script]) = arguments.windows(2).find(|pair| pair[0].has_flag('c')) else {
            return vec![];
        };
        let line = CommandText { values: vec![], span: script.span };
        script.fact.variants().flat_map(|text| line.script(text)).collect()
    }
}

impl Word<'_> {
    fn names(&self, programs: &[&str]) -> bool {
        self.fact.variants().any(|path| programs.contains(&base_name(path)))
    }

    pub fn is_option(&self) -> bool {
        self.fact.variants().all(|text| text.starts_with('-'))
    }

    /// Whether it is a group of short options with this one among them.
    pub fn has_flag(&self, letter: char) -> bool {
        self.fact
            .known()
            .any(|text| text.starts_with('-') && !text.starts_with("--") && text.contains(letter))
    }
}

fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub fn commands<'a>(step: &'a Step, instance: &Instance<'a>) -> Vec<Command<'a>> {
    let Some(argument) = step.first_argument() else { return vec![] };
    let mut line = CommandText { values: vec![], span: &argument.span };
    let interpreter = Word { fact: instance.argument(step, "executable"), span: line.span };
    let outer = match &argument.value {
        ArgumentValue::Term(list) => vec![direct(listed(list, instance))],
        ArgumentValue::Line(pieces) if step.module.name == "command" => {
            let text = line.text(pieces, instance);
            let words = quoting::split_words(&[Piece::Text(&text)]).unwrap_or_default();
            let text_of =
                |part: &WordPart| if let WordPart::Text(text) = part { text.clone() } else { String::new() };
            vec![direct(
                words
                    .iter()
                    .flat_map(|parts| line.words(&parts.iter().map(text_of).collect::<String>()))
                    .collect(),
            )]
        }
        ArgumentValue::Line(pieces) if interpreter.fact.texts.is_empty() || interpreter.names(&SHELLS) => {
            let text = line.text(pieces, instance);
            line.script(&text)
        }
        ArgumentValue::Line(_) => vec![],
    };
    let with_inner = |command: Command<'a>| {
        let inner = command.inner();
        [command].into_iter().chain(inner)
    };
    outer.into_iter().flat_map(with_inner).collect()
}

fn direct(words: Vec<Word<'_>>) -> Command<'_> {
    Command { words, in_script: false, feeds_pipe: false, is_tested: false }
}

fn listed<'a>(list: &'a Term, instance: &Instance<'a>) -> Vec<Word<'a>> {
    match &list.kind {
        TermKind::List(items) => {
            items.iter().map(|item| Word { fact: instance.fact(item), span: &item.span }).collect()
        }
        _ => spread(Word { fact: instance.fact(list), span: &list.span }),
    }
}

/// A list gives a word for each item.
fn spread(word: Word<'_>) -> Vec<Word<'_>> {
    match &word.fact.parts {
        Parts::Items(items) => {
            items.iter().map(|item| Word { fact: item.clone(), span: word.span }).collect()
        }
        Parts::Each(_) => vec![Word { fact: word.fact.item(), span: word.span }],
        _ => vec![word],
    }
}

/// A command line or a script, with the values that its holes stand for.
struct CommandText<'a> {
    values: Vec<Word<'a>>,
    span: &'a Span,
}

impl<'a> CommandText<'a> {
    fn text(&mut self, pieces: &'a [LinePiece], instance: &Instance<'a>) -> String {
        let mut text = String::new();
        for piece in pieces {
            match piece {
                LinePiece::Text(written) => text.push_str(written),
                LinePiece::Value(term) | LinePiece::Raw(term) => {
                    let fact = instance.fact(term);
                    let is_syntax = matches!(piece, LinePiece::Raw(_)) && fact.marks.secret.is_none();
                    if let Some(syntax) = fact.texts.iter().find(|text| is_syntax && &***text != UNKNOWN) {
                        text.push_str(syntax);
                    } else {
                        let number = u32::try_from(self.values.len()).ok();
                        text.extend(
                            number.and_then(|number| char::from_u32(FIRST_HOLE.saturating_add(number))),
                        );
                        self.values.push(Word { fact, span: &term.span });
                    }
                }
            }
        }
        text
    }

    fn script(&self, text: &str) -> Vec<Command<'a>> {
        let command = |simple: quoting::Simple| Command {
            words: simple.words.iter().flat_map(|word| self.words(word)).collect(),
            in_script: true,
            feeds_pipe: simple.feeds_pipe,
            is_tested: simple.is_tested,
        };
        quoting::simple_commands(text, Some(UNKNOWN)).into_iter().map(command).collect()
    }

    fn value(&self, hole: char) -> Option<&Word<'a>> {
        self.values.get(usize::try_from(u32::from(hole).checked_sub(FIRST_HOLE)?).ok()?)
    }

    fn words(&self, text: &str) -> Vec<Word<'a>> {
        let Some(first) = text.chars().find_map(|hole| self.value(hole)) else {
            return vec![Word { fact: Fact::text(text), span: self.span }];
        };
        if text.chars().count() == 1 {
            return spread(first.clone());
        }
        let mut fact = Fact::text("");
        for part in text.split_inclusive(|hole| self.value(hole).is_some()) {
            let mut written = part.chars();
            fact = match written.next_back().and_then(|hole| self.value(hole)) {
                Some(value) => fact.followed_by(&Fact::text(written.as_str())).followed_by(&value.fact),
                None => fact.followed_by(&Fact::text(part)),
            };
        }
        vec![Word { fact, span: first.span }]
    }
}
