//! Tables of built-ins. A row's signature both documents the built-in and binds its arguments.

use foldhash::HashMap;
use minijinja::machinery::ast::{CallArg, Expr};
use minijinja::machinery::parse_expr;

use crate::diag::did_you_mean;
use crate::expr::purity::Purity;
use crate::value::Value;

/// A signature, the code, and one line of documentation.
///
/// The signature reads `name|alias(required, optional=1, *rest, **options) -> string`, without the subject.
/// The type is optional, and lets `check` follow the value; `Shape::named` lists the types. Before the name
/// stands `local` or `impure`, unless the built-in is [`Purity::Pure`].
pub type Row<F> = (&'static str, F, &'static str);

/// A heading and its rows.
pub type Group<F> = (&'static str, &'static [Row<F>]);

pub struct Table<F> {
    /// What messages call an entry.
    pub noun: &'static str,
    pub entries: Vec<(Signature, F)>,
    index: HashMap<&'static str, usize>,
}

#[derive(Default)]
pub struct Signature {
    pub names: Vec<&'static str>,
    /// As written, with the brackets; empty if there are no parameters.
    pub text: &'static str,
    pub heading: &'static str,
    pub doc: &'static str,
    /// The type of its value; empty if that depends on the arguments.
    pub gives: &'static str,
    pub purity: Purity,
    /// Each with its default, unless it is required.
    pub(super) parameters: Vec<(&'static str, Option<Value>)>,
    /// How many parameters come before `*rest`, if there is one.
    pub(super) rest_after: Option<usize>,
    pub(super) takes_options: bool,
}

impl<F: Copy> Table<F> {
    pub fn new(noun: &'static str, groups: &[Group<F>]) -> Self {
        let mut table = Self { noun, entries: Vec::new(), index: HashMap::default() };
        for &(heading, rows) in groups {
            for &(text, run, doc) in rows {
                let signature = Signature { heading, doc, ..Signature::parse(text) };
                table.index.extend(signature.names.iter().map(|name| (*name, table.entries.len())));
                table.entries.push((signature, run));
            }
        }
        table
    }

    pub fn names(&self) -> Vec<&'static str> {
        self.entries.iter().flat_map(|(signature, _)| signature.names.iter().copied()).collect()
    }

    pub fn get(&self, name: &str) -> Option<&(Signature, F)> {
        self.entries.get(*self.index.get(short_name(name))?)
    }

    pub fn find(&self, name: &str) -> Result<&(Signature, F), String> {
        self.get(name).ok_or_else(|| {
            suggesting(&format!("there is no {} `{name}`", self.noun), short_name(name), self.names())
        })
    }
}

/// The name without its collection, if that is one whose plugins rollplay follows.
pub fn short_name(name: &str) -> &str {
    const COLLECTIONS: [&str; 7] = [
        "ansible.builtin.",
        "ansible.legacy.",
        "ansible.netcommon.",
        "ansible.posix.",
        "ansible.utils.",
        "community.general.",
        "kubernetes.core.",
    ];
    COLLECTIONS.iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name)
}

/// The message, followed by the candidate that `name` is closest to, if one is close.
pub fn suggesting<S: AsRef<str>>(
    message: &str,
    name: &str,
    candidates: impl IntoIterator<Item = S>,
) -> String {
    did_you_mean(name, candidates).map_or_else(|| message.to_owned(), |guess| format!("{message}; {guess}"))
}

impl Signature {
    fn parse(row: &'static str) -> Self {
        let (row, gives) = row.split_once(" -> ").unwrap_or((row, ""));
        let (purity, row) = match row.split_once(' ') {
            Some(("local", rest)) => (Purity::Local, rest),
            Some(("impure", rest)) => (Purity::Impure, rest),
            _ => (Purity::Pure, row),
        };
        let (names, text) = row.split_at(row.find('(').unwrap_or(row.len()));
        let mut signature =
            Self { names: names.split('|').collect(), text, gives, purity, ..Self::default() };
        let last_name = names.rfind('|').map_or(0, |bar| bar + 1);
        if let Ok(Expr::Call(call)) = parse_expr(&row[last_name..]) {
            for parameter in &call.args {
                match parameter {
                    CallArg::Pos(Expr::Var(name)) => signature.parameters.push((name.id, None)),
                    CallArg::Kwarg(name, default) => signature.parameters.push((name, default.as_const())),
                    CallArg::KwargSplat(_) => signature.takes_options = true,
                    _ => signature.rest_after = Some(signature.parameters.len()),
                }
            }
        }
        signature
    }
}
