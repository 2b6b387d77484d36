//! The Mersenne Twister, seeded and drawn from as Python does it, so that `random(seed=…)` keeps Ansible's answer.
//!
//! The crate `rand_mt` reads only 624 words of a key, and so would differ for a long seed.

use sha2::{Digest, Sha512};

use super::data::{self, Outcome};
use crate::value::Value;

const WORDS: usize = 624;
const MIDDLE: usize = 397;

pub struct Twister {
    state: [u32; WORDS],
    next: usize,
}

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
        Ok(Self::keyed(&key))
    }

    fn keyed(key: &[u32]) -> Self {
        let spread = |word: u32, factor: u32| (word ^ word >> 30).wrapping_mul(factor);
        let mut state = [19_650_218; WORDS];
        for (at, step) in (1..WORDS).zip(1..) {
            state[at] = spread(state[at - 1], 1_812_433_253).wrapping_add(step);
        }
        let mut places = (1..WORDS).zip(1_u32..).cycle();
        let mut stir = |factor, addend: &dyn Fn(u32) -> u32| {
            let Some((at, number)) = places.next() else { return };
            state[at] = (state[at] ^ spread(state[at - 1], factor)).wrapping_add(addend(number));
            if at == WORDS - 1 {
                state[0] = state[at];
            }
        };
        for (word, index) in key.iter().zip(0..).cycle().take(key.len().max(WORDS)) {
            stir(1_664_525, &|_| word.wrapping_add(index));
        }
        for _ in 1..WORDS {
            stir(1_566_083_941, &u32::wrapping_neg);
        }
        state[0] = 1 << 31;
        Self { state, next: 0 }
    }

    fn word(&mut self) -> u32 {
        let at = |ahead: usize| self.state[(self.next + ahead) % WORDS];
        let joined = at(0) & 0x8000_0000 | at(1) & 0x7fff_ffff;
        let mut word = at(MIDDLE) ^ joined >> 1 ^ ((joined & 1) * 0x9908_b0df);
        self.state[self.next] = word;
        self.next = (self.next + 1) % WORDS;
        word ^= word >> 11;
        word ^= word << 7 & 0x9d2c_5680;
        word ^= word << 15 & 0xefc6_0000;
        word ^ word >> 18
    }

    /// Zero if the bound is.
    pub fn below(&mut self, bound: u64) -> u64 {
        let bits = u64::BITS - bound.leading_zeros();
        let mut draw = || match bits {
            0..=32 => u64::from(self.word()) >> (32 - bits),
            _ => u64::from(self.word()) | u64::from(self.word() >> (64 - bits)) << 32,
        };
        std::iter::repeat_with(&mut draw).find(|number| *number < bound.max(1)).unwrap_or(0)
    }

    pub fn index(&mut self, length: usize) -> usize {
        usize::try_from(self.below(length as u64)).unwrap_or(0)
    }
}
