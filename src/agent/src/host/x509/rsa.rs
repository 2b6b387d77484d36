//! Makes RSA keys, which ring can use but not make. The `rsa` crate would add twenty crates to the agent
//! for this alone. The conditions are those of FIPS 186-5 for random probable primes.

use num_bigint::BigUint;
use ring::rand::{SecureRandom, SystemRandom};

use super::der;
use crate::host::{Context, OrFail, Result};

const EXPONENT: u32 = 65537;

/// Of Miller-Rabin. For random candidates of 1024 bits or more, the standard asks for at most five.
const ROUNDS: usize = 8;

/// A key in PKCS#1.
pub fn generate(context: &Context, bits: usize) -> Result<Vec<u8>> {
    let (half, exponent) = (bits / 2, BigUint::from(EXPONENT));
    let mut primes = [prime(context, half)?, prime(context, half)?];
    primes.sort();
    let [q, p] = primes;
    let (p_less, q_less) = (&p - 1u32, &q - 1u32);
    let far_apart = (&p - &q).bits() > half as u64 - 100;
    let Some((private, coefficient)) =
        exponent.modinv(&(&p_less * &q_less)).zip(q.modinv(&p)).filter(|_| far_apart)
    else {
        return generate(context, bits);
    };
    let (for_p, for_q) = (&private % p_less, &private % q_less);
    let fields = [BigUint::ZERO, &p * &q, exponent, private, p, q, for_p, for_q, coefficient];
    Ok(der::sequence(&fields.map(|field| der::unsigned(&field.to_bytes_be()))))
}

fn random(bits: usize) -> Result<BigUint> {
    let mut bytes = vec![0; bits / 8];
    SystemRandom::new().fill(&mut bytes).or_fail("the system gives no random numbers")?;
    Ok(BigUint::from_bytes_be(&bytes))
}

fn prime(context: &Context, bits: usize) -> Result<BigUint> {
    let small: Vec<u32> =
        (3..8192).filter(|number: &u32| (2..=number.isqrt()).all(|by| !number.is_multiple_of(by))).collect();
    loop {
        context.check()?;
        // With both top bits set, the product of two has its full length.
        let candidate = random(bits)? | BigUint::from(3u32) << (bits - 2) | BigUint::from(1u32);
        if small.iter().all(|by| &candidate % *by != BigUint::ZERO) && is_probably_prime(&candidate, bits)? {
            return Ok(candidate);
        }
    }
}

/// `number` is odd, and `bits` is at least its length.
fn is_probably_prime(number: &BigUint, bits: usize) -> Result<bool> {
    let (one, less) = (BigUint::from(1u32), number - 1u32);
    let twos = less.trailing_zeros().unwrap_or_default();
    for _ in 0..ROUNDS {
        let base = random(bits + 64)? % (number - 3u32) + 2u32;
        let first = base.modpow(&(&less >> twos), number);
        let squares = std::iter::successors(Some(first.clone()), |power| Some(power * power % number));
        if first != one && (0..twos).zip(squares).all(|(_, power)| power != less) {
            return Ok(false);
        }
    }
    Ok(true)
}

#[cfg(test)]
mod tests {
    use super::{BigUint, is_probably_prime};

    #[test]
    fn primes_pass_and_carmichael_numbers_do_not() {
        let passes = |number: u128| is_probably_prime(&BigUint::from(number), 128).unwrap();
        assert!([65537, (1 << 127) - 1, (1 << 64) - (1 << 32) + 1].map(passes) == [true; 3]);
        assert!([1105, 41041, (1 << 64) + 1].map(passes) == [false; 3]);
    }
}
