//! Ansible's local facts: each `NAME.fact` is JSON or INI, or a program that prints either.

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::Duration;

use serde_json::Value;

use crate::host::files::paths;
use crate::host::platform::names_in;
use crate::host::{Context, Result};
use crate::ini::Ini;

const MAX_BYTES: u64 = 16 << 20;
const TIMEOUT: Duration = Duration::from_mins(1);

/// As in Ansible, a file's fact is the error's text if it cannot be had.
pub fn read_all(context: &Context, directory: &Path) -> BTreeMap<String, Value> {
    let entry = |file: String| {
        let name = file.strip_suffix(".fact")?.to_owned();
        Some((name, fact(context, &directory.join(file)).unwrap_or_else(|why| why.message.into())))
    };
    names_in(directory).into_iter().filter_map(entry).collect()
}

fn fact(context: &Context, path: &Path) -> Result<Value> {
    let file = paths::inspect_file(path)?.ok_or_else(|| paths::missing(path))?;
    let text = if file.permissions().mode() & 0o100 == 0 {
        String::from_utf8_lossy(&paths::read(path, MAX_BYTES, "read")?).into_owned()
    } else {
        let output = context.process(path).timeout(TIMEOUT).run()?;
        if !output.success() {
            let (path, rc, stderr) = (path.display(), output.rc, output.stderr.text());
            return Err(format!("Failure executing fact script ({path}), rc: {rc}, err: {stderr}").into());
        }
        output.stdout.text()
    };
    serde_json::from_str(&text).or_else(|_| Ini::parse(&text)?.to_json(str::to_lowercase)).map_err(|_| {
        format!("error loading facts as JSON or ini - please check content: {}", path.display()).into()
    })
}
