//! What an unquoted scalar means in YAML 1.1, as Ansible reads it.

pub fn is_null(text: &str) -> bool {
    matches!(text, "" | "~" | "null" | "Null" | "NULL")
}

pub fn boolean(text: &str) -> Option<bool> {
    match text {
        "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => Some(true),
        "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => Some(false),
        _ => None,
    }
}

fn split_sign(text: &str) -> (i8, &str) {
    match text.strip_prefix('-') {
        Some(rest) => (-1, rest),
        None => (1, text.strip_prefix('+').unwrap_or(text)),
    }
}

fn is_digits(text: &str, radix: u32) -> bool {
    text.chars().all(|character| character == '_' || character.is_digit(radix))
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_digit())
}

fn in_radix(digits: &str, radix: u32) -> Option<i128> {
    is_digits(digits, radix).then(|| i128::from_str_radix(&digits.replace('_', ""), radix).ok())?
}

/// `1:30` is 90.
fn in_base_60(text: &str) -> Option<i128> {
    let mut places = text.split(':');
    let first = in_radix(places.next()?, 10)?;
    places.try_fold(first, |total, place| {
        let valid = place.len() <= 2 && !place.contains('_');
        total.checked_mul(60)?.checked_add(in_radix(place, 10).filter(|place| valid && *place < 60)?)
    })
}

/// A number too large for 128 bits stays text, which loses no digit.
pub fn integer(text: &str) -> Option<i128> {
    let (sign, digits) = split_sign(text);
    let size = if let Some(digits) = digits.strip_prefix("0b") {
        in_radix(digits, 2)
    } else if let Some(digits) = digits.strip_prefix("0x") {
        in_radix(digits, 16)
    } else if digits.starts_with('0') {
        in_radix(digits, 8)
    } else {
        starts_with_digit(digits).then(|| in_base_60(digits))?
    };
    Some(size? * i128::from(sign))
}

/// A float needs its point, and an exponent its sign: `1e3` and `1.0e3` are text.
pub fn float(text: &str) -> Option<f64> {
    let (sign, body) = split_sign(text);
    if matches!(text, ".nan" | ".NaN" | ".NAN") {
        return Some(f64::NAN);
    }
    if matches!(body, ".inf" | ".Inf" | ".INF") {
        return Some(f64::from(sign) * f64::INFINITY);
    }
    let (whole, rest) = body.split_once('.')?;
    let (fraction, exponent) = rest.split_once(['e', 'E']).unwrap_or((rest, "+0"));
    let opens_well = starts_with_digit(if whole.is_empty() && body == text { fraction } else { whole });
    if !(opens_well && is_digits(fraction, 10) && exponent.starts_with(['+', '-'])) {
        return None;
    }
    let whole = if whole.contains(':') && fraction == rest {
        in_base_60(whole)?.to_string()
    } else {
        is_digits(whole, 10).then(|| whole.to_owned())?
    };
    let size: f64 = format!("{}e{exponent}", format!("{whole}.{fraction}").replace('_', "")).parse().ok()?;
    Some(f64::from(sign) * size)
}
