//! The Mersenne Twister, seeded and drawn from as Python does it, so that `random(seed=…)` keeps Ansible's answer.

use mt19937::MT19937;
use rand_core::Rng;
use sha2::{Digest, Sha512};

use super::data::{self, Outcome};
use crate::value::Value;

pub struct Twister(MT19937);

impl Twister {
    /// The seed is an integer, or else counts as text.
    pub fn new(seed: &Value) -> Outcome<Self> {
        let bytes = match data::integer(seed) {
            Ok(number) => number.unsigned_abs().to_be_bytes().into(),
            Err(_) => data::text(seed).map(|text| [text.as_bytes(), &Sha512::digest(&text)].concat())?,
        };
        let word = |bytes: &[u8]| bytes.iter().fold(0, |word, byte| word << 8 | u32::from(*byte));
        let mut key: Vec<u32> = bytes.rchunks(4).map(word).collect();
        key.truncate(key.iter().rposition(|word| *word != 0).unwrap_or(0) + 1);
        Ok(Self(MT19937::new_with_slice_seed(&key)))
    }

    /// Zero if the bound is.
    pub fn below(&mut self, bound: u64) -> u64 {
        let bits = u64::BITS - bound.leading_zeros();
        let mut draw = || match bits {
            0..=32 => u64::from(self.0.next_u32()) >> (32 - bits),
            _ => u64::from(self.0.next_u32()) | u64::from(self.0.next_u32() >> (64 - bits)) << 32,
        };
        std::iter::repeat_with(&mut draw).find(|number| *number < bound.max(1)).unwrap_or(0)
    }

    pub fn index(&mut self, length: usize) -> usize {
        usize::try_from(self.below(length as u64)).unwrap_or(0)
    }
}
