use base64::Engine;
use base64::engine::general_purpose::{GeneralPurpose, STANDARD, URL_SAFE};
use md5::Md5;
use sha1::Sha1;
use sha2::{Digest, Sha224, Sha256, Sha384, Sha512};

use crate::expr::jinja::args::{Args, Rows, Run};
use crate::expr::jinja::data::Outcome;
use crate::value::Value;

#[rustfmt::skip]
pub const ROWS: Rows = &[
    ("b64encode(encoding='utf-8', urlsafe=false) -> string", b64encode, "The text in base64, encoded as `utf-8`, `utf-16-le` or `latin-1`."),
    ("b64decode(encoding='utf-8', urlsafe=false) -> string", b64decode, "The text that base64 holds."),
    ("hash(hashtype='sha1') -> string", hash, "The hex digest by `md5`, `sha1`, `sha224`, `sha256`, `sha384` or `sha512`."),
    ("crc32 -> string", |args| Ok(format!("{:x}", crc32fast::hash(args.string()?.as_bytes())).into()), "The CRC-32, in hex."),
    ("checksum|sha1 -> string", digest::<Sha1>, "The SHA-1 hex digest."),
    ("md5 -> string", digest::<Md5>, "The MD5 hex digest."),
    ("impure password_hash(hashtype='sha512', salt=none, salt_size=16, rounds=none, ident='2b') -> string", super::crypt::password_hash, "As /etc/shadow keeps a password, by `sha512`, `sha256` or `bcrypt`. Without a `salt` it differs each time."),
    ("to_uuid(namespace='361e6d51-faec-444a-9079-341386da8e2e') -> string", to_uuid, "The UUID of version 5 for this name."),
];

#[derive(Clone, Copy)]
enum Encoding {
    Utf8,
    Utf16,
    Latin1,
}

fn settings(args: &Args) -> Outcome<(GeneralPurpose, Encoding)> {
    let encoding = match args.text("encoding")?.to_lowercase().replace(['-', '_'], "").as_str() {
        "utf8" => Encoding::Utf8,
        "utf16le" => Encoding::Utf16,
        "latin1" | "iso88591" => Encoding::Latin1,
        _ => return Err("`encoding` is one of: utf-8, utf-16-le, latin-1".into()),
    };
    Ok((if args.flag("urlsafe") { URL_SAFE } else { STANDARD }, encoding))
}

fn b64encode(args: &Args) -> Outcome {
    let (text, (engine, encoding)) = (args.string()?, settings(args)?);
    let bytes = match encoding {
        Encoding::Utf8 => Ok(text.into_bytes()),
        Encoding::Utf16 => Ok(text.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        Encoding::Latin1 => text.chars().map(u8::try_from).collect(),
    };
    Ok(engine.encode(bytes.map_err(|_| "the text has characters that Latin-1 lacks")?).into())
}

fn b64decode(args: &Args) -> Outcome {
    let (text, (engine, encoding)) = (args.string()?.split_whitespace().collect::<String>(), settings(args)?);
    let bytes = engine.decode(text).map_err(|error| format!("this is not base64: {error}"))?;
    let (text, name) = match encoding {
        Encoding::Utf8 => (String::from_utf8(bytes).ok(), "UTF-8"),
        Encoding::Utf16 => {
            let (pairs, odd) = bytes.as_chunks();
            let units: Vec<_> = pairs.iter().copied().map(u16::from_le_bytes).collect();
            (String::from_utf16(&units).ok().filter(|_| odd.is_empty()), "UTF-16")
        }
        Encoding::Latin1 => (Some(bytes.into_iter().map(char::from).collect()), "Latin-1"),
    };
    text.map(Value::from).ok_or_else(|| format!("the decoded data is not {name} text"))
}

fn to_uuid(args: &Args) -> Outcome {
    let namespace =
        hex::decode(args.text("namespace")?.replace('-', "")).ok().filter(|bytes| bytes.len() == 16);
    let mut bytes =
        Sha1::digest([namespace.ok_or("`namespace` is not a UUID")?, args.string()?.into()].concat());
    bytes[6] = bytes[6] & 0x0f | 0x50;
    bytes[8] = bytes[8] & 0x3f | 0x80;
    Ok([0..4, 4..6, 6..8, 8..10, 10..16].map(|part| hex::encode(&bytes[part])).join("-").into())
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
    Ok(hex::encode(D::digest(args.string()?)).into())
}
