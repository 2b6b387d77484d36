//! What the controller and the agent say to each other over the agent's stdin and stdout.
//!
//! The agent first writes [`GREETING`]. After that both sides send frames: a big-endian `u32`
//! length, then one message in `MessagePack`.

mod shape;

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::condition::{Condition, Keep, StepNumber};

/// Marks the start of the frames, so that login banners and noisy profiles can be skipped.
pub const GREETING: &[u8] = b"\nrollplay-agent ready 1\n";

/// May stand before any frame of the controller's, and means nothing. No frame starts with it.
///
/// OpenSSH leaves Nagle's algorithm on, so a host sends no second small packet until its first is
/// acknowledged, which a silent controller does only after 40 ms. This carries the acknowledgement.
pub const PADDING_BYTE: u8 = b'\n';

/// Neither side accepts a longer frame.
pub const MAX_FRAME_BYTES: usize = 64 << 20;

/// File content travels in pieces of this size. A smaller upload goes inside its request.
pub const CHUNK_BYTES: usize = 128 << 10;

/// How often the controller sends a heartbeat, and an agent that has had one sends its own.
pub const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(2);

/// How often an agent tells how far a transfer has come.
pub const TRANSFER_PROGRESS_INTERVAL: Duration = Duration::from_secs(1);

/// Receipts are kept this long at most.
pub const RECEIPT_LIFE: Duration = Duration::from_hours(30 * 24);

/// The field in which a result lists those of its fields that are incomplete. Reading one of them is an error.
pub const TRUNCATED_FIELDS: &str = "truncated_fields";

/// The keys of an object that stands in a result for a list of records, most of whose fields repeat.
pub mod table {
    /// Records. Each has every field, so that it gives their order.
    pub const COMMON: &str = "common";
    /// The names of the fields that differ from row to row.
    pub const COLUMNS: &str = "columns";
    /// Each is an index into `common`, and then a value for each column.
    pub const ROWS: &str = "rows";
}

/// A module's arguments or result.
pub type Fields = serde_json::Map<String, serde_json::Value>;

/// Names a request within one connection.
pub type RequestId = u64;

