//! Hashes of passwords, as /etc/shadow holds them.

use base64::Engine as _;
use base64::engine::general_purpose::{GeneralPurpose, NO_PAD};
use sha_crypt::{Sha256Params, Sha512Params, sha256_crypt_b64, sha512_crypt_b64};

use crate::expr::jinja::args::Args;
use crate::expr::jinja::data::Outcome;
use crate::expr::jinja::outside;
use crate::expr::jinja::render_limits::off_the_clock;

const SALT_CHARACTERS: &str = "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
pub const LONGEST_SALT: usize = 16;
const BCRYPT_SALT: usize = 22;
/// The work grows with the square of the length.
const LONGEST_PASSWORD: usize = 4096;
const FEWEST_ROUNDS: usize = 1000;
/// A hash of this many rounds does not name them.
const IMPLIED_ROUNDS: usize = 5000;

pub fn password_hash(args: &Args) -> Outcome {
    let is_bcrypt = matches!(args.text("hashtype")?.as_str(), "bcrypt" | "blowfish");
    let salt = if let Some(salt) = args.optional_text("salt")? {
        salt
    } else {
        let (alphabet, mut below) = (SALT_CHARACTERS.as_bytes(), outside::random_numbers());
        let mut pick = || alphabet[usize::try_from(below(alphabet.len() as u64)).unwrap_or(0)];
        (0..if is_bcrypt { BCRYPT_SALT } else { args.size("salt_size")? })
            .map(|_| char::from(pick()))
            .collect()
    };
    let rounds = args.optional("rounds").map(|_| args.size("rounds")).transpose()?;
    if is_bcrypt {
        let versions = [("2b", "2b"), ("2a", "2a"), ("2y", "2y")];
        return Ok(
            bcrypt(&args.string()?, &salt, rounds.unwrap_or(12), args.choice("ident", &versions)?)?.into()
        );
    }
    Ok(crypt(&args.string()?, &args.text("hashtype")?, &salt, rounds)?.into())
}

/// The versions differ only in their names.
fn bcrypt(password: &str, salt: &str, cost: usize, version: &str) -> Outcome<String> {
    let config = NO_PAD.with_decode_allow_trailing_bits(true);
    let bytes = GeneralPurpose::new(&base64::alphabet::BCRYPT, config).decode(salt).ok();
    let salt = (bytes.and_then(|bytes| bytes.try_into().ok()))
        .ok_or_else(|| format!("a salt of bcrypt is {BCRYPT_SALT} letters, digits, dots and slashes"))?;
    // Each one more doubles the work, and 18 takes a quarter of a minute.
    let cost = u32::try_from(cost).ok().filter(|cost| (4..=18).contains(cost));
    let cost = cost.ok_or("`rounds` of bcrypt is from 4 to 18")?;
    let hash =
        off_the_clock(|| bcrypt::hash_with_salt(password, cost, salt)).map_err(|error| error.to_string())?;
    Ok(hash.format_for_version(bcrypt::Version::TwoB).replacen("2b", version, 1))
}

/// Without `rounds`, as many as Ansible takes.
pub fn crypt(password: &str, scheme: &str, salt: &str, rounds: Option<usize>) -> Outcome<String> {
    let (id, usual_rounds) = match scheme.trim_end_matches("_crypt") {
        "sha256" => (5, 535_000),
        "sha512" => (6, 656_000),
        _ => return Err(format!("there is no scheme `{scheme}`; use sha512 or sha256")),
    };
    if salt.len() > LONGEST_SALT || !salt.chars().all(|character| SALT_CHARACTERS.contains(character)) {
        return Err(format!("a salt is at most {LONGEST_SALT} letters, digits, dots and slashes"));
    }
    if password.len() > LONGEST_PASSWORD {
        return Err(format!("the password is longer than the limit of {LONGEST_PASSWORD} bytes"));
    }
    let rounds = rounds.unwrap_or(usual_rounds);
    let (password, salt_bytes) = (password.as_bytes(), salt.as_bytes());
    let hash = off_the_clock(|| match id {
        5 => Sha256Params::new(rounds).and_then(|rounds| sha256_crypt_b64(password, salt_bytes, &rounds)),
        _ => Sha512Params::new(rounds).and_then(|rounds| sha512_crypt_b64(password, salt_bytes, &rounds)),
    });
    let hash = hash.map_err(|_| format!("`rounds` must be at least {FEWEST_ROUNDS}"))?;
    let rounds = if rounds == IMPLIED_ROUNDS { String::new() } else { format!("rounds={rounds}$") };
    Ok(format!("${id}${rounds}{salt}${hash}"))
}

pub fn new_salt(length: usize) -> Outcome<String> {
    unguessable(&SALT_CHARACTERS.chars().collect::<Vec<_>>(), length)
}

/// Text from the system's source of randomness.
pub fn unguessable(alphabet: &[char], length: usize) -> Outcome<String> {
    (0..length).map(|_| Ok(alphabet[unguessable_index(alphabet.len())?])).collect()
}

pub fn unguessable_index(length: usize) -> Outcome<usize> {
    let number = getrandom::u64().map_err(|error| format!("cannot get random bytes: {error}"))?;
    let index = number.checked_rem(length as u64).and_then(|index| usize::try_from(index).ok());
    index.ok_or_else(|| "there are no characters to choose from".to_owned())
}
