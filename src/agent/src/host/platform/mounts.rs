//! The format that fstab and the kernel's table of mounts share.

use std::path::Path;

use crate::host::Result;
use crate::host::files::paths;

const ESCAPES: [(&str, &str); 4] = [(" ", "\\040"), ("\t", "\\011"), ("\n", "\\012"), ("\\", "\\134")];

pub fn table() -> String {
    super::read("/proc/self/mounts")
}

/// The device, the mount point, the type and the options of each mount.
pub fn rows(table: &str) -> impl Iterator<Item = [String; 4]> {
    table.lines().map(|line| {
        let mut fields = line.split(' ').map(unescape);
        std::array::from_fn(|_| fields.next().unwrap_or_default())
    })
}

pub fn escape(field: &str) -> String {
    ESCAPES.iter().rev().fold(field.to_owned(), |field, (plain, escaped)| field.replace(plain, escaped))
}

pub fn unescape(field: &str) -> String {
    ESCAPES.iter().fold(field.to_owned(), |field, (plain, escaped)| field.replace(escaped, plain))
}

/// Fails if a recursive removal of the path would reach into a mounted file system, and empty it.
pub fn require_none_within(path: &Path) -> Result<()> {
    let real = paths::resolve(paths::parent(path))?.join(path.file_name().unwrap_or_default());
    match rows(&table()).find(|[_, point, ..]| Path::new(point).starts_with(&real)) {
        Some([_, point, ..]) => {
            Err(format!("refusing to remove {}: {point} is a mount point; unmount it first", path.display())
                .into())
        }
        None => Ok(()),
    }
}
