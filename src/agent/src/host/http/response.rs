use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::time::Duration;

use flate2::read::MultiGzDecoder;
use hyper::body::{Buf, Bytes};
use hyper::{HeaderMap, StatusCode};
use tempfile::NamedTempFile;

use super::Url;
use super::cookies::Cookies;
use crate::host::files::paths;
use crate::host::net::{self, Waiter};
use crate::host::{Context, Failure, OrFail, Result, compression};

pub struct Response<'a> {
    /// After any redirections.
    pub url: Url,
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub redirected: bool,
    pub cookies: Cookies,
    body: Box<dyn Read + 'a>,
}

impl<'a> Response<'a> {
    /// As text and as JSON together, this fits in a frame.
    pub const MAX_BODY_BYTES: u64 = 16 << 20;

    pub(super) fn of_file(url: Url) -> Result<Self> {
        let path = url.path();
        let path = Path::new(&path);
        let found = paths::inspect_file(path)?.ok_or_else(|| paths::missing(path))?;
        let body = Box::new(File::open(path).or_cannot("read", path)?);
        let headers = [(hyper::header::CONTENT_LENGTH, found.len().into())].into_iter().collect();
        Ok(Self {
            url,
            status: StatusCode::OK,
            headers,
            redirected: false,
            cookies: Cookies::default(),
            body,
        })
    }

    /// `timeout` is for each piece of the body.
    pub(super) fn of_server(
        url: Url,
        answer: reqwest::Response,
        waiter: Waiter<'a>,
        timeout: Duration,
        decompress: bool,
    ) -> Self {
        let (status, headers) = (answer.status(), answer.headers().clone());
        let is_packed = headers.get("content-encoding").is_some_and(|coding| coding == "gzip")
            && answer.content_length() != Some(0);
        let mut body: Box<dyn Read> = Box::new(Body { answer, piece: Bytes::new(), waiter, timeout });
        if is_packed && decompress {
            body = Box::new(MultiGzDecoder::new(body));
        }
        Self { url, status, headers, redirected: false, cookies: Cookies::default(), body }
    }

    /// Those of one name are joined by commas.
    pub fn header(&self, name: &str) -> Option<String> {
        let values = self.headers.get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes()));
        Some(values.collect::<Vec<_>>().join(", ")).filter(|_| self.headers.contains_key(name))
    }

    /// How it went, in the words that playbooks look for.
    pub fn summary(&self) -> String {
        if self.status.is_success() {
            return format!("OK ({} bytes)", self.header("content-length").unwrap_or("unknown".into()));
        }
        format!(
            "HTTP Error {}: {}",
            self.status.as_u16(),
            self.status.canonical_reason().unwrap_or("Unknown")
        )
    }

    pub fn successful(self) -> Result<Self> {
        if self.status.is_success() { Ok(self) } else { Err(self.refusal()) }
    }

    pub fn refusal(&self) -> Failure {
        format!("{} answered {}", self.url, self.status).into()
    }

    /// What the server calls the file, or else what its URL does. Never more than a name.
    pub fn file_name(&self) -> String {
        let disposition = self.header("content-disposition").unwrap_or_default();
        let given = disposition.split(';').find_map(|part| part.trim().strip_prefix("filename="));
        let path = self.url.path();
        let names = [given.unwrap_or_default().trim_matches('"'), &path];
        let mut names = names.into_iter().filter_map(|path| path.rsplit('/').next());
        names.find(|name| !matches!(*name, "" | "." | "..")).unwrap_or("index.html").to_owned()
    }

    pub fn bytes(&mut self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let read = self.body.by_ref().take(Self::MAX_BODY_BYTES + 1).read_to_end(&mut bytes);
        if read.or_fail(format_args!("cannot read {}", self.url))? as u64 > Self::MAX_BODY_BYTES {
            let limit = Self::MAX_BODY_BYTES >> 20;
            return Err(format!("{} has more than {limit} MiB, which only a file can take", self.url).into());
        }
        Ok(bytes)
    }

    /// Stores the body in a private file, in this directory or else in `$TMPDIR`.
    pub fn save(&mut self, context: &Context, directory: Option<&Path>) -> Result<NamedTempFile> {
        let file = directory.map_or_else(|| compression::scratch(context), compression::scratch_in)?;
        let total = self.header("content-length").and_then(|length| length.parse().ok());
        compression::fill(context, file, &mut self.body, total, &format!("cannot read {}", self.url))
    }
}

struct Body<'a> {
    answer: reqwest::Response,
    piece: Bytes,
    waiter: Waiter<'a>,
    timeout: Duration,
}

impl Read for Body<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.piece.is_empty() {
            let next = async { Ok(self.answer.chunk().await.map_err(|error| net::cause(&error))?) };
            let next = self.waiter.finish(self.timeout, next);
            let Some(piece) = next.map_err(|failure| io::Error::other(failure.message))? else {
                return Ok(0);
            };
            self.piece = piece;
        }
        let length = self.piece.len().min(buffer.len());
        self.piece.copy_to_slice(&mut buffer[..length]);
        Ok(length)
    }
}
