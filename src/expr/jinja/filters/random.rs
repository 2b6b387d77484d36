//! Not for secrets. A seed gives the same result in every release, though not the one that Python gives.

use sha2::{Digest, Sha256};

use super::Rows;
use super::convert::narrowest;
use crate::expr::jinja::args::Args;
use crate::expr::jinja::data::{self, Outcome};

#[rustfmt::skip]
pub const ROWS: Rows = &[
    ("random(start=0, step=1, seed=none)", random, "An item of a list, or an integer from `start` to below this one. The same `seed` gives the same result."),
    ("shuffle(seed=none)", shuffle, "The items in a random order."),
];

/// The seed's `index`th random number.
fn draws(args: &Args) -> Outcome<impl Fn(usize) -> u64> {
    let seed = args.optional_text("seed")?.unwrap_or_else(crate::expr::jinja::chance::seed);
    Ok(move |index| {
        Sha256::digest(format!("{index}:{seed}"))[..8]
            .iter()
            .fold(0, |number, byte| number << 8 | u64::from(*byte))
    })
}

fn random(args: &Args) -> Outcome {
    let draw = i128::from(draws(args)?(0));
    if !args.subject.is_number() {
        let items = args.items()?;
        let index =
            i128::try_from(items.len()).ok().and_then(|length| draw.checked_rem(length)?.try_into().ok());
        return Ok(index.and_then(|index| items.into_iter().nth(index)).unwrap_or_default());
    }
    let [end, start, step] =
        [data::integer(&args.subject)?, args.integer("start")?, args.integer("step")?].map(i128::from);
    if step < 1 || end <= start {
        return Err(format!("there is no integer from {start} to below {end} in steps of {step}"));
    }
    Ok(narrowest(start + step * (draw % ((end - start + step - 1) / step))))
}

fn shuffle(args: &Args) -> Outcome {
    let draw = draws(args)?;
    let mut items: Vec<_> = args.items()?.into_iter().enumerate().collect();
    items.sort_by_cached_key(|(index, _)| draw(*index));
    Ok(items.into_iter().map(|(_, item)| item).collect())
}
