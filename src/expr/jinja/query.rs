//! A lookup that reads the controller, apart from the expression that asks for it.

use serde_json::{Value as Json, json};

use super::args::Args;
use super::scope::TemplateScope;
use crate::diag::Diagnostic;
use crate::value::{self, Blocked, Value, observe};

pub type Values = Result<Vec<Value>, Blocked>;
pub type Lookup = fn(&Args, &TemplateScope) -> Values;

pub struct Query {
    pub name: &'static str,
    pub(super) args: Args,
    /// It has no names.
    pub(super) scope: TemplateScope,
    pub(super) run: Lookup,
}

#[derive(Clone)]
pub struct Found {
    pub values: Result<Vec<Value>, Diagnostic>,
    /// They come from a file that Ansible Vault encrypted, and so are never stored.
    pub decrypted: bool,
}

impl Query {
    /// Its terms and options.
    pub fn arguments(&self) -> Json {
        let given = self.args.names().filter_map(|name| Some((name, value::to_json(self.args.given(name)?))));
        json!({
            "terms": self.args.rest.iter().map(value::to_json).collect::<Json>(),
            "options": given.collect::<Json>(),
        })
    }

    /// Blocks, on any thread.
    pub fn perform(&self) -> Found {
        let (values, observed) = observe(|| (self.run)(&self.args, &self.scope));
        let values = values.map_err(|blocked| match blocked {
            Blocked::Error(error) => error,
            _ => Diagnostic::error("evaluation", "its arguments are not known yet"),
        });
        Found { values, decrypted: observed.secret }
    }
}
