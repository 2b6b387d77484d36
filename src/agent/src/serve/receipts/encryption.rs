//! A reply as a receipt holds it.

use base64::prelude::{BASE64_STANDARD, Engine};
use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use ring::rand::{SystemRandom, generate};
use serde::{Deserialize, Serialize};

use crate::protocol::{Fields, Receipt, Reply};

/// The first release wrote one reply to a file: this, and the sealed bytes.
const OLD_HEADING: &[u8] = b"rollplay receipt 1\n";

/// Apart from [`Reply`], which is free to change between releases.
#[derive(Serialize, Deserialize)]
struct Stored<F> {
    changed: bool,
    failure: Option<String>,
    /// The first release left out those of a secret step.
    fields: Option<F>,
}

fn cipher(receipt: &Receipt) -> Option<LessSafeKey> {
    UnboundKey::new(&CHACHA20_POLY1305, &receipt.key).ok().map(LessSafeKey::new)
}

/// A line, with a newline before it too, so that one which was cut short does not spoil it.
pub fn encrypt(reply: &Reply, receipt: &Receipt) -> Option<Vec<u8>> {
    let stored =
        Stored { changed: reply.changed, failure: reply.failure.clone(), fields: Some(&reply.fields) };
    let nonce: [u8; NONCE_LEN] = generate(&SystemRandom::new()).ok()?.expose();
    let unique = Nonce::assume_unique_for_key(nonce);
    let mut encrypted = nonce.to_vec();
    serde_json::to_writer(&mut encrypted, &stored).ok()?;
    let tag = cipher(receipt)?.seal_in_place_separate_tag(
        unique,
        Aad::from(&receipt.name),
        &mut encrypted[NONCE_LEN..],
    );
    encrypted.extend(tag.ok()?.as_ref());
    let mut line = format!("\n{} ", receipt.name);
    BASE64_STANDARD.encode_string(encrypted, &mut line);
    Some((line + "\n").into_bytes())
}

/// The step's reply, among the file's. What is cut short does not decrypt, and counts as none.
pub fn open(content: &[u8], receipt: &Receipt) -> Option<Reply> {
    let own = |line: &[u8]| {
        BASE64_STANDARD.decode(line.strip_prefix(receipt.name.as_bytes())?.strip_prefix(b" ")?).ok()
    };
    let old = content.strip_prefix(OLD_HEADING).map(<[u8]>::to_vec);
    content
        .split(|byte| *byte == b'\n')
        .filter_map(own)
        .chain(old)
        .find_map(|encrypted| decrypt(encrypted, receipt))
}

fn decrypt(mut encrypted: Vec<u8>, receipt: &Receipt) -> Option<Reply> {
    let (nonce, body) = encrypted.split_at_mut_checked(NONCE_LEN)?;
    let nonce = Nonce::try_assume_unique_for_key(nonce).ok()?;
    let body = cipher(receipt)?.open_in_place(nonce, Aad::from(&receipt.name), body).ok()?;
    let Stored::<Fields> { changed, failure, fields } = serde_json::from_slice(body).ok()?;
    let withheld = fields.is_none();
    Some(Reply { changed, failure, withheld, fields: fields.unwrap_or_default(), ..Reply::default() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_is_found_among_others_after_a_torn_one_and_in_the_old_format() {
        let [one, other] =
            ["one", "one-more"].map(|name| Receipt { name: name.into(), ..Receipt::default() });
        let encrypted = |receipt, changed| encrypt(&Reply { changed, ..Reply::default() }, receipt).unwrap();
        let torn = encrypted(&one, false)[..40].to_vec();
        assert!(open(&torn, &one).is_none());
        let content = [encrypted(&other, false), torn, encrypted(&one, true)].concat();
        assert!(open(&content, &one).unwrap().changed && !open(&content, &other).unwrap().changed);

        let bytes = BASE64_STANDARD.decode(encrypted(&one, true)[5..].trim_ascii()).unwrap();
        assert!(open(&[OLD_HEADING, &bytes].concat(), &one).unwrap().changed);
    }
}
