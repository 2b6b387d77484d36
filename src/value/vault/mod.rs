//! Ansible Vault: encrypted files, and `!vault` values in YAML.

mod envelope;
mod keyring;

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

pub use envelope::Envelope;
use envelope::MARK;
pub use keyring::{Opened, add_password, decrypt, open};
use minijinja::value::{Object, ObjectRepr};

use super::{Lazy, Secret, Value, entries, items};
use crate::diag::{Diagnostic, Privacy, Source, Span, file};

/// The code of an error that the right password would cure.
pub const LOCKED: &str = "vault-locked";
pub const DAMAGED: &str = "vault-damaged";

/// An editor may have put a byte order mark or blank lines before the header.
pub fn is_encrypted(bytes: &[u8]) -> bool {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    bytes.trim_ascii_start().starts_with(MARK.as_bytes())
}

/// Reads only the start, and only of a regular file.
pub fn is_encrypted_file(path: &Path) -> bool {
    let mut start = Vec::new();
    path.is_file()
        && File::open(path).and_then(|file| file.take(64).read_to_end(&mut start)).is_ok()
        && is_encrypted(&start)
}

pub fn decrypt_text(text: &str, what: &str) -> Result<String, Diagnostic> {
    file::decode(decrypt(text, what)?, format!("the text inside {what}"))
        .map_err(|why| Diagnostic::error(DAMAGED, why))
}

/// A file of variables or hosts, decrypted if it needs that. `code` is for one that cannot be read.
pub fn read_source(path: &Path, code: &'static str) -> Result<Arc<Source>, Diagnostic> {
    let name = path.display().to_string();
    let text = file::read_text(path).map_err(|why| Diagnostic::error(code, why))?;
    if is_encrypted(text.as_bytes()) {
        let plain = decrypt_text(&text, &name)?;
        return Ok(Source::with_privacy(name, &plain, Privacy::Secret));
    }
    Ok(Source::with_privacy(name, &text, Privacy::Data))
}

/// A `!vault` value. It is decrypted when it is read, so a run that does not read it needs no password.
#[derive(Debug)]
pub struct VaultValue {
    pub text: Arc<str>,
    pub span: Span,
}

impl VaultValue {
    pub fn of(value: &Value) -> Option<&Self> {
        value.downcast_object_ref()
    }
}

impl Object for VaultValue {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }
}

/// The value with a secret in place of each `!vault` value in it.
pub fn unseal(value: &Value) -> Result<Value, Diagnostic> {
    if let Some(VaultValue { text, span }) = VaultValue::of(value) {
        let plain = decrypt_text(text, &format!("a value in {}", span.source.name));
        return plain.map(|plain| Secret::admit(plain.into())).map_err(|error| error.at(span));
    }
    if Lazy::of(value).is_some() {
        return Ok(value.clone());
    }
    if let Some(entries) = entries(value) {
        let entries = entries.into_iter().map(|(key, item)| Ok((key, unseal(&item)?)));
        return entries.collect::<Result<Vec<_>, _>>().map(Value::from_pairs);
    }
    items(value).map_or_else(|| Ok(value.clone()), |items| items.iter().map(unseal).collect())
}
