//! The way from a request to a module's code.

use super::{Context, Done, FromWire, OrFail, Result, ToWire};
use crate::protocol::{Fields, Reply};

/// Ties a module's parameters to its result.
pub trait Params: FromWire + Default {
    type Result: ToWire;
}

/// A module's code, implemented for its parameters. Defaults are filled in, and `~` is expanded in paths.
pub trait Run: Params {
    fn run(self, context: &Context) -> Result<Done<Self::Result>>;
}

/// The modules, by name.
pub type Entries = &'static [(&'static str, fn(&Context, Fields) -> Result<Reply>)];

pub fn enter<Args: Run>(context: &Context, given: Fields) -> Result<Reply> {
    let mut args = Args::default();
    args.read(context, given.into()).or_fail("bad arguments")?;
    args.run(context).map(Done::into_reply)
}

/// Runs the module of this name.
pub fn dispatch(context: &Context, module: &str, args: Fields) -> Result<Reply> {
    let mut reply = match module {
        crate::custom::MODULE => super::custom::run(context, args)?,
        crate::ansible::MODULE => super::ansible::run(context, args)?,
        crate::ansible::PROBE => super::ansible::probe(context, args)?,
        _ => {
            let found = crate::modules::ENTRIES.iter().find(|(name, _)| *name == module);
            let (_, entry) = found.ok_or_else(|| format!("the agent has no module `{module}`"))?;
            entry(context, args)?
        }
    };
    reply.diffs.retain(|diff| context.diff && diff.before != diff.after);
    if super::private_keys::hide(&mut reply.diffs).is_err() {
        reply.drop_diff_contents();
    }
    Ok(reply)
}
