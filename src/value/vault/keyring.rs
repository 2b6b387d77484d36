//! The passwords of this process. They are global, as files are opened from deep inside templates.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use super::envelope::{Envelope, Keys};
use super::{DAMAGED, LOCKED};
use crate::diag::Diagnostic;

static PASSWORDS: Mutex<Vec<Password>> = Mutex::new(Vec::new());

struct Password {
    bytes: Vec<u8>,
    origin: String,
    /// By salt, as a thousand hosts may read one value.
    keys: HashMap<Vec<u8>, Keys>,
}

/// `origin` completes "the password from …".
pub fn add_password(bytes: &[u8], origin: &str) {
    let password = Password { bytes: bytes.into(), origin: origin.into(), keys: HashMap::new() };
    PASSWORDS.lock().unwrap_or_else(PoisonError::into_inner).push(password);
}

pub struct Opened {
    pub plain: Vec<u8>,
    /// The one that fitted.
    pub password: Vec<u8>,
    pub label: Option<String>,
}

pub fn decrypt(text: &str, what: &str) -> Result<Vec<u8>, Diagnostic> {
    open(text, what).map(|opened| opened.plain)
}

/// Tries every password. `what` names the file or the value in errors.
pub fn open(text: &str, what: &str) -> Result<Opened, Diagnostic> {
    let envelope =
        Envelope::parse(text).map_err(|why| Diagnostic::error(DAMAGED, format!("{what} {why}")))?;
    let mut passwords = PASSWORDS.lock().unwrap_or_else(PoisonError::into_inner);
    let opened = passwords.iter_mut().find_map(|Password { bytes, keys, .. }| {
        let keys = keys.entry(envelope.salt.clone()).or_insert_with(|| envelope.keys(bytes));
        Some(Opened {
            plain: envelope.decrypt(keys)?,
            password: bytes.clone(),
            label: envelope.label.clone(),
        })
    });
    opened.ok_or_else(|| {
        let mut origins: Vec<&str> = passwords.iter().map(|password| password.origin.as_str()).collect();
        origins.dedup();
        let label = envelope.label.map(|label| format!(" (for `{label}`)")).unwrap_or_default();
        let why = match origins[..] {
            [] => "no password was given: pass --vault-password-file or --ask-vault-pass".to_owned(),
            _ => format!("no password from {} opens it", origins.join(" or ")),
        };
        Diagnostic::error(LOCKED, format!("{what} is encrypted with Ansible Vault{label}, and {why}"))
    })
}
