//! Masks what is a credential by its form, although no playbook has called it secret.

use super::Secret;

/// Hides the login of each URL, and the body of each private key.
pub fn mask_credentials(text: &str) -> String {
    let text = mask_logins(text);
    if !text.contains(KEY_LABEL) {
        return text;
    }
    let (mut keys, mut masked) = (PrivateKeys::default(), String::new());
    for line in text.split_inclusive('\n') {
        masked += &keys.mask(line);
    }
    masked
}

/// Outside HTTP a user's name alone, as in `ssh://git@host`, is no token.
fn mask_logins(text: &str) -> String {
    let mut parts = text.split("://");
    let mut masked = parts.next().unwrap_or_default().to_owned();
    for rest in parts {
        let is_http = masked.ends_with("http") || masked.ends_with("https");
        let ends_host = |next: char| next.is_whitespace() || "/?#\"<>`".contains(next);
        let login = rest.split(ends_host).next().and_then(|authority| authority.rsplit_once('@'));
        masked += "://";
        match login.filter(|(login, _)| is_http || login.contains(':')) {
            Some((login, _)) => masked.extend([Secret::MASK, &rest[login.len()..]]),
            None => masked += rest,
        }
    }
    masked
}

const KEY_LABEL: &str = " PRIVATE KEY";
const DASHES: &str = "-----";

/// Follows PEM through a text that comes a line at a time.
#[derive(Default)]
pub struct PrivateKeys {
    is_inside: bool,
}

impl PrivateKeys {
    pub fn mask(&mut self, line: &str) -> String {
        let mut masked = String::new();
        for part in line.split_inclusive(DASHES) {
            let body = part.strip_suffix(DASHES).unwrap_or(part);
            let is_marker =
                |word| body.starts_with(word) && body.contains(KEY_LABEL) && body.len() < part.len();
            if is_marker("BEGIN ") || is_marker("END ") {
                self.is_inside = is_marker("BEGIN ");
                masked += part;
            } else if self.is_inside && !body.trim().is_empty() {
                masked += &part.replacen(body.trim(), Secret::MASK, 1);
            } else {
                masked += part;
            }
        }
        masked
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn logins_are_masked_and_addresses_are_not() {
        for (text, masked) in [
            ("psql pg://u:p@ss@db:5432/x?a=b@c now", "psql pg://********@db:5432/x?a=b@c now"),
            ("https://token@h/r and redis://:pw@h", "https://********@h/r and redis://********@h"),
            ("ssh://git@h/r http://h:80/a@b mail@h", "ssh://git@h/r http://h:80/a@b mail@h"),
        ] {
            assert_eq!(mask_credentials(text), masked);
        }
    }

    #[test]
    fn a_private_keys_body_is_masked_and_a_certificates_is_not() {
        let pem =
            |label: &str, end: &str| format!("-----BEGIN {label}-----{end}QUJD{end}-----END {label}-----\n");
        let certificate = pem("CERTIFICATE", "\n");
        for key in
            [pem("EC PRIVATE KEY", "\n"), pem("PRIVATE KEY", "\r\n  "), pem("PGP PRIVATE KEY BLOCK", " ")]
        {
            let masked = mask_credentials(&format!("key: {key}{certificate}"));
            assert_eq!(masked, format!("key: {}{certificate}", key.replace("QUJD", "********")));
        }
    }
}
