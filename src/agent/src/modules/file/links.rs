//! Symbolic and hard links. Each function gives a diff if it makes a change, or would.

use std::fs::{self, Metadata};
use std::path::Path;

use super::Args;
use super::run::kind_of;
use crate::host::files::{link_into_place, paths, state_diff};
use crate::host::{Context, OrFail, Result};
use crate::protocol::Diff;

pub(super) fn symbolic(context: &Context, args: &Args, path: &Path) -> Result<Option<Diff>> {
    let current = fs::read_link(path).ok();
    let src = args.src.as_ref().or(current.as_ref()).ok_or("state=\"link\" needs `src`")?;
    let src = paths::require("src", src)?;
    if current.as_deref() == Some(src) {
        return Ok(None);
    }
    paths::require_parent(path)?;
    let target = paths::parent(path).join(src);
    if !args.force && paths::inspect(&target, true)?.is_none() {
        return Err(format!("{}; set force=true to link to it anyway", paths::missing(&target)).into());
    }
    let found = paths::inspect(path, false)?;
    if current.is_none() && found.is_some() && paths::resolve(&target)?.starts_with(paths::resolve(path)?) {
        return Err(format!("{} would be lost: the link would point to itself", path.display()).into());
    }
    let before = match current.as_deref() {
        Some(old) => format!("link to {}", old.display()),
        None => clear_way(context, args, path, found.as_ref())?.to_owned(),
    };
    if !context.dry {
        link_into_place(path, |link| std::os::unix::fs::symlink(src, link))?;
    }
    Ok(Some(state_diff(path, &before, &format!("link to {}", src.display()))))
}

pub(super) fn hard(context: &Context, args: &Args, path: &Path) -> Result<Option<Diff>> {
    let src = paths::require("src", args.src.as_deref().ok_or("state=\"hard\" needs `src`")?)?;
    let original = paths::inspect(src, true)?.ok_or_else(|| paths::missing(src))?;
    if original.is_dir() {
        return Err(paths::mismatch(src, &original, "a file"));
    }
    let found = paths::inspect(path, false)?;
    if found.as_ref().is_some_and(|found| paths::same_file(found, &original)) {
        return Ok(None);
    }
    paths::require_parent(path)?;
    let (resolved, before) = (paths::resolve(src)?, clear_way(context, args, path, found.as_ref())?);
    if !context.dry {
        link_into_place(path, |link| fs::hard_link(&resolved, link))?;
    }
    Ok(Some(state_diff(path, before, &format!("hard link to {}", src.display()))))
}

/// Makes sure that a link may take the path, and says what is there.
fn clear_way(context: &Context, args: &Args, path: &Path, found: Option<&Metadata>) -> Result<&'static str> {
    let Some(found) = found else { return Ok("absent") };
    if found.is_dir() && !paths::children(path)?.is_empty() {
        return Err(format!(
            "{} is a directory that is not empty, so no link can replace it",
            path.display()
        )
        .into());
    }
    if !args.force {
        return Err(format!("{} exists; set force=true to replace it with the link", path.display()).into());
    }
    if found.is_dir() && !context.dry {
        fs::remove_dir(path).or_cannot("remove", path)?;
    }
    Ok(kind_of(found))
}
