use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use md5::Md5;
use sha1::Sha1;
use sha2::{Digest, Sha224, Sha256, Sha384, Sha512};

use super::{Rows, Run};
use crate::expr::jinja::args::Args;
use crate::expr::jinja::data::Outcome;
use crate::value::Value;

#[rustfmt::skip]
pub const ROWS: Rows = &[
    ("b64encode", |args| Ok(STANDARD.encode(args.string()?).into()), "The text's UTF-8 in base64."),
    ("b64decode", b64decode, "The UTF-8 text that base64 holds."),
    ("hash(hashtype='sha1')", hash, "The hex digest by `md5`, `sha1`, `sha224`, `sha256`, `sha384` or `sha512`."),
    ("checksum|sha1", digest::<Sha1>, "The SHA-1 hex digest."),
    ("md5", digest::<Md5>, "The MD5 hex digest."),
];

fn b64decode(args: &Args) -> Outcome {
    let text: String = args.string()?.split_whitespace().collect();
    let bytes = STANDARD.decode(text).map_err(|error| format!("this is not base64: {error}"))?;
    String::from_utf8(bytes).map(Value::from).map_err(|_| "the decoded data is not UTF-8 text".into())
}

fn hash(args: &Args) -> Outcome {
    let algorithms: [(&str, Run); 6] = [
        ("md5", digest::<Md5>),
        ("sha1", digest::<Sha1>),
        ("sha224", digest::<Sha224>),
        ("sha256", digest::<Sha256>),
        ("sha384", digest::<Sha384>),
        ("sha512", digest::<Sha512>),
    ];
    args.choice("hashtype", &algorithms)?(args)
}

fn digest<D: Digest>(args: &Args) -> Outcome {
    Ok(D::digest(args.string()?).iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().concat().into())
}
