//! Mutation fuzzers, for tests only. docs/develop/testing.md says how to run them for longer.

mod import;
mod inventory;
mod playbook;
mod protocol;
mod vault;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use fastrand::Rng;

/// What trips parsers of every kind.
const AWKWARD: &str = "\n¦\r¦\t¦ ¦\0¦é¦\u{feff}¦\u{a0}¦😀¦İ¦\\¦'¦\"¦(¦)¦[¦]¦{¦}¦{{¦}}¦:¦,¦#¦=¦-¦0¦-1¦1e999¦0.5¦\
                       9223372036854775807¦-9223372036854775808¦18446744073709551616";

fn setting(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|value| value.parse().expect("a whole number"))
}

/// Tries each sample, and then `rounds` mutants. `words` has `¦` between pieces of the format.
///
/// `accepts` says whether the input was valid, as a fuzzer whose mutants never are tests little.
pub fn fuzz(samples: &[impl AsRef<[u8]>], words: &str, rounds: u64, mut accepts: impl FnMut(&[u8]) -> bool) {
    let seed = setting("ROLLPLAY_FUZZ_SEED").unwrap_or(1);
    let rounds = rounds * setting("ROLLPLAY_FUZZ_SCALE").unwrap_or(1);
    let samples: Vec<&[u8]> = samples.iter().map(AsRef::as_ref).collect();
    let words: Vec<&str> = words.split('¦').chain(AWKWARD.split('¦')).collect();
    let mut attempt = |input: &[u8]| {
        let started = Instant::now();
        let accepted = catch_unwind(AssertUnwindSafe(|| accepts(input)));
        if started.elapsed() > Duration::from_secs(5) {
            eprintln!("slow, with seed {seed}: {}", input.escape_ascii());
        }
        accepted.unwrap_or_else(|_| panic!("with seed {seed}, this input panics: {}", input.escape_ascii()))
    };
    for sample in &samples {
        assert!(attempt(sample), "a sample is refused: {}", sample.escape_ascii());
    }
    let rng = &mut Rng::with_seed(seed);
    let accepted = (0..rounds).filter(|_| attempt(&mutant(&samples, &words, rng))).count() as u64;
    eprintln!("seed {seed}: {accepted} of {rounds} mutants were valid");
    assert!(accepted > 0 && accepted < rounds);
}

/// The same for a format that is text.
pub fn fuzz_text(
    samples: &[impl AsRef<[u8]>],
    words: &str,
    rounds: u64,
    mut accepts: impl FnMut(&str) -> bool,
) {
    fuzz(samples, words, rounds, |bytes| accepts(&String::from_utf8_lossy(bytes)));
}

fn mutant(samples: &[&[u8]], words: &[&str], rng: &mut Rng) -> Vec<u8> {
    let mut bytes = rng.choice(samples).unwrap().to_vec();
    for _ in 0..[1, 1, 1, 2, 3, 6][rng.usize(..6)] {
        let (place, other) = (piece(&bytes, rng), rng.choice(samples).unwrap());
        let word = rng.choice(words).unwrap().as_bytes();
        let replacement = match rng.u8(..8) {
            0 => vec![],
            1 => vec![rng.u8(..)],
            2 => bytes[place.clone()].repeat(rng.usize(2..20)),
            3 => [word, &bytes[place.clone()]].concat(),
            4 | 5 => word.to_vec(),
            _ => other[piece(other, rng)].to_vec(),
        };
        bytes.splice(place, replacement);
    }
    bytes
}

/// A few bytes, or a whole word or line, which leaves more mutants valid.
fn piece(bytes: &[u8], rng: &mut Rng) -> std::ops::Range<usize> {
    let at = rng.usize(..=bytes.len());
    let is_edge: fn(&u8) -> bool = match rng.u8(..4) {
        0 => return at..bytes.len().min(at + rng.usize(..4)),
        1 => |byte| *byte == b'\n',
        _ => |byte| !byte.is_ascii_alphanumeric() && *byte != b'_',
    };
    let start = bytes[..at].iter().rposition(is_edge).map_or(0, |edge| edge + 1);
    start..bytes[at..].iter().position(is_edge).map_or(bytes.len(), |edge| at + edge)
}
