//! Keeps private keys out of diffs, whichever file or module they come from.

use base64::prelude::{BASE64_STANDARD, Engine};
use fancy_regex::{Captures, Regex};

use super::{OrFail, Result};
use crate::protocol::Diff;

/// In each form, the one group is the key.
const FORMS: [&str; 5] = [
    // PEM, OpenSSH, OpenPGP and OpenVPN; also indented in YAML, or on one line in JSON.
    r"-----BEGIN [0-9A-Za-z ]*(?:PRIVATE KEY|Static key)[0-9A-Za-z ]*-----\s*((?s:.*?))\s*(?:-----END |\z)",
    // Any PEM in base64, as in a kubeconfig or the manifest of a Secret.
    r"(LS0tLS1CRUdJTi[0-9A-Za-z+/=]*(?:\s+[0-9A-Za-z+/=]{40,})*)",
    // PuTTY, age and WireGuard.
    r"Private-Lines: [0-9]+\s*((?s:.*?))\s*(?:Private-MAC|\z)",
    r"AGE-SECRET-KEY-([0-9A-Z-]+)",
    r"(?:PrivateKey|PresharedKey) *= *([0-9A-Za-z+/]{43}=)",
];

/// A key that is only on the new side is marked, so that its replacement still shows as a change.
pub(super) fn hide(diffs: &mut [Diff]) -> Result<()> {
    if diffs.is_empty() {
        return Ok(());
    }
    let forms = Regex::new(&FORMS.join("|")).or_fail("cannot look for private keys")?;
    for diff in diffs {
        diff.after = without_keys(&forms, &diff.after, &diff.before)?;
        diff.before = without_keys(&forms, &diff.before, &diff.before)?;
    }
    Ok(())
}

fn without_keys(forms: &Regex, text: &str, old: &str) -> Result<String> {
    let (mut shown, mut copied) = (String::new(), 0);
    for found in forms.captures_iter(text) {
        let found: Captures<str> = found.or_fail("cannot look for private keys")?;
        let Some(key) = found.iter().skip(1).flatten().find(|key| !is_public(key.as_str())) else { continue };
        let mark =
            if old.contains(key.as_str()) { "(private key, hidden)" } else { "(new private key, hidden)" };
        shown.extend([&text[copied..key.start()], mark]);
        copied = key.end();
    }
    Ok(shown + &text[copied..])
}

/// Whether it is PEM in base64 that holds no key, such as a certificate.
fn is_public(found: &str) -> bool {
    let pem = BASE64_STANDARD.decode(found).unwrap_or_default();
    pem.starts_with(b"-----BEGIN") && !String::from_utf8_lossy(&pem).contains("PRIVATE KEY")
}
