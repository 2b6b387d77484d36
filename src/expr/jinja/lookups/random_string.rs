//! Random text, as in the collection community.general.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;

use crate::expr::jinja::args::Args;
use crate::expr::jinja::data::Outcome;
use crate::expr::jinja::filters::crypt::unguessable_index;
use crate::expr::jinja::twister::Twister;

pub fn random_string(args: &Args) -> Outcome {
    let mut twister = args.optional("seed").map(Twister::new).transpose()?;
    let is_seeded = twister.is_some();
    let mut index =
        |length| twister.as_mut().map_or_else(|| unguessable_index(length), |it| Ok(it.index(length)));
    let mut text = Vec::new();
    let mut add = |alphabet: &[char], least: usize, in_all: usize| {
        for _ in 0..least.max(in_all.saturating_sub(text.len())) {
            text.push(*alphabet.get(index(alphabet.len())?).ok_or("there are no characters to choose from")?);
        }
        Outcome::Ok(())
    };
    let alphabet = if let Some(all) = args.optional_text("override_all")?.filter(|all| !all.is_empty()) {
        all.chars().collect()
    } else {
        let [upper, lower, numbers, special] = classes(args)?;
        for (class, least) in [
            (&numbers, "min_numeric"),
            (&lower, "min_lower"),
            (&upper, "min_upper"),
            (&special, "min_special"),
        ] {
            add(class, args.size(least)?, 0)?;
        }
        let classes = [("upper", upper), ("lower", lower), ("numbers", numbers), ("special", special)];
        classes
            .into_iter()
            .filter(|(name, _)| args.flag(name))
            .flat_map(|(_, class)| class)
            .collect::<Vec<_>>()
    };
    add(&alphabet, 0, args.size("length")?)?;
    // With a seed, Ansible leaves the required characters at the start.
    for last in (1..text.len()).rev().filter(|_| !is_seeded) {
        text.swap(last, index(last + 1)?);
    }
    let text = String::from_iter(text);
    Ok(if args.flag("base64") { STANDARD.encode(text) } else { text }.into())
}

/// Capitals, small letters, digits and punctuation.
fn classes(args: &Args) -> Outcome<[Vec<char>; 4]> {
    let similar = if args.flag("ignore_similar_chars") { args.text("similar_chars")? } else { String::new() };
    let tests = [
        char::is_ascii_uppercase,
        char::is_ascii_lowercase,
        char::is_ascii_digit,
        char::is_ascii_punctuation,
    ];
    let mut classes = tests.map(|test| ('!'..='~').filter(|it| test(it) && !similar.contains(*it)).collect());
    if let Some(special) = args.optional_text("override_special")?.filter(|it| !it.is_empty()) {
        classes[3] = special.chars().collect();
    }
    Ok(classes)
}
