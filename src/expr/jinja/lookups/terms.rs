use crate::expr::jinja::args::Args;
use crate::expr::jinja::data::{self, Outcome};

/// A lookup's positional arguments as text. A list stands for its items.
pub fn terms(args: &Args) -> Outcome<Vec<String>> {
    args.rest.iter().flat_map(data::one_or_many).map(|term| data::text(&term)).collect()
}
