//! Not for secrets. A seed gives the result that it gives in Ansible.

use super::convert::narrowest;
use crate::expr::jinja::args::{Args, Rows};
use crate::expr::jinja::data::{self, Outcome};
use crate::expr::jinja::outside;
use crate::expr::jinja::twister::Twister;

#[rustfmt::skip]
pub const ROWS: Rows = &[
    ("impure random(start=0, step=1, seed=none)", random, "An item of a list, or an integer from `start` to below this one. The same `seed` gives the same result."),
    ("impure shuffle(seed=none)", shuffle, "The items in a random order."),
];

/// Gives numbers below a bound.
pub fn draws(args: &Args) -> Outcome<Box<dyn FnMut(u64) -> u64>> {
    if let Some(seed) = args.optional("seed") {
        let mut twister = Twister::new(seed)?;
        return Ok(Box::new(move |bound| twister.below(bound)));
    }
    Ok(Box::new(outside::random_numbers()))
}

fn random(args: &Args) -> Outcome {
    let mut below = draws(args)?;
    if !args.subject.is_number() {
        let items = args.items()?;
        let index = usize::try_from(below(items.len() as u64)).unwrap_or(0);
        return Ok(items.into_iter().nth(index).unwrap_or_default());
    }
    let (end, start, step) = (data::integer(&args.subject)?, args.integer("start")?, args.integer("step")?);
    if step < 1 || end <= start {
        return Err(format!("there is no integer from {start} to below {end} in steps of {step}"));
    }
    let steps = below(end.abs_diff(start).div_ceil(step.unsigned_abs()));
    Ok(narrowest(i128::from(start) + i128::from(step) * i128::from(steps)))
}

fn shuffle(args: &Args) -> Outcome {
    let (mut below, mut items) = (draws(args)?, args.items()?);
    for last in (1..items.len()).rev() {
        items.swap(last, usize::try_from(below(last as u64 + 1)).unwrap_or(0));
    }
    Ok(items.into())
}
