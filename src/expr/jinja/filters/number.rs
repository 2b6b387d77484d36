use super::convert::narrowest;
use crate::expr::jinja::args::{Args, Rows};
use crate::expr::jinja::data::{self, Outcome};
use crate::value::Value;

#[rustfmt::skip]
pub const ROWS: Rows = &[
    ("abs -> number", abs, "The number without its sign."),
    ("round(precision=0, method='common') -> number", round, "Rounded to `precision` decimals: `common` (ties to even), `ceil` or `floor`."),
    ("pow(power) -> number", pow, "Raised to `power`, as a float."),
    ("root(base=2) -> number", root, "The square root, or another root."),
    ("log(base=none) -> number", log, "The logarithm; natural without a `base`."),
    ("human_readable(isbits=false, unit=none) -> string", human_readable, "Bytes as text such as `1.50 GB`, in powers of 1024."),
    ("human_to_bytes(default_unit=none, isbits=false) -> int", human_to_bytes, "Text such as `1.5 GB` as bytes, in powers of 1024."),
    ("filesizeformat(binary=false) -> string", filesizeformat, "Bytes as text such as `1.5 MB` or, with `binary`, `1.4 MiB`."),
];

/// Each with its power of 1024.
const PREFIXES: [(char, i32); 8] =
    [('K', 1), ('M', 2), ('G', 3), ('T', 4), ('P', 5), ('E', 6), ('Z', 7), ('Y', 8)];

fn abs(args: &Args) -> Outcome {
    match data::integer(&args.subject) {
        Ok(integer) => Ok(integer.unsigned_abs().into()),
        Err(_) => Ok(data::number(&args.subject)?.abs().into()),
    }
}

type Rounding = fn(f64) -> f64;

fn round(args: &Args) -> Outcome {
    let number = data::number(&args.subject)?;
    let precision = i32::try_from(args.integer("precision")?.clamp(-300, 300)).unwrap_or_default();
    let scale = 10_f64.powi(precision.abs());
    let by = |method: Rounding| {
        if precision < 0 { method(number / scale) * scale } else { method(number * scale) / scale }
    };
    let methods: [(&str, Option<Rounding>); 3] =
        [("common", None), ("ceil", Some(f64::ceil)), ("floor", Some(f64::floor))];
    match (args.choice("method", &methods)?, usize::try_from(precision)) {
        (Some(method), _) => finite(by(method)),
        (None, Ok(_)) if args.subject.is_integer() => Ok(args.subject.clone()),
        // Scaling first would turn 2.675, which is stored as a little less, into a tie.
        (None, Ok(decimals)) => finite(format!("{number:.decimals$}").parse().unwrap_or(number)),
        (None, Err(_)) if args.subject.is_integer() => whole(by(f64::round_ties_even)),
        (None, Err(_)) => finite(by(f64::round_ties_even)),
    }
}

fn pow(args: &Args) -> Outcome {
    finite(data::number(&args.subject)?.powf(data::number(&args.value("power"))?))
}

fn root(args: &Args) -> Outcome {
    finite(data::number(&args.subject)?.powf(data::number(&args.value("base"))?.recip()))
}

fn log(args: &Args) -> Outcome {
    let number = data::number(&args.subject)?;
    finite(match args.optional("base").map(data::number).transpose()? {
        None => number.ln(),
        Some(10.0) => number.log10(),
        Some(base) => number.log(base),
    })
}

const OUT_OF_RANGE: &str = "the result is out of range";

fn finite(number: f64) -> Outcome {
    if number.is_finite() { Ok(number.into()) } else { Err(OUT_OF_RANGE.into()) }
}

fn whole(number: f64) -> Outcome {
    data::truncated(number).map(narrowest).ok_or(OUT_OF_RANGE.into())
}

/// The largest prefix that leaves at least one.
fn fitting_prefix(size: f64, step: f64) -> Option<(char, i32)> {
    PREFIXES.into_iter().rfind(|(_, power)| size >= step.powi(*power))
}

/// `None` for plain bytes or bits.
fn named_prefix(unit: &str) -> Outcome<Option<(char, i32)>> {
    match unit.chars().next().map(|letter| letter.to_ascii_uppercase()) {
        None | Some('B') => Ok(None),
        Some(letter) => match PREFIXES.into_iter().find(|(prefix, _)| *prefix == letter) {
            None => Err(format!("`{unit}` is not a unit such as B, KB, MB or GB")),
            found => Ok(found),
        },
    }
}

fn human_readable(args: &Args) -> Outcome {
    let size = data::numeric(&args.subject)?;
    let prefix =
        args.optional_text("unit")?.map_or(Ok(fitting_prefix(size, 1024.0)), |unit| named_prefix(&unit))?;
    let (word, letter) = if args.flag("isbits") { ("bits", 'b') } else { ("Bytes", 'B') };
    Ok(Value::from(match prefix {
        Some((prefix, power)) => format!("{:.2} {prefix}{letter}", size / 1024_f64.powi(power)),
        None => format!("{size:.2} {word}"),
    }))
}

fn human_to_bytes(args: &Args) -> Outcome {
    let text = args.string()?;
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let number = number.trim().parse::<f64>().ok().filter(|number| *number >= 0.0);
    let unit = if unit.is_empty() {
        args.optional_text("default_unit")?.unwrap_or_default()
    } else {
        unit.trim().into()
    };
    let (word, letter) = if args.flag("isbits") { ("bit", "b") } else { ("byte", "B") };
    let tail = unit.get(1..).unwrap_or_default().trim_start_matches('i');
    let fits = tail.is_empty() || tail == letter || unit.to_lowercase().trim_end_matches('s').ends_with(word);
    let number =
        number.filter(|_| fits).ok_or_else(|| format!("`{text}` is not a size such as 10 M{letter}"))?;
    whole((number * 1024_f64.powi(named_prefix(&unit)?.map_or(0, |(_, power)| power))).round_ties_even())
}

fn filesizeformat(args: &Args) -> Outcome {
    let size = data::numeric(&args.subject)?;
    let (step, unit) = if args.flag("binary") { (1024.0, "iB") } else { (1000.0, "B") };
    Ok(Value::from(match fitting_prefix(size, step) {
        Some(('K', _)) if !args.flag("binary") => format!("{:.1} kB", size / step),
        Some((prefix, power)) => format!("{:.1} {prefix}{unit}", size / step.powi(power)),
        None if args.subject == Value::from(1) => "1 Byte".into(),
        None => format!("{} Bytes", size.trunc()),
    }))
}
