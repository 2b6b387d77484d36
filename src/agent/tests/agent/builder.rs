//! Builds one request, plays the controller's part in it, and checks the reply.

use std::ffi::OsStr;

use rollplay_agent::protocol::{
    Body, CHUNK_BYTES, FromAgent, Outcome, Reply, Request, RequestId, ToAgent, Upload, UploadKind,
};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::host::Host;

pub fn sha256(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

/// Content that takes several chunks.
pub fn large() -> Vec<u8> {
    (0..=250).cycle().take(20 * CHUNK_BYTES + 7).collect()
}

/// The arguments `base`, with `more` on top. `null` takes one away.
pub fn merged(base: Value, more: Value) -> Value {
    let (Value::Object(mut all), Value::Object(more)) = (base, more) else {
        panic!("arguments are an object")
    };
    all.extend(more);
    all.retain(|_, value| !value.is_null());
    all.into()
}

#[must_use]
pub struct Call<'a> {
    host: &'a mut Host,
    request: Request,
    /// Of each upload.
    contents: Vec<Vec<u8>>,
}

impl Host {
    /// A failure leaves the lane open, unless the call is put in a [`Call::lane`].
    pub fn call(&mut self, module: &str, args: Value) -> Call<'_> {
        let Value::Object(args) = args else { panic!("arguments are an object") };
        let request =
            Request { module: module.into(), args, diff: true, tolerate_failure: true, ..Request::default() };
        Call { host: self, request, contents: Vec::new() }
    }

    pub fn shell(&mut self, script: &str) -> Call<'_> {
        self.call("shell", serde_json::json!({"cmd": script}))
    }
}

impl Call<'_> {
    pub fn with(mut self, change: impl FnOnce(&mut Request)) -> Self {
        change(&mut self.request);
        self
    }

    pub fn dry(self) -> Self {
        self.with(|request| request.dry = true)
    }

    pub fn env(self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.with(|request| request.env.push((name.into(), value.as_ref().to_str().unwrap().into())))
    }

    pub fn streamed(self) -> Self {
        self.with(|request| request.stream = true)
    }

    pub fn lane(self, lane: u64) -> Self {
        self.with(|request| (request.lane, request.tolerate_failure) = (lane, false))
    }

    /// Adds an upload: a file, or without content a directory.
    pub fn upload(self, path: &str, mode: u32, content: Option<&[u8]>) -> Self {
        self.attach(path, mode, content, CHUNK_BYTES)
    }

    /// Adds a file that is sent only on request, however small.
    pub fn offer(self, path: &str, content: &[u8]) -> Self {
        self.attach(path, 0o644, Some(content), 0)
    }

    fn attach(mut self, path: &str, mode: u32, content: Option<&[u8]>, inline_below: usize) -> Self {
        let kind = content.map_or(UploadKind::Directory, |bytes| UploadKind::File {
            size: bytes.len() as u64,
            sha256: sha256(bytes),
            body: if bytes.len() < inline_below {
                Body::Inline(bytes.to_vec())
            } else {
                let mut crc = flate2::Crc::new();
                crc.update(bytes);
                Body::OnRequest {
                    sha1: format!("{:x}", <sha1::Sha1 as sha1::Digest>::digest(bytes)),
                    crc32: crc.sum(),
                }
            },
        });
        self.request.uploads.push(Upload { path: path.into(), mode, kind });
        self.contents.push(content.unwrap_or_default().to_vec());
        self
    }

    /// Does not wait for the reply.
    pub fn send(&self) -> RequestId {
        let id = self.host.next_id();
        self.host.send(&ToAgent::Run(id, Box::new(self.request.clone())));
        id
    }

    fn run(&mut self) -> Answer {
        let id = self.send();
        let (mut needs, mut chunks) = (0, Vec::new());
        loop {
            match self.host.receive() {
                FromAgent::Need(_, indices) => {
                    needs += 1;
                    let stream: Vec<u8> =
                        indices.iter().flat_map(|index| self.contents[*index].clone()).collect();
                    for chunk in stream.chunks(CHUNK_BYTES).chain([&[][..]]) {
                        self.host.send(&ToAgent::Chunk(id, chunk.to_vec()));
                    }
                }
                FromAgent::Chunk(_, chunk) => chunks.push(chunk),
                FromAgent::Done(_, outcome) => return Answer { needs, chunks, ..outcome.into() },
                other => panic!("nobody asked for {other:?}"),
            }
        }
    }

    /// A dry run predicts the change and makes none, the real run makes it, and a second has nothing to do.
    #[track_caller]
    pub fn converges(mut self) -> Answer {
        let untouched = self.host.fingerprint();
        self.request.dry = true;
        let predicted = self.run().succeeded(true);
        assert_eq!(self.host.fingerprint(), untouched, "the dry run changed something");
        self.request.dry = false;
        let answer = self.run().succeeded(true);
        assert_eq!(predicted.reply.diffs, answer.reply.diffs, "the dry run predicted another change");
        let again = self.keeps();
        assert_eq!((again.needs, again.reply.diffs), (0, Vec::new()));
        answer
    }

    /// It fails, and leaves every file as it was.
    #[track_caller]
    pub fn refuses(mut self, message: &str) {
        let untouched = self.host.fingerprint();
        assert!(!self.run().failed(message).reply.changed);
        assert_eq!(self.host.fingerprint(), untouched);
    }

    #[track_caller]
    pub fn changes(mut self) -> Answer {
        self.run().succeeded(true)
    }

    #[track_caller]
    pub fn keeps(mut self) -> Answer {
        let untouched = self.host.fingerprint();
        let answer = self.run().succeeded(false);
        assert_eq!(self.host.fingerprint(), untouched, "something changed");
        answer
    }

    #[track_caller]
    pub fn fails(mut self, message: &str) -> Answer {
        self.run().failed(message)
    }
}

#[derive(Debug)]
pub struct Answer {
    pub reply: Reply,
    /// How often the agent asked for content.
    pub needs: usize,
    pub chunks: Vec<Vec<u8>>,
}

impl From<Outcome> for Answer {
    fn from(outcome: Outcome) -> Self {
        let Outcome::Finished(reply) = outcome else { panic!("the request was not run") };
        Self { reply, needs: 0, chunks: Vec::new() }
    }
}

impl Answer {
    #[track_caller]
    pub fn succeeded(self, changed: bool) -> Self {
        assert_eq!((self.reply.failure.as_deref(), self.reply.changed), (None, changed));
        self
    }

    #[track_caller]
    pub fn failed(self, message: &str) -> Self {
        let failure = self.reply.failure.as_deref().unwrap_or("no failure");
        assert!(failure.contains(message), "expected {message:?}, got {failure:?}");
        self
    }

    /// The result has at least these fields. `null` stands for one that is left out.
    #[track_caller]
    #[expect(clippy::needless_pass_by_value, reason = "callers write the value in place")]
    pub fn has(self, expected: Value) -> Self {
        for (name, value) in expected.as_object().unwrap() {
            assert_eq!(self.reply.fields.get(name), Some(value).filter(|value| !value.is_null()), "{name}");
        }
        self
    }

    /// Before and after, for each diff.
    pub fn diffs(&self) -> Vec<(&str, &str)> {
        self.reply.diffs.iter().map(|diff| (diff.before.as_str(), diff.after.as_str())).collect()
    }

    pub fn text(&self, field: &str) -> &str {
        self.reply.fields[field].as_str().unwrap()
    }
}
