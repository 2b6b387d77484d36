//! The user's preferences for kubectl, which are meant for a terminal.
//!
//! Their default flags can make a deletion ask first, or widen a query to every namespace. Turning the
//! file off would also turn off its policy on credential plugins, so kubectl gets a copy without the flags.

use std::io::Write;
use std::path::PathBuf;

use tempfile::NamedTempFile;

use crate::host::files::paths;
use crate::host::{Context, OrFail, Result, compression};
use crate::yaml::tree;

const MAX_BYTES: u64 = 1 << 20;

/// `overrides` is the name of `defaults` in the format's first version.
const FOR_A_TERMINAL: [&str; 3] = ["defaults", "overrides", "aliases"];

/// `None` if kubectl would read no preferences.
pub(super) fn without_defaults(context: &Context) -> Result<Option<NamedTempFile>> {
    let named = context.var("KUBERC").filter(|path| !path.is_empty());
    let path = named.or_else(|| Some(format!("{}/.kube/kuberc", context.var("HOME")?)));
    let Some(path) = path.filter(|path| path != "off").map(PathBuf::from).filter(|path| path.is_file())
    else {
        return Ok(None);
    };
    let text = String::from_utf8_lossy(&paths::read(&path, MAX_BYTES, "read")?).into_owned();
    let mut copy = compression::scratch(context)?;
    for mut document in tree::documents(&text, false).or_cannot("read", &path)? {
        if let Some(settings) = document.value.as_object_mut() {
            settings.retain(|name, _| !FOR_A_TERMINAL.contains(&name.as_str()));
            writeln!(copy, "---\n{}", document.value).or_cannot("copy", &path)?;
        }
    }
    Ok(Some(copy))
}
