use std::sync::LazyLock;

use super::args::Args;
use super::data::{self, Outcome};
use super::filters::{convert, map};
use super::table::{Row, Table};
use super::{TemplateScope, failure, lookups, timestamp};
use crate::diag::Diagnostic;
use crate::expr::evaluate::MISSING;
use crate::value::{Blocked, Value};

pub type Run = fn(&Args, &TemplateScope) -> Result<Value, Blocked>;

#[rustfmt::skip]
const ROWS: &[Row<Run>] = &[
    ("range(start, stop=none, step=1)", |args, _| range(args).map_err(failure), "The integers from `start` up to but not including `stop`. `range(n)` starts at 0."),
    ("dict(*maps, **entries)", |args, _| map::entries_given(args).map(Value::from_pairs).map_err(failure), "A map made of maps, lists of pairs and named arguments."),
    ("version(value)", |args, _| convert::version(&args.value("value")).map(Value::from).map_err(failure), "A version, which orders by its numbers."),
    ("duration(value)", |args, _| convert::duration(&args.value("value")).map(Value::from).map_err(failure), "A duration, from text such as `1h30m` or from seconds."),
    ("render(text)", |args, scope| super::render_inline(&args.text("text").map_err(failure)?, scope).map(|found| crate::value::open(&found)), "Jinja text, rendered as an inventory's value is: `{% %}` works, and a lone value keeps its type. Never give it text that a host returned."),
    ("as_line(value)", |args, _| Ok(as_line(args.value("value"))), "Text with a line end after it, unless it has one. Any other value stays as it is."),
    ("undef(hint='a variable that must be set has not been')", undef, "A missing value. Using it is an error that says `hint`."),
    ("impure now(utc=false, fmt=none)", |args, _| timestamp::now(args).map_err(failure), "A timestamp, with `year`, `month`, `day`, `hour`, `minute`, `second` and `microsecond`; with `fmt`, text."),
    ("impure lookup(name, *terms, all=none, wantlist=false, errors='strict', **options)", lookups::lookup, "What a lookup finds, with several strings joined by commas. The items of `all` are further terms. With `errors='ignore'` a failure gives `none`."),
    ("impure query|q(name, *terms, all=none, wantlist=true, errors='strict', **options)", lookups::lookup, "What a lookup finds, as a list."),
];

pub static FUNCTIONS: LazyLock<Table<Run>> = LazyLock::new(|| Table::new("function", &[("", ROWS)]));

fn as_line(value: Value) -> Value {
    value
        .as_str()
        .filter(|text| !text.ends_with('\n'))
        .map(|text| format!("{text}\n").into())
        .unwrap_or(value)
}

fn undef(args: &Args, _: &TemplateScope) -> Result<Value, Blocked> {
    Err(Diagnostic::error(MISSING, args.text("hint").map_err(failure)?).into())
}

fn range(args: &Args) -> Outcome {
    let (start, end) = match args.optional("stop") {
        Some(_) => (args.integer("start")?, args.integer("stop")?),
        None => (0, data::integer(&args.value("start"))?),
    };
    let step = args.integer("step")?;
    if step == 0 {
        return Err("`step` cannot be zero".into());
    }
    let count =
        if (start < end) == (step > 0) { start.abs_diff(end).div_ceil(step.unsigned_abs()) } else { 0 };
    let count = usize::try_from(count).unwrap_or(usize::MAX);
    data::check_length(count)?;
    Ok(std::iter::successors(Some(start), |number| number.checked_add(step)).take(count).collect())
}
