//! The modules' HTTP requests. reqwest makes each one.
//!
//! Redirections and logins are decided here, as reqwest has no rule per method, no login on demand, and lets
//! most headers follow from HTTPS to plain HTTP.

mod client;
mod cookies;
mod proxy;
mod response;
mod url;

pub use client::{Client, Redirects, Request};
pub use response::Response;
use tempfile::NamedTempFile;
pub use url::Url;

use super::{Context, Result};

/// What is at an `http`, `https` or `file` URL, in a private file.
pub fn download(context: &Context, url: &str, validate_certs: bool) -> Result<NamedTempFile> {
    get(context, url, validate_certs)?.save(context, None)
}

/// The same as text, of up to 16 MiB.
pub fn text(context: &Context, url: &str, validate_certs: bool) -> Result<String> {
    Ok(String::from_utf8_lossy(&get(context, url, validate_certs)?.bytes()?).into_owned())
}

/// Whether a parameter that takes a path or text has a URL instead.
pub fn is_url(text: &str) -> bool {
    ["http://", "https://", "file://"].iter().any(|scheme| text.starts_with(scheme))
}

fn get<'a>(context: &'a Context, url: &str, validate_certs: bool) -> Result<Response<'a>> {
    Client { validate_certs, ..Client::new(context) }.send(Request::get(url)?)?.successful()
}
