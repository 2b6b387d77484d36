//! The format of Ansible Vault, versions 1.1 and 1.2.
//!
//! A header line is followed by hexadecimal text. That holds three more hexadecimal lines: a salt, an
//! HMAC-SHA256 of the ciphertext, and the ciphertext, which is padded text under AES-256 in counter mode.

use aes::Aes256;
use ctr::Ctr128BE;
use ctr::cipher::{KeyIvInit, StreamCipher};
use hmac::{Hmac, Mac};
use sha2::Sha256;

pub const MARK: &str = "$ANSIBLE_VAULT;";

const ROUNDS: u32 = 10_000;
const BLOCK_BYTES: usize = 16;
const MAC_BYTES: usize = 32;
const SALT_BYTES: usize = 32;
const LINE_BYTES: usize = 40;

/// 32 bytes for the cipher, 32 for the HMAC, and the counter's first value.
pub type Keys = [u8; 80];

#[derive(Debug)]
pub struct Envelope {
    /// In version 1.2, a hint at which password it needs.
    pub label: Option<String>,
    pub salt: Vec<u8>,
    mac: Vec<u8>,
    ciphertext: Vec<u8>,
}

impl Envelope {
    /// White space and line ends may be anything. The error follows the name of what is damaged.
    pub fn parse(text: &str) -> Result<Self, String> {
        let text = text.trim_start_matches('\u{feff}').trim_start();
        let text = text.strip_prefix(MARK).ok_or(format!("does not start with {MARK}"))?;
        // YAML's `>` and a careless paste both turn line ends into spaces.
        let ends = |ending: &[char]| text.trim_end().split_once(ending);
        let (header, body) = ends(&['\n', '\r']).or_else(|| ends(&[' '])).unwrap_or((text, ""));
        let label = match header.split(';').map(str::trim).collect::<Vec<_>>()[..] {
            ["1.1" | "1.2", "AES256"] => None,
            ["1.1" | "1.2", "AES256", label, ..] => Some(label.chars().take(64).collect()),
            _ => return Err("is not in format 1.1 or 1.2 of Ansible Vault, with AES256".into()),
        };
        let digits: Vec<u8> = body.bytes().filter(|byte| !byte.is_ascii_whitespace()).collect();
        if !digits.iter().all(u8::is_ascii_hexdigit) {
            return Err("is damaged: only hexadecimal digits may follow its first line".into());
        }
        let parts = hex::decode(digits).ok().and_then(|lines| {
            let parts = lines.splitn(3, |byte| *byte == b'\n').map(|line| hex::decode(line).ok());
            <[Vec<u8>; 3]>::try_from(parts.collect::<Option<Vec<_>>>()?).ok()
        });
        let is_whole = |[_, mac, ciphertext]: &[Vec<u8>; 3]| {
            mac.len() == MAC_BYTES && !ciphertext.is_empty() && ciphertext.len() % BLOCK_BYTES == 0
        };
        let [salt, mac, ciphertext] = parts.filter(is_whole).ok_or("is damaged: a part of it is missing")?;
        Ok(Self { label, salt, mac, ciphertext })
    }

    /// Under a fresh salt.
    pub fn encrypt(plain: &[u8], password: &[u8], label: Option<String>) -> Result<Self, String> {
        let mut salt = vec![0; SALT_BYTES];
        getrandom::fill(&mut salt).map_err(|error| format!("the system gives no random bytes: {error}"))?;
        let mut encrypted = Self { label, salt, mac: vec![], ciphertext: plain.into() };
        let (keys, padding) = (encrypted.keys(password), BLOCK_BYTES - plain.len() % BLOCK_BYTES);
        encrypted.ciphertext.resize(plain.len() + padding, padding.to_le_bytes()[0]);
        let cipher = Ctr128BE::<Aes256>::new_from_slices(&keys[..32], &keys[64..]);
        cipher.map_err(|error| error.to_string())?.apply_keystream(&mut encrypted.ciphertext);
        let mac = Hmac::<Sha256>::new_from_slice(&keys[32..64]).map_err(|error| error.to_string())?;
        encrypted.mac = mac.chain_update(&encrypted.ciphertext).finalize().into_bytes().to_vec();
        Ok(encrypted)
    }

    pub fn text(&self) -> String {
        let header = self.label.as_ref().map_or("1.1;AES256".into(), |label| format!("1.2;AES256;{label}"));
        let body = [&self.salt, &self.mac, &self.ciphertext].map(hex::encode).join("\n");
        let lines: Vec<_> = body.as_bytes().chunks(LINE_BYTES).map(hex::encode).collect();
        format!("{MARK}{header}\n{}\n", lines.join("\n"))
    }

    /// Slow by design.
    pub fn keys(&self, password: &[u8]) -> Keys {
        pbkdf2::pbkdf2_hmac_array::<Sha256, 80>(password, &self.salt, ROUNDS)
    }

    /// `None` for the wrong keys, or a ciphertext that was altered.
    pub fn decrypt(&self, keys: &Keys) -> Option<Vec<u8>> {
        let mut mac = Hmac::<Sha256>::new_from_slice(&keys[32..64]).ok()?;
        mac.update(&self.ciphertext);
        mac.verify_slice(&self.mac).ok()?;
        let mut plain = self.ciphertext.clone();
        Ctr128BE::<Aes256>::new_from_slices(&keys[..32], &keys[64..]).ok()?.apply_keystream(&mut plain);
        let padding = usize::from(*plain.last()?);
        plain.truncate(plain.len().checked_sub(padding)?);
        Some(plain)
    }
}
