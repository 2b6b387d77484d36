//! Lengths of time in words, as in the collection community.general.

use crate::expr::jinja::args::{Args, Rows};
use crate::expr::jinja::data::{self, Outcome};

#[rustfmt::skip]
pub const ROWS: Rows = &[
    ("to_time_unit(unit='ms', month=30, year=none) -> float", |args| convert(args, &args.text("unit")?), "Text such as `1d 12h`, in `ms`, `s`, `m`, `h`, `d`, `w`, `mo` or `y`. `month` and `year` are in days."),
    ("to_milliseconds(month=30, year=none) -> float", |args| convert(args, "milliseconds"), "The same in milliseconds."),
    ("to_seconds(month=30, year=none) -> float", |args| convert(args, "seconds"), "The same in seconds."),
    ("to_minutes(month=30, year=none) -> float", |args| convert(args, "minutes"), "The same in minutes."),
    ("to_hours(month=30, year=none) -> float", |args| convert(args, "hours"), "The same in hours."),
    ("to_days(month=30, year=none) -> float", |args| convert(args, "days"), "The same in days."),
    ("to_weeks(month=30, year=none) -> float", |args| convert(args, "weeks"), "The same in weeks."),
    ("to_months(month=30, year=none) -> float", |args| convert(args, "months"), "The same in months."),
    ("to_years(month=30, year=none) -> float", |args| convert(args, "years"), "The same in years."),
];

fn convert(args: &Args, unit: &str) -> Outcome {
    let mut sum = 0.0;
    for part in args.string()?.split_whitespace() {
        let (count, unit) = part.split_at(part.find(char::is_alphabetic).unwrap_or(part.len()));
        let count =
            count.parse::<f64>().map_err(|_| format!("`{part}` is not a number and a unit, such as `5m`"))?;
        sum += count * milliseconds(args, unit)?;
    }
    let rounded = format!("{:.12}", sum / milliseconds(args, unit)?);
    Ok(data::numeric(&rounded.into())?.into())
}

fn milliseconds(args: &Args, unit: &str) -> Outcome<f64> {
    const DAY: f64 = 86_400_000.0;
    let month = data::number(&args.value("month"))? * DAY;
    Ok(
        match if unit == "ms" {
            unit
        } else {
            unit.strip_suffix('s').filter(|it| !it.is_empty()).unwrap_or(unit)
        } {
            "ms" | "msec" | "msecond" | "millisecond" => 1.0,
            "s" | "sec" | "second" => 1000.0,
            "m" | "min" | "minute" => 60_000.0,
            "h" | "hour" => 3_600_000.0,
            "d" | "day" => DAY,
            "w" | "week" => 7.0 * DAY,
            "mo" | "month" => month,
            "y" | "year" => args
                .optional("year")
                .map_or(Ok(12.0 * month), |days| data::number(days).map(|it| it * DAY))?,
            _ => return Err(format!("`{unit}` is not a unit; use ms, s, m, h, d, w, mo or y")),
        },
    )
}
