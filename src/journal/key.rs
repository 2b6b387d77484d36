//! A run's key: it encrypts what the journal keeps, and hashes what a resume compares.

use base64::prelude::{BASE64_STANDARD, Engine};
use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use ring::hmac;
use serde::Serialize;

pub type KeyBytes = [u8; 32];

#[derive(Clone)]
pub struct RunKey {
    encrypting: hmac::Tag,
    hashing: hmac::Key,
}

pub fn random_key() -> Result<KeyBytes, String> {
    random()
}

fn random<const N: usize>() -> Result<[u8; N], String> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(|error| format!("no randomness: {error}"))?;
    Ok(bytes)
}

impl RunKey {
    pub fn new(bytes: &KeyBytes) -> Self {
        let derive =
            |purpose: &str| hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, bytes), purpose.as_bytes());
        Self {
            encrypting: derive("encrypt"),
            hashing: hmac::Key::new(hmac::HMAC_SHA256, derive("hash").as_ref()),
        }
    }

    /// Half of the HMAC of its JSON. Without the key, no guess can be tried against it.
    pub fn hash(&self, subject: &impl Serialize) -> String {
        // What is hashed holds nothing that JSON cannot.
        let json = serde_json::to_vec(subject).unwrap_or_default();
        hex::encode(&hmac::sign(&self.hashing, &json).as_ref()[..16])
    }

    fn cipher(&self) -> Option<LessSafeKey> {
        UnboundKey::new(&CHACHA20_POLY1305, self.encrypting.as_ref()).ok().map(LessSafeKey::new)
    }

    /// In Base64: the encrypted bytes, their tag and the nonce.
    pub(super) fn encrypt(&self, mut bytes: Vec<u8>) -> Result<String, String> {
        let nonce: [u8; NONCE_LEN] = random()?;
        let unique = Nonce::assume_unique_for_key(nonce);
        self.cipher()
            .and_then(|cipher| cipher.seal_in_place_append_tag(unique, Aad::empty(), &mut bytes).ok())
            .ok_or("a record cannot be encrypted")?;
        bytes.extend(nonce);
        Ok(BASE64_STANDARD.encode(bytes))
    }

    pub(super) fn decrypt(&self, text: &str) -> Option<Vec<u8>> {
        let mut bytes = BASE64_STANDARD.decode(text).ok()?;
        let nonce = Nonce::try_assume_unique_for_key(&bytes.split_off(bytes.len().checked_sub(NONCE_LEN)?));
        let length = self.cipher()?.open_in_place(nonce.ok()?, Aad::empty(), &mut bytes).ok()?.len();
        bytes.truncate(length);
        Some(bytes)
    }
}
