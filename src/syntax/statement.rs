use super::{Expr, Name};
use crate::diag::Span;

#[derive(Debug, Default)]
pub struct File {
    /// The `#!` lines.
    pub doc: String,
    /// Every comment, in order.
    #[allow(dead_code, reason = "only tests read it so far")]
    pub comments: Vec<Span>,
    pub body: Block,
}

pub type Block = Vec<Statement>;

#[derive(Debug)]
pub struct Statement {
    pub kind: StatementKind,
    pub span: Span,
    /// The `##` lines above it.
    pub doc: String,
}

#[derive(Debug)]
pub enum StatementKind {
    Use { path: Name, alias: Option<Name> },
    Input(Parameter),
    Definition(Definition),
    Module(CustomModule),
    Handler { name: Name, body: Block, modifiers: Vec<Clause> },
    Let(Name, Action),
    Set { name: Name, value: Expr, modifiers: Vec<Clause> },
    Yield(Expr),
    Barrier,
    Flush,
    Action(Action),
}

#[derive(Debug)]
pub struct Parameter {
    pub name: Name,
    pub type_name: Name,
    pub default: Option<Expr>,
    /// The `##` lines above it, inside its brackets.
    pub doc: String,
}

/// A module that is a program of the playbook's own.
#[derive(Debug)]
pub struct CustomModule {
    pub name: Name,
    pub parameters: Vec<Parameter>,
    pub result: Vec<Parameter>,
    pub program: Name,
    /// `predicts` or `readonly`.
    pub flag: Option<Name>,
}

#[derive(Debug)]
pub struct Definition {
    pub kind: DefinitionKind,
    pub name: Name,
    pub parameters: Vec<Parameter>,
    pub body: Block,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DefinitionKind {
    Task,
    Flow,
}

/// Something with a value, and its modifiers.
#[derive(Debug)]
pub struct Action {
    pub kind: ActionKind,
    pub modifiers: Vec<Clause>,
    /// Without the modifiers.
    pub span: Span,
}

#[derive(Debug)]
pub enum ActionKind {
    /// A step if it is a call of a module, task or flow.
    Expr(Expr),
    Play {
        label: Expr,
        settings: Vec<Clause>,
        body: Block,
    },
    If {
        arms: Vec<(Expr, Block)>,
        otherwise: Option<Block>,
    },
    For {
        names: Vec<Name>,
        items: Expr,
        body: Block,
    },
    Do {
        body: Block,
        rescue: Option<Block>,
        always: Option<Block>,
    },
}

/// A modifier or a play setting.
#[derive(Debug)]
pub struct Clause {
    pub keyword: Keyword,
    pub value: Option<Expr>,
    /// Of the keyword.
    pub span: Span,
}

/// `builtin.copy` is the module or function of that name, even where a task hides it.
pub const BUILTIN: &str = "builtin";

/// The words that start a statement or one of its blocks.
pub const STATEMENT_WORDS: [&str; 18] = [
    "use", "input", "let", "play", "task", "flow", "module", "if", "else", "for", "do", "rescue", "always",
    "yield", "set", "barrier", "handler", "flush",
];

macro_rules! keywords {
    (modifiers { $($modifier:ident $modifier_word:literal)* } settings { $($setting:ident $setting_word:literal)* }) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Keyword {
            $($modifier,)*
            $($setting,)*
        }

        impl Keyword {
            pub const MODIFIERS: &[Self] = &[$(Self::$modifier),*];
            /// Without `become`, `env` and `tags`, which are modifiers too.
            pub const SETTINGS: &[Self] = &[$(Self::$setting),*];

            pub fn word(self) -> &'static str {
                match self {
                    $(Self::$modifier => $modifier_word,)*
                    $(Self::$setting => $setting_word,)*
                }
            }
        }
    };
}

keywords! {
    modifiers {
        As "as" When "when" Until "until" Retries "retries" Delay "delay" Timeout "timeout"
        ChangedWhen "changed_when" FailedWhen "failed_when" IgnoreErrors "ignore_errors" Readonly "readonly"
        On "on" Once "once" Throttle "throttle" Become "become" Env "env" Tags "tags" Notify "notify"
        Async "async" Secret "secret"
    }
    settings {
        Hosts "hosts" Serial "serial" Window "window" OrderBy "order by" MaxFail "max_fail" Lockstep "lockstep"
    }
}

impl Keyword {
    pub fn is_modifier(word: &str) -> bool {
        Self::MODIFIERS.iter().any(|keyword| keyword.word() == word)
    }

    pub fn takes_value(self) -> bool {
        !matches!(
            self,
            Self::IgnoreErrors | Self::Readonly | Self::Once | Self::Async | Self::Secret | Self::Lockstep
        )
    }

    pub fn all() -> impl Iterator<Item = Self> {
        Self::MODIFIERS.iter().chain(Self::SETTINGS).copied()
    }
}
