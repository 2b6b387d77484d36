//! The syntax tree of a `.play` file that is being written, and its text. Indentation is the formatter's business.

use std::fmt::{self, Display};

use super::wrap::{WIDTH, wrap};
use crate::import::jinja::Expression;
use crate::import::project::comment;
use crate::syntax::Keyword;

pub type Block = Vec<Statement>;

#[derive(Clone, Default)]
pub struct Statement {
    /// Whole lines, each with its `#`.
    pub comments: Vec<String>,
    pub kind: Kind,
    pub modifiers: Vec<Modifier>,
}

#[derive(Clone, Default)]
pub enum Kind {
    /// Only comments.
    #[default]
    Nothing,
    UseAnsible,
    Use {
        path: String,
        alias: String,
    },
    Input(Parameter),
    /// `flag` is `predicts`, `readonly` or empty.
    Module {
        name: String,
        parameters: Vec<Parameter>,
        takes_any: bool,
        source: String,
        flag: &'static str,
    },
    /// `word` is `task` or `flow`.
    Routine {
        word: &'static str,
        name: String,
        body: Block,
    },
    Play {
        label: Expression,
        settings: Vec<Modifier>,
        body: Block,
    },
    Handler {
        name: String,
        body: Block,
    },
    Call(Expression),
    Let(String, Expression),
    Set(String, Expression),
    If {
        arms: Vec<(Expression, Block)>,
        otherwise: Option<Block>,
    },
    Do {
        body: Block,
        rescue: Option<Block>,
        always: Option<Block>,
    },
    Flush,
}

#[derive(Clone)]
pub struct Parameter {
    pub doc: String,
    pub name: String,
    pub kind: &'static str,
    pub default: Option<Expression>,
}

#[derive(Clone)]
pub struct Modifier(pub Keyword, pub Option<Expression>);

impl Modifier {
    pub fn of(keyword: Keyword, value: Expression) -> Self {
        Self(keyword, Some(value))
    }
}

impl From<Kind> for Statement {
    fn from(kind: Kind) -> Self {
        Self { kind, ..Self::default() }
    }
}

impl Statement {
    pub fn call(callee: &str, arguments: Vec<Expression>) -> Self {
        Kind::Call(Expression::call(callee, arguments)).into()
    }

    /// One statement that holds them all, with the modifiers around it.
    pub fn around(mut body: Block, modifiers: Vec<Modifier>) -> Self {
        let is_lone = body.len() == 1;
        let takes_them = |only: &mut Self| {
            let is_bare = only.modifiers.is_empty() && only.comments.is_empty();
            is_lone
                && (modifiers.is_empty() || is_bare && matches!(only.kind, Kind::Call(_) | Kind::Do { .. }))
        };
        if let Some(only) = body.pop_if(takes_them) {
            return only.with(modifiers);
        }
        if body.iter().all(Self::is_nothing) {
            return Self {
                comments: body.into_iter().flat_map(|empty| empty.comments).collect(),
                ..Self::default()
            };
        }
        Self::from(Kind::Do { body, rescue: None, always: None }).with(modifiers)
    }

    #[must_use]
    pub fn with(mut self, modifiers: impl IntoIterator<Item = Modifier>) -> Self {
        self.modifiers.extend(modifiers);
        self
    }

    #[must_use]
    pub fn below(mut self, comments: impl IntoIterator<Item = String>) -> Self {
        self.comments.splice(..0, comments);
        self
    }

    pub fn is_nothing(&self) -> bool {
        matches!(self.kind, Kind::Nothing)
    }