/// Requests of one lane run in order; lanes run side by side.
///
/// Once a request fails, or the lane is halted, the rest of the lane is answered
/// [`Outcome::NotRun`], including requests that arrive later. That makes it safe to send ahead.
pub type Lane = u64;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum ToAgent {
    Run(RequestId, Box<Request>),
    /// The next piece of what [`FromAgent::Need`] asked for. An empty one ends it.
    Chunk(RequestId, #[serde(with = "serde_bytes")] Vec<u8>),
    /// Lets the lane's running request finish, and starts nothing more in it.
    Halt(Lane),
    /// Halts the lane and also ends its running request, process group included.
    Kill(Lane),
    /// Answers [`FromAgent::Undecided`]: whether the step is to run.
    Decide(Lane, StepNumber, bool),
    Heartbeat,
    /// The receipts of this run are no longer needed.
    Discard(String),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum FromAgent {
    /// Live output of a command, if [`Request::stream`] asked for it.
    Output(RequestId, Stream, #[serde(with = "serde_bytes")] Vec<u8>),
    /// Asks for the content of these entries of [`Request::uploads`], one after the other in one stream.
    Need(RequestId, Vec<usize>),
    /// The request's [`Condition`] does not cover the results at hand. Its lane waits for the controller.
    Undecided(RequestId),
    /// How far a long transfer has come.
    Transferred(RequestId, Transferred),
    /// The next piece of a fetched file. An empty one ends it.
    Chunk(RequestId, #[serde(with = "serde_bytes")] Vec<u8>),
    Done(RequestId, Outcome),
    Heartbeat,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Transferred {
    pub bytes: u64,
    pub total: Option<u64>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[expect(clippy::struct_excessive_bools, reason = "the switches are independent")]
pub struct Request {
    pub lane: Lane,
    pub module: String,
    /// By canonical name and in the wire form of each [`crate::schema::Type`]. Defaults are left out.
    pub args: Fields,
    /// Added to the environment of every process that the module starts.
    pub env: Vec<(String, String)>,
    /// Predict, and change nothing.
    pub dry: bool,
    /// The playbook vouches that this call changes nothing.
    pub readonly: bool,
    pub diff: bool,
    pub stream: bool,
    /// A failure leaves the lane open.
    pub tolerate_failure: bool,
    /// Counted from the moment the request starts to run.
    pub timeout_ms: Option<u64>,
    /// What `copy` or `template` brings from the controller. The first entry is the source itself.
    pub uploads: Vec<Upload>,
    /// For `fetch`: the SHA-256 of the copy that the controller already holds.
    pub local_sha256: Option<String>,
    pub receipt: Option<Receipt>,
    /// For `lock`.
    pub holder: Option<Holder>,
    /// A later request's condition may read its result.
    pub keep: Option<Keep>,
    pub condition: Option<Condition>,
}

/// Makes a request safe to send twice: if it has run, the agent answers with the reply that it kept.
///
/// In a halted lane, a request that was sent before never runs, and so only asks what became of it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Receipt {
    /// These two name it, in letters, digits and `-`.
    pub run: String,
    pub name: String,
    /// Encrypts the reply, so that what a command printed does not lie readable on the host.
    pub key: [u8; 32],
    /// It may run again if it began and left no reply.
    pub repeatable: bool,
    /// How long ago it was first sent, unless this is the first time.
    pub age_ms: Option<u64>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Holder {
    /// Agents of one run share a lock.
    pub run: String,
    /// What another operator is told.
    pub description: String,
    /// The run has had this lock before, so nobody else may have had it since.
    pub again: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Upload {
    /// Relative to the source, so empty for the source itself. Parents come before children.
    pub path: String,
    /// Permission bits on the controller, for `mode="preserve"`.
    pub mode: u32,
    pub kind: UploadKind,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum UploadKind {
    Directory,
    File { size: u64, sha256: String, body: Body },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Body {
    Inline(#[serde(with = "serde_bytes")] Vec<u8>),
    /// It follows on [`FromAgent::Need`]. The controller hashes it once for all hosts, and each only
    /// checks by the CRC that it did not change on the way.
    OnRequest {
        sha1: String,
        crc32: u32,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stream {
    Stdout,
    Stderr,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Outcome {
    Finished(Reply),
    NotRun,
    /// Its condition is false. The lane goes on.
    Skipped,
    /// It was sent before and may have run, but its receipt has no reply.
    Unknown,
}

impl Outcome {
    /// Whether nothing more runs in the request's lane.
    pub fn halts(&self, request: &Request) -> bool {
        match self {
            Self::Finished(reply) => reply.failure.is_some() && !request.tolerate_failure,
            Self::Skipped => false,
            Self::NotRun | Self::Unknown => true,
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Reply {
    pub changed: bool,
    /// Why the module failed, if it did.
    pub failure: Option<String>,
    /// A dry run cannot tell the result, as with a command that was not run.
    pub unknown: bool,
    /// The declared result, without `changed`, `skipped` and `failed`. Partial after a failure.
    pub fields: Fields,
    pub diffs: Vec<Diff>,
    /// It comes from a receipt that has no fields, as the first release wrote for a secret step.
    pub withheld: bool,
}

impl Reply {
    /// Keeps only what each diff is about.
    pub fn drop_diff_contents(&mut self) {
        for diff in &mut self.diffs {
            (diff.before, diff.after) = (String::new(), "(the step's diffs are too large to show)\n".into());
        }
    }
}

/// A change as text. `subject` is a path, or names what else changed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diff {
    pub subject: String,
    pub before: String,
    pub after: String,
}

#[derive(Debug, thiserror::Error)]
pub enum FrameError {
    #[error("a message of {0} bytes is over the limit of {MAX_FRAME_BYTES}")]
    TooLong(usize),
    #[error("a message is nested more than {0} levels deep")]
    TooDeep(usize),
    #[error("a message holds more than {0} values")]
    TooMany(usize),
    #[error("a message cannot be encoded: {0}")]
    Encode(#[from] rmp_serde::encode::Error),
    #[error("a message is malformed: {0}")]
    Decode(#[from] rmp_serde::decode::Error),
}

/// One whole frame, header included.
pub fn encode(message: &impl Serialize) -> Result<Vec<u8>, FrameError> {
    let mut frame = vec![0; 4];
    rmp_serde::encode::write(&mut frame, message)?;
    let length = frame.len() - 4;
    let header = u32::try_from(length).ok().filter(|_| length <= MAX_FRAME_BYTES);
    frame[..4].copy_from_slice(&header.ok_or(FrameError::TooLong(length))?.to_be_bytes());
    shape::check(&frame[4..])?;
    Ok(frame)
}

/// The same on the wire as [`ToAgent::Chunk`], without a copy of the bytes.
#[derive(Serialize, Deserialize)]
pub enum BorrowedMessage<'a> {
    Chunk(RequestId, #[serde(with = "serde_bytes")] &'a [u8]),
}

/// How many bytes follow this header.
pub fn body_length(header: [u8; 4]) -> Result<usize, FrameError> {
    match u32::from_be_bytes(header) as usize {
        length if length > MAX_FRAME_BYTES => Err(FrameError::TooLong(length)),
        length => Ok(length),
    }
}

pub fn decode<'a, T: Deserialize<'a>>(body: &'a [u8]) -> Result<T, FrameError> {
    shape::check(body)?;
    Ok(rmp_serde::from_slice(body)?)
}
