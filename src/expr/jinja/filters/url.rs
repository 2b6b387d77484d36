//! URLs.
//!
//! ```cases
//! 'https://[::1]:2379/v3' | urlsplit('port')
//!   2379
//! 'https://etcd:none/' | urlsplit
//!   ! `none` is not a port
//! ```

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::expr::jinja::args::{Args, Rows};
use crate::expr::jinja::data::{self, Outcome};
use crate::value::Value;

#[rustfmt::skip]
pub const ROWS: Rows = &[
    ("urlsplit(query=none)", urlsplit, "A map of `scheme`, `netloc`, `hostname`, `port`, `username`, `password`, `path`, `query` and `fragment`, or one of them."),
    ("urlencode -> string", urlencode, "Text escaped for a URL's path, or a map as a query string."),
    ("urldecode -> string", urldecode, "With `%xx` and `+` decoded."),
];

const IN_QUERY: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'.').remove(b'-').remove(b'~');
const IN_PATH: &AsciiSet = &IN_QUERY.remove(b'/');

/// By hand, because URL parsers tidy what they read: they drop a default port and add a slash.
fn urlsplit(args: &Args) -> Outcome {
    let url = args.string()?;
    let (rest, fragment) = url.split_once('#').unwrap_or((&url, ""));
    let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
    let is_scheme = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_alphabetic())
            && word.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
    };
    let (scheme, rest) = rest.split_once(':').filter(|(scheme, _)| is_scheme(scheme)).unwrap_or(("", rest));
    let (netloc, path) = rest
        .strip_prefix("//")
        .map_or(("", rest), |rest| rest.split_at(rest.find('/').unwrap_or(rest.len())));
    let (account, address) =
        netloc.rsplit_once('@').map_or((None, netloc), |(account, address)| (Some(account), address));
    let (host, port) =
        address.rsplit_once(':').filter(|(_, port)| !port.contains(']')).unwrap_or((address, ""));
    let port = (!port.is_empty()).then(|| port.parse::<u16>().map_err(|_| format!("`{port}` is not a port")));
    let parts = Value::from_pairs::<_, _, Value>([
        ("fragment", fragment.into()),
        ("hostname", (!host.is_empty()).then(|| host.trim_matches(['[', ']']).to_lowercase()).into()),
        ("netloc", netloc.into()),
        (
            "password",
            account.and_then(|account| account.split_once(':')).map(|(_, password)| password).into(),
        ),
        ("path", path.into()),
        ("port", port.transpose()?.into()),
        ("query", query.into()),
        ("scheme", scheme.to_lowercase().into()),
        ("username", account.and_then(|account| account.split(':').next()).into()),
    ]);
    args.optional("query").map_or_else(|| Ok(parts.clone()), |part| data::item(&parts, part))
}

fn urlencode(args: &Args) -> Outcome {
    if args.subject.as_str().is_some() || !data::is_iterable(&args.subject) {
        return Ok(utf8_percent_encode(&args.string()?, IN_PATH).to_string().into());
    }
    let encode = |part| {
        data::text(part).map(|text| utf8_percent_encode(&text, IN_QUERY).to_string().replace("%20", "+"))
    };
    let pairs = super::map::pairs(&args.subject)?;
    let fields = pairs.iter().map(|(key, value)| Ok(format!("{}={}", encode(key)?, encode(value)?)));
    Ok(fields.collect::<Outcome<Vec<_>>>()?.join("&").into())
}

fn urldecode(args: &Args) -> Outcome {
    Ok(percent_decode_str(&args.string()?.replace('+', " ")).decode_utf8_lossy().into())
}