    fn head(&self) -> String {
        let string = |text: &str| Expression::string(text);
        let value = |value: &Expression, used| wrap(&value.to_string(), used);
        match &self.kind {
            Kind::Nothing => String::new(),
            Kind::UseAnsible => "use ansible".into(),
            Kind::Use { path, alias } => format!("use {} as {alias}", string(path)),
            Kind::Input(input) => input.written("input "),
            Kind::Module { name, parameters, takes_any, source, flag } => {
                let lines = parameters.iter().map(|parameter| parameter.written(""));
                let lines: Vec<_> = lines.chain(takes_any.then(|| "**".into())).collect();
                let listed = if parameters.is_empty() {
                    lines.concat()
                } else {
                    format!("\n{},\n", lines.join(",\n"))
                };
                format!("module {name}({listed}) from ansible {} {flag}", string(source))
            }
            Kind::Routine { word, name, body } => format!("{word} {name}() {}", braces(body)),
            Kind::Play { label, settings, body } => {
                let settings: Vec<_> = settings.iter().map(Modifier::to_string).collect();
                format!("play {label} {{\n{}\n\n{}\n}}", settings.join("\n"), text_of(body))
            }
            Kind::Handler { name, body } => format!("handler {} {}", string(name), short_braces(body)),
            Kind::Call(call) => value(call, 4),
            Kind::Let(name, given) => format!("let {name} = {}", value(given, name.len() + 9)),
            Kind::Set(name, given) => format!("set {name} = {}", value(given, name.len() + 9)),
            Kind::If { arms, otherwise } => {
                let arms = arms
                    .iter()
                    .map(|(condition, body)| format!("if {} {}", value(condition, 4), braces(body)));
                arms.chain(otherwise.as_deref().map(braces)).collect::<Vec<_>>().join(" else ")
            }
            Kind::Do { body, rescue, always } => {
                let parts = [("do", Some(body)), ("rescue", rescue.as_ref()), ("always", always.as_ref())];
                let parts =
                    parts.into_iter().filter_map(|(word, body)| Some(format!("{word} {}", braces(body?))));
                parts.collect::<Vec<_>>().join(" ")
            }
            Kind::Flush => "flush".into(),
        }
    }
}

impl Display for Statement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let head = self.head();
        let modifiers: Vec<_> =
            self.modifiers.iter().filter(|_| !self.is_nothing()).map(Modifier::to_string).collect();
        let last = head.rsplit('\n').next().unwrap_or_default();
        let length = last.len() + modifiers.iter().map(|modifier| modifier.len() + 1).sum::<usize>();
        let fits = length <= WIDTH && !modifiers.iter().any(|modifier| modifier.contains('\n'));
        let whole = [vec![head], modifiers].concat().join(if fits { " " } else { "\n  " });
        let lines = self.comments.iter().chain([&whole]).filter(|line| !line.is_empty());
        f.write_str(&lines.cloned().collect::<Vec<_>>().join("\n"))
    }
}

impl Display for Modifier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let word = self.0.word();
        let Some(value) = &self.1 else { return f.write_str(word) };
        let value = wrap(&value.to_string(), word.len() + 5);
        // After a word of `use ansible`, the grammar takes no number or sign outside brackets.
        if Keyword::ANSIBLE.contains(&self.0)
            && value.starts_with(|first: char| first == '-' || first.is_ascii_digit())
        {
            return write!(f, "{word} ({value})");
        }
        write!(f, "{word} {value}")
    }
}

impl Parameter {
    fn written(&self, word: &str) -> String {
        let doc = if self.doc.is_empty() { String::new() } else { doc_comment(&self.doc) + "\n" };
        let default = self.default.as_ref().map(|default| format!(" = {default}")).unwrap_or_default();
        format!("{doc}{word}{}: {}{default}", self.name, self.kind)
    }
}

pub fn doc_comment(text: &str) -> String {
    format!("#{}", comment(&text.replace('\n', " ")))
}

fn braces(body: &[Statement]) -> String {
    if body.is_empty() { "{}".into() } else { format!("{{\n{}\n}}", text_of(body)) }
}

fn short_braces(body: &[Statement]) -> String {
    match body {
        [only] if only.comments.is_empty() && !only.to_string().contains('\n') => format!("{{ {only} }}"),
        _ => braces(body),
    }
}

/// Blank lines set apart whatever spans several.
pub fn text_of(statements: &[Statement]) -> String {
    let (mut text, mut was_long) = (String::new(), false);
    for part in statements.iter().map(Statement::to_string).filter(|part| !part.is_empty()) {
        let is_long = part.contains('\n');
        if !text.is_empty() {
            text += if was_long || is_long { "\n\n" } else { "\n" };
        }
        text += &part;
        was_long = is_long;
    }
    text
}
