use base64::prelude::{BASE64_STANDARD, Engine};
use rollplay_agent::protocol::{Holder, Receipt};
use sha2::{Digest, Sha256};

use crate::journal::Header;

/// What hosts know a run by, in its receipts and its locks. It is the same in every attempt.
pub struct Signature {
    /// Unlike the run's id, this is unique among controllers.
    pub name: String,
    key: [u8; 32],
    owner: String,
}

impl Signature {
    pub fn new(header: &Header, owner: String) -> Self {
        let key = BASE64_STANDARD.decode(&header.key).ok().and_then(|key| key.try_into().ok());
        let key: [u8; 32] = key.unwrap_or_default();
        Self { name: format!("{}-{:.12x}", header.id, Sha256::digest(key)), key, owner }
    }

    pub fn holder(&self, again: bool) -> Holder {
        Holder { run: self.name.clone(), description: self.owner.clone(), again }
    }

    pub fn receipt(&self, name: String) -> Receipt {
        Receipt { run: self.name.clone(), name, key: self.key, ..Receipt::default() }
    }
}
