//! PEM text, and the files that hold it.

use std::path::Path;

use x509_cert::der::pem::{self, LineEnding};

use crate::host::files::{Content, Writer, Written, paths};
use crate::host::{Context, Result};
use crate::protocol::Diff;

/// Far more than a system's whole bundle of CAs.
const MAX_BYTES: u64 = 16 << 20;

pub fn armour(label: &str, der: &[u8]) -> String {
    // Only a label with a forbidden character fails.
    pem::encode_string(label, LineEnding::LF, der).unwrap_or_default()
}

pub fn read_text(path: &Path) -> Result<String> {
    paths::inspect_file(path)?;
    Ok(String::from_utf8_lossy(&paths::read(path, MAX_BYTES, "read as PEM")?).into_owned())
}

/// Writes through a symbolic link. The diff has these descriptions in place of the PEM, which is
/// unreadable and may be a key.
pub fn save(
    context: &Context,
    writer: &Writer,
    path: &Path,
    text: &str,
    [before, after]: [String; 2],
) -> Result<Written> {
    let real = if path.is_symlink() { paths::resolve(path)? } else { path.into() };
    paths::require_parent(&real)?;
    let mut written = writer.install(context, &real, &Content::bytes(text.as_bytes()))?;
    let subject = real.display().to_string();
    if let Some(diff) = written.diffs.iter_mut().find(|diff| diff.subject == subject) {
        *diff = Diff { subject, before, after };
    }
    Ok(written)
}

/// The text of a file that a request or certificate is to replace, if there is one. A key cannot be made again.
pub fn read_replaceable(path: &Path) -> Result<Option<String>> {
    match paths::inspect_file(path)?.map(|_| read_text(path)).transpose()? {
        Some(text) if text.contains("PRIVATE KEY-----") => {
            Err(format!("{} holds a private key, which would be lost. Choose another `path`", path.display())
                .into())
        }
        text => Ok(text),
    }
}
