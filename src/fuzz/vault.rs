use std::sync::LazyLock;

use crate::value::vault::Envelope;

pub const SAMPLE: &str = include_str!("../../tests/cli/fixtures/vault/value");

type Opener = Box<dyn Fn(&Envelope) -> Option<Vec<u8>> + Send + Sync>;

/// The keys are derived once, as that is slow.
static OPEN: LazyLock<Opener> = LazyLock::new(|| {
    let keys = Envelope::parse(SAMPLE).unwrap().keys("another pässword".as_bytes());
    Box::new(move |envelope| envelope.decrypt(&keys))
});

/// Whatever still decrypts must give the sample's text.
pub fn vault(bytes: &[u8]) -> bool {
    let plain = Envelope::parse(&String::from_utf8_lossy(bytes)).ok().and_then(|envelope| OPEN(&envelope));
    plain.inspect(|plain| assert_eq!(plain, "s3cr3t-välue {{ x }}".as_bytes())).is_some()
}
