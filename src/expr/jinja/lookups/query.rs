//! A lookup that reads the controller, apart from the expression that asks for it.

use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::Run;
use crate::diag::Diagnostic;
use crate::expr::evaluate::NoNames;
use crate::expr::jinja::TemplateScope;
use crate::expr::jinja::args::Args;
use crate::expr::{Directory, outside};
use crate::value::{self, Blocked, Secret, Value, observe};

/// The others only compute.
pub const READING_LOOKUPS: [&str; 14] = [
    "ansible",
    "env",
    "file",
    "unvault",
    "random_string",
    "pipe",
    "lines",
    "url",
    "ini",
    "csvfile",
    "password",
    "filetree",
    "fileglob",
    "first_found",
];

pub struct Query {
    pub name: &'static str,
    args: Args,
    directory: Directory,
    run: Run,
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
        let scope = TemplateScope { names: Arc::new(NoNames), directory: self.directory.clone() };
        let (values, observed) = observe(|| (self.run)(&self.args, &scope));
        let values = values.map_err(|blocked| match blocked {
            Blocked::Error(error) => error,
            _ => Diagnostic::error("evaluation", "its arguments are not known yet"),
        });
        Found { values, decrypted: observed.secret }
    }
}

/// Runs a lookup that only computes, and asks the run for any other.
pub(super) fn answer(name: &str, run: Run, args: Args, scope: &TemplateScope) -> Result<Vec<Value>, Blocked> {
    let Some(name) = READING_LOOKUPS.into_iter().find(|reading| *reading == name) else {
        return run(&args, scope);
    };
    let directory = match name {
        "pipe" | "lines" | "password" => scope.directory.unsearched(),
        // It looks where its step's own files are.
        "first_found" => scope.directory.clone(),
        _ => scope.directory.searching("files"),
    };
    let Found { values, decrypted } = outside::find(Query { name, args, directory, run })?;
    if decrypted {
        // The enclosing `observe` learns that it met a secret.
        value::open(&Secret::wrap(().into()));
    }
    let open = |found| if name == "password" { value::open(&Secret::admit(found)) } else { found };
    Ok(values?.into_iter().map(open).collect())
}
