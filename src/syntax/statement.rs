use super::{Expr, Keyword, Name};
use crate::diag::Span;

#[derive(Debug, Default)]
pub struct File {
    /// The `#!` lines.
    pub doc: String,
    /// Every comment, in order.
    pub comments: Vec<Span>,
    pub body: Block,
}

impl File {
    pub fn uses_ansible(&self) -> bool {
        self.body.iter().any(|statement| matches!(statement.kind, StatementKind::UseAnsible))
    }
}

pub type Block = Vec<Statement>;

#[derive(Debug)]
pub struct Statement {
    pub kind: StatementKind,
    pub span: Span,
    /// The `##` lines above it.
    pub doc: String,
}

impl Statement {
    /// Those directly inside it, in order.
    pub fn blocks(&self) -> Vec<&Block> {
        match &self.kind {
            StatementKind::Definition(Definition { body, .. })
            | StatementKind::Handler { body, .. }
            | StatementKind::Test { body, .. }
            | StatementKind::Mock { body, .. } => {
                vec![body]
            }
            StatementKind::Let(_, action) | StatementKind::Action(action) => match &action.kind {
                ActionKind::Play { body, .. } | ActionKind::For { body, .. } => vec![body],
                ActionKind::If { arms, otherwise } => {
                    arms.iter().map(|(_, body)| body).chain(otherwise).collect()
                }
                ActionKind::Do { body, rescue, always } => {
                    [body].into_iter().chain(rescue).chain(always).collect()
                }
                ActionKind::Expr(_) => vec![],
            },
            _ => vec![],
        }
    }
}

#[derive(Debug)]
pub enum StatementKind {
    Use { path: Name, alias: Option<Name> },
    UseAnsible,
    Input(Parameter),
    Definition(Definition),
    Record(RecordDeclaration),
    Module(CustomModule),
    Handler { name: Name, body: Block, modifiers: Vec<Clause> },
    Let(Name, Action),
    Set { name: Name, value: Expr, modifiers: Vec<Clause> },
    Yield(Expr),
    Test { title: Name, body: Block },
    Mock { target: Name, body: Block },
    Invariant { title: Name, condition: Expr },
    Inventory(Expr),
    Barrier,
    Flush,
    Action(Action),
}

#[derive(Debug)]
pub struct Parameter {
    pub name: Name,
    pub annotation: Annotation,
    pub default: Option<Expr>,
    /// The `##` lines above it, inside its brackets.
    pub doc: String,
}

/// A type as it is written: `string`, `list[etcd.Member]`, `version?`.
#[derive(Debug)]
pub struct Annotation {
    pub name: Name,
    pub item: Option<Box<Annotation>>,
    pub is_optional: bool,
    pub span: Span,
}

#[derive(Debug)]
pub struct RecordDeclaration {
    pub name: Name,
    pub fields: Vec<Parameter>,
}

/// A module that is a program of the playbook's own, or one of Ansible's.
#[derive(Debug)]
pub struct CustomModule {
    pub name: Name,
    pub parameters: Vec<Parameter>,
    /// Its parameters end in `**`.
    pub takes_any: bool,
    pub result: Vec<Parameter>,
    /// It comes `from ansible`, so `program` is a module's name unless it has a `/`.
    pub is_ansible: bool,
    pub program: Name,
    /// `predicts` or `readonly`.
    pub flag: Option<Name>,
}

#[derive(Debug)]
pub struct Definition {
    pub kind: DefinitionKind,
    pub name: Name,
    pub parameters: Vec<Parameter>,
    pub result: Option<Annotation>,
    pub body: Block,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DefinitionKind {
    Task,
    Flow,
    Function,
}

impl DefinitionKind {
    pub fn word(self) -> &'static str {
        match self {
            Self::Task => "task",
            Self::Flow => "flow",
            Self::Function => "fn",
        }
    }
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
