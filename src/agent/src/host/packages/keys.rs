//! Reads `OpenPGP` public keys far enough to name them, so that a host needs no gpg. Nothing is verified.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sha1::{Digest, Sha1};

use crate::host::Result;
use crate::host::files::checksum;
use crate::sha256::Sha256;

const BEGIN: &str = "-----BEGIN PGP PUBLIC KEY BLOCK-----";
const END: &str = "-----END PGP PUBLIC KEY BLOCK-----";
const PUBLIC_KEY: u8 = 6;
const PUBLIC_SUBKEY: u8 = 14;

#[derive(Debug, Clone)]
pub struct Key {
    /// Of the primary key, in upper case.
    pub fingerprint: String,
    subkeys: Vec<String>,
    /// With its names, signatures and subkeys.
    pub packets: Vec<u8>,
}

impl Key {
    /// `id` comes from [`parse_id`], and may be a subkey's.
    pub fn has_id(&self, id: &str) -> bool {
        self.subkeys
            .iter()
            .chain([&self.fingerprint])
            .any(|fingerprint| fingerprint == id || long_id(fingerprint).ends_with(id))
    }

    pub fn long_id(&self) -> &str {
        long_id(&self.fingerprint)
    }
}

/// The end of a version 4 fingerprint, and the start of a later one.
fn long_id(fingerprint: &str) -> &str {
    if fingerprint.len() == 40 { &fingerprint[24..] } else { &fingerprint[..16] }
}

/// A fingerprint, or an ID of 8 or 16 digits, however it is spaced.
pub fn parse_id(text: &str) -> Result<String> {
    let id = text.to_uppercase().replace(' ', "");
    let id = id.strip_prefix("0X").unwrap_or(&id);
    if ![8, 16, 40, 64].contains(&id.len()) || !id.chars().all(|digit| digit.is_ascii_hexdigit()) {
        return Err(
            format!("{text:?} is not a key's ID, which has 8, 16, 40 or 64 hexadecimal digits").into()
        );
    }
    Ok(id.to_owned())
}

pub fn is_armoured(bytes: &[u8]) -> bool {
    String::from_utf8_lossy(bytes).contains(BEGIN)
}

/// The keys in a file of either form. `None` if it holds anything but keys of version 4, 5 or 6.
pub fn parse(bytes: &[u8]) -> Option<Vec<Key>> {
    let binary = if is_armoured(bytes) { unarmour(&String::from_utf8_lossy(bytes))? } else { bytes.to_vec() };
    let (mut keys, mut rest) = (Vec::new(), &binary[..]);
    while !rest.is_empty() {
        let (tag, start, length) = header(rest)?;
        let (packet, after) = rest.split_at_checked(start.checked_add(length)?)?;
        if tag == PUBLIC_KEY {
            keys.push(Key { fingerprint: fingerprint(&packet[start..])?, subkeys: vec![], packets: vec![] });
        }
        let key = keys.last_mut()?;
        key.subkeys.extend((tag == PUBLIC_SUBKEY).then(|| fingerprint(&packet[start..])).flatten());
        key.packets.extend(packet);
        rest = after;
    }
    Some(keys)
}

/// The same for what must hold a key. `source` is for the error.
pub fn require(bytes: &[u8], source: &str) -> Result<Vec<Key>> {
    let keys = parse(bytes).filter(|keys| !keys.is_empty());
    keys.ok_or_else(|| format!("{source} holds no OpenPGP public key of version 4, 5 or 6").into())
}

pub fn armour(packets: &[u8]) -> String {
    let text = STANDARD.encode(packets);
    let lines: Vec<_> = text.as_bytes().chunks(64).map(String::from_utf8_lossy).collect();
    // rpm refuses armour without its CRC-24.
    let sum = packets.iter().fold(0xB7_04CE_u32, |sum, byte| {
        let shift = |sum: u32, _| if sum & 0x80_0000 == 0 { sum << 1 } else { (sum << 1) ^ 0x186_4CFB };
        (0..8).fold(sum ^ (u32::from(*byte) << 16), shift)
    });
    format!("{BEGIN}\n\n{}\n={}\n{END}\n", lines.join("\n"), STANDARD.encode(&sum.to_be_bytes()[1..]))
}

fn unarmour(text: &str) -> Option<Vec<u8>> {
    let mut binary = Vec::new();
    for block in text.split(BEGIN).skip(1) {
        let lines = block.split_once(END)?.0.lines().map(str::trim);
        let digits: String = lines.filter(|line| !line.contains(':') && !line.starts_with('=')).collect();
        binary.extend(STANDARD.decode(digits).ok()?);
    }
    Some(binary)
}

/// A packet's tag, where its body starts, and that body's length.
fn header(packet: &[u8]) -> Option<(u8, usize, usize)> {
    let number = |from: usize, to: usize| {
        Some(packet.get(from..to)?.iter().fold(0, |number, byte| number << 8 | usize::from(*byte)))
    };
    match *packet {
        [first @ 0xC0..=0xFF, short @ 0..192, ..] => Some((first & 0x3F, 2, short.into())),
        [first @ 0xC0..=0xFF, 192..224, ..] => Some((first & 0x3F, 3, number(1, 3)? - (192 << 8) + 192)),
        [first @ 0xC0..=0xFF, 255, ..] => Some((first & 0x3F, 6, number(2, 6)?)),
        [first @ 0x80..0xC0, ..] if first & 3 != 3 => {
            let start = 1 + (1 << (first & 3));
            Some(((first >> 2) & 0xF, start, number(1, start)?))
        }
        _ => None,
    }
}

fn fingerprint(body: &[u8]) -> Option<String> {
    let long = |tag: u8| Some([&[tag], &u32::try_from(body.len()).ok()?.to_be_bytes()[..], body].concat());
    let digest = match body.first()? {
        4 => Sha1::digest([&[0x99], &u16::try_from(body.len()).ok()?.to_be_bytes()[..], body].concat())
            .to_vec(),
        5 => Sha256::digest(long(0x9A)?).to_vec(),
        6 => Sha256::digest(long(0x9B)?).to_vec(),
        _ => return None,
    };
    Some(checksum::hex(&digest).to_uppercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A key in the old framing, a name in the new, and a subkey whose length takes two bytes.
    fn packets() -> Vec<u8> {
        [&[0x98, 2, 4, 1, 0xCD, 1, b'x', 0xCE, 192, 8][..], &[4; 200]].concat()
    }

    #[test]
    fn armour_keeps_every_key_with_its_own_packets() {
        let text = armour(&packets()).replacen("\n\n", "\r\nComment: a: b\r\n\r\n", 1).repeat(2);
        let keys = parse(text.as_bytes()).unwrap();
        assert_eq!(keys.iter().map(|key| &key.packets).collect::<Vec<_>>(), [&packets(), &packets()]);
        assert!(keys[0].has_id(keys[0].long_id()) && keys[0].has_id(&keys[0].subkeys[0]));
    }

    #[test]
    fn what_is_not_a_whole_key_is_refused() {
        let whole = packets();
        let accepted: Vec<_> = (1..whole.len()).filter(|end| parse(&whole[..*end]).is_some()).collect();
        assert_eq!(accepted, [4, 7]);
        for other in [&b"<html>"[..], BEGIN.as_bytes(), &[0x94, 1, 4], &[0xC6, 255, 255, 255, 255, 255]] {
            assert!(parse(other).is_none(), "{other:?}");
        }
    }
}
