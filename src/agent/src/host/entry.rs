//! The way from a request to a module's code.

use super::{Context, Done, OrFail, Result, arguments};
use crate::modules::{ENTRIES, SCHEMAS};
use crate::protocol::{Fields, Reply};
use crate::schema::Params;

/// A module's code, implemented for its parameters. Defaults are filled in, and `~` is expanded in paths.
pub trait Run: Params {
    fn run(self, context: &Context) -> Result<Done<Self::Result>>;
}

pub(crate) type Entry = fn(&Context, Fields) -> Result<Reply>;

pub(crate) fn enter<Args: Run>(context: &Context, args: Fields) -> Result<Reply> {
    // From a `Value`, each module would also carry code to read its arguments from a list.
    let args = Args::deserialize(args).or_fail("bad arguments")?;
    let mut done = args.run(context)?;
    done.diffs.retain(|diff| context.diff && diff.before != diff.after);
    done.into_reply()
}

/// Runs the module of this name.
pub fn dispatch(context: &Context, module: &str, mut args: Fields) -> Result<Reply> {
    if module == crate::custom::MODULE {
        return super::custom::run(context, args);
    }
    let found = SCHEMAS.iter().zip(ENTRIES).find(|(schema, _)| schema.name == module);
    let (schema, entry) = found.ok_or_else(|| format!("the agent has no module `{module}`"))?;
    arguments::complete(context, schema.params, &mut args)?;
    entry(context, args)
}
