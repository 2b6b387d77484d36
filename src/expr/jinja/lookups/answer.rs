//! Where a lookup's answer comes from.

use std::sync::Arc;

use crate::expr::jinja::args::Args;
use crate::expr::jinja::outside;
use crate::expr::jinja::query::{Found, Lookup, Query, Values};
use crate::expr::jinja::scope::{NoNames, TemplateScope};
use crate::value::{self, Secret};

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

/// Runs a lookup that only computes, and asks the run for any other.
pub(super) fn answer(name: &str, run: Lookup, args: Args, scope: &TemplateScope) -> Values {
    let Some(name) = READING_LOOKUPS.into_iter().find(|reading| *reading == name) else {
        return run(&args, scope);
    };
    let directory = match name {
        "pipe" | "lines" | "password" => scope.directory.unsearched(),
        // It looks where its step's own files are.
        "first_found" => scope.directory.clone(),
        _ => scope.directory.searching("files"),
    };
    let scope = TemplateScope { names: Arc::new(NoNames), directory, renderer: scope.renderer };
    let Found { values, decrypted } = outside::find(Query { name, args, scope, run })?;
    if decrypted {
        // The enclosing `observe` learns that it met a secret.
        value::open(&Secret::wrap(().into()));
    }
    let open = |found| if name == "password" { value::open(&Secret::admit(found)) } else { found };
    Ok(values?.into_iter().map(open).collect())
}
