//! What a request sends.

use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use sha2::Digest;

use super::{Args, Format};
use crate::host::files::{Content, paths};
use crate::host::http::Request;
use crate::host::{Context, Result};
use crate::sha256::Sha256;

/// A body is held in memory, since a login or a redirection may need it again.
const MAX_BYTES: u64 = 256 << 20;

const FORM: &str = "application/x-www-form-urlencoded";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b' ');

pub(super) fn attach(context: &Context, args: &Args, request: &mut Request) -> Result<()> {
    let bytes = match (&args.src, args.body.as_ref(), args.body_format) {
        (Some(src), ..) if args.remote_src => read(src)?,
        (Some(src), ..) => uploaded(context, src)?,
        (_, None | Some(Value::Null), _) => Vec::new(),
        (_, Some(parts), Format::Multipart) => return multipart(parts, args.remote_src, request),
        (_, Some(pairs @ (Value::Object(_) | Value::Array(_))), Format::Form) => form(pairs)?.into(),
        (_, Some(Value::Object(_) | Value::Array(_)), Format::Raw) => {
            return Err("a `body` that is not text needs a `body_format`, such as \"json\"".into());
        }
        (_, Some(value), _) => text(value).into(),
    };
    let kind = match args.body_format {
        Format::Json => Some("application/json"),
        _ => Some(FORM).filter(|_| !bytes.is_empty()),
    };
    if let Some(kind) = kind.filter(|_| !request.headers.contains_key("content-type")) {
        request.set("content-type", kind)?;
    }
    request.body = bytes.into();
    Ok(())
}

fn read(path: &Path) -> Result<Vec<u8>> {
    paths::inspect_file(path)?;
    paths::read(path, MAX_BYTES, "send")
}

fn uploaded(context: &Context, src: &Path) -> Result<Vec<u8>> {
    let (content, mut bytes) = (Content::upload(context, 0)?, Vec::new());
    if content.size > MAX_BYTES {
        return Err(
            format!("{} is too large to send: the limit is {} MiB", src.display(), MAX_BYTES >> 20).into()
        );
    }
    content.write_to(context, &mut bytes, src)?;
    Ok(bytes)
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// A list as a value repeats its name.
fn form(body: &Value) -> Result<String> {
    let mut pairs: Vec<_> =
        body.as_object().into_iter().flatten().map(|(name, value)| (name.clone(), value)).collect();
    for pair in body.as_array().into_iter().flatten() {
        let Some([name, value]) = pair.as_array().map(Vec::as_slice) else {
            return Err("a form's `body` is a map, or a list of pairs".into());
        };
        pairs.push((text(name), value));
    }
    let escape = |text: &str| utf8_percent_encode(text, ESCAPED).to_string().replace(' ', "+");
    let fields = pairs.iter().flat_map(|(name, value)| {
        let values = value.as_array().map_or(std::slice::from_ref(*value), Vec::as_slice);
        let given = values.iter().filter(|value| !value.is_null());
        given.map(move |value| format!("{}={}", escape(name), escape(&text(value))))
    });
    Ok(fields.collect::<Vec<_>>().join("&"))
}

/// A part is text, or a map with `content`, `filename` and `mime_type`.
fn multipart(body: &Value, has_files: bool, request: &mut Request) -> Result<()> {
    let quoted = |text: &str| text.replace('"', "%22").replace('\r', "%0D").replace('\n', "%0A");
    let mut parts = Vec::new();
    for (name, part) in body.as_object().ok_or("a multipart `body` is a map")? {
        let file = part["filename"].as_str().map(Path::new);
        let content = match (part.get("content"), file) {
            (Some(content), _) => text(content).into(),
            (None, Some(file)) if has_files => read(file)?,
            (None, _) if part.is_object() => {
                return Err(format!(
                    "the part `{name}` needs `content`, or a `filename` on the host with remote_src=true"
                )
                .into());
            }
            (None, _) => text(part).into(),
        };
        let base = file
            .and_then(Path::file_name)
            .map(|base| format!("; filename=\"{}\"", quoted(&base.to_string_lossy())));
        let usual = if file.is_some() { "application/octet-stream" } else { "text/plain" };
        let head = format!(
            "Content-Disposition: form-data; name=\"{}\"{}\r\nContent-Type: {}\r\n\r\n",
            quoted(name),
            base.unwrap_or_default(),
            part["mime_type"].as_str().unwrap_or(usual).replace(['\r', '\n'], " ")
        );
        parts.push([head.into_bytes(), content].concat());
    }
    // No part can hold the hash of them all.
    let boundary = format!("{:.40x}", parts.iter().fold(Sha256::new(), Digest::chain_update).finalize());
    let mut bytes = Vec::new();
    for part in parts {
        bytes.extend([b"--", boundary.as_bytes(), b"\r\n", &part, b"\r\n"].concat());
    }
    bytes.extend(format!("--{boundary}--\r\n").as_bytes());
    request.body = bytes.into();
    request.set("content-type", &format!("multipart/form-data; boundary={boundary}"))
}
