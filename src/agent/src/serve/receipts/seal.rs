//! A reply as a receipt holds it.

use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use ring::rand::{SystemRandom, generate};
use serde::{Deserialize, Serialize};

use crate::protocol::{Fields, Receipt, Reply};

const HEADING: &[u8] = b"rollplay receipt 1\n";

/// Apart from [`Reply`], which is free to change between releases.
#[derive(Serialize, Deserialize)]
struct Stored {
    changed: bool,
    failure: Option<String>,
    /// The first release left out those of a secret step.
    fields: Option<Fields>,
}

fn cipher(receipt: &Receipt) -> Option<LessSafeKey> {
    UnboundKey::new(&CHACHA20_POLY1305, &receipt.key).ok().map(LessSafeKey::new)
}

pub fn seal(reply: &Reply, receipt: &Receipt) -> Option<Vec<u8>> {
    let stored =
        Stored { changed: reply.changed, failure: reply.failure.clone(), fields: Some(reply.fields.clone()) };
    let mut body = serde_json::to_vec(&stored).ok()?;
    let nonce: [u8; NONCE_LEN] = generate(&SystemRandom::new()).ok()?.expose();
    let unique = Nonce::assume_unique_for_key(nonce);
    cipher(receipt)?.seal_in_place_append_tag(unique, Aad::from(&receipt.name), &mut body).ok()?;
    Some([HEADING, &nonce, &body].concat())
}

pub fn open(sealed: &mut [u8], receipt: &Receipt) -> Option<Reply> {
    let (heading, rest) = sealed.split_at_mut_checked(HEADING.len())?;
    let (nonce, body) = rest.split_at_mut_checked(NONCE_LEN).filter(|_| heading == HEADING)?;
    let nonce = Nonce::try_assume_unique_for_key(nonce).ok()?;
    let body = cipher(receipt)?.open_in_place(nonce, Aad::from(&receipt.name), body).ok()?;
    let Stored { changed, failure, fields } = serde_json::from_slice(body).ok()?;
    let withheld = fields.is_none();
    Some(Reply { changed, failure, withheld, fields: fields.unwrap_or_default(), ..Reply::default() })
}
