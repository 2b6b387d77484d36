use super::{fuzz, fuzz_text};
use crate::value::vault::Envelope;

const SAMPLE: &str = include_str!("../../tests/cli/fixtures/vault/value");

/// Whatever still decrypts must give the same text. The keys are derived once, as that is slow.
fn opener() -> impl Fn(&str) -> bool {
    let keys = Envelope::parse(SAMPLE).unwrap().keys("another pässword".as_bytes());
    move |text| {
        let plain = Envelope::parse(text).ok().and_then(|envelope| envelope.decrypt(&keys));
        plain.inspect(|plain| assert_eq!(plain, "s3cr3t-välue {{ x }}".as_bytes())).is_some()
    }
}

#[test]
fn the_outer_text() {
    fuzz_text(&[SAMPLE], "$ANSIBLE_VAULT;¦;¦1.1¦AES256¦0a¦30", 1000, opener());
}

#[test]
fn the_lines_inside() {
    let (header, body) = SAMPLE.split_once('\n').unwrap();
    let opens = opener();
    fuzz(&[hex::decode(body.replace('\n', "")).unwrap()], "00¦10¦ff", 1000, |lines| {
        opens(&format!("{header}\n{}", hex::encode(lines)))
    });
}
