//! The records of a journal. Every later release must read them: add only what has a default.

use rollplay_agent::protocol::Fields;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

pub const VERSION: u32 = 1;

/// Numbers a journal's entries in the order in which they were made.
pub type Serial = u64;

/// Milliseconds since 1970, as all times here are.
pub fn now() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

/// Half of the SHA-256 of its JSON, as all hashes here are.
pub fn short_hash(subject: &impl Serialize) -> String {
    let mut json = Vec::with_capacity(256);
    // What is hashed holds nothing that JSON cannot.
    let _ = serde_json::to_writer(&mut json, subject);
    format!("{:.32x}", Sha256::digest(json))
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "record", rename_all = "snake_case")]
pub enum Record {
    /// The first.
    Run(Header),
    Entry(Entry),
    /// A later answer for the same entry replaces an earlier one.
    Answered {
        serial: Serial,
        answer: Answer,
    },
    /// The step never began, and never will.
    Withdrawn {
        serial: Serial,
    },
    /// A resume is to do these again.
    Redo {
        serials: Vec<Serial>,
    },
    Notified(Notice),
    /// The handler has run for this notice and for the host's earlier ones.
    Handled(Notice),
    /// Another attempt begins, for which the `forgotten` entries never were.
    Resumed {
        at: i64,
        forgotten: Vec<Serial>,
        invocation: Invocation,
    },
    /// The last of an attempt, unless that was killed.
    Ended(End),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub version: u32,
    pub id: String,
    pub started: i64,
    /// Absolute.
    pub playbook: String,
    /// Encrypts the receipts on hosts. In Base64.
    pub key: String,
    pub invocation: Invocation,
}

/// What a resume takes over from the command line, unless it is given anew.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Invocation {
    pub inventory: Vec<String>,
    /// Arguments of `-e`.
    pub extra: Vec<String>,
    /// Variables from `-e` that may be secret, and so must be given again.
    pub withheld: Vec<String>,
    pub limit: Option<String>,
    pub tags: Vec<String>,
    pub skip_tags: Vec<String>,
    pub forks: Option<usize>,
    pub user: Option<String>,
    pub private_key: Option<String>,
    pub become_by_default: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct End {
    pub at: i64,
    pub exit_code: u8,
    /// It came to the playbook's end, though hosts may have been dropped on the way.
    pub complete: bool,
    pub handlers_pending: bool,
    /// What failed outside any play.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// Something that happened at a place in the playbook.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub serial: Serial,
    pub at: i64,
    /// Empty outside a play.
    pub host: String,
    pub id: String,
    #[serde(flatten)]
    pub kind: Kind,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Kind {
    /// Written before the request is sent.
    Step(StepEntry),
    Facts {
        facts: Fields,
    },
    /// What an expression took from the clock and from chance.
    Draw {
        microseconds: i64,
        seed: u64,
    },
    Order {
        hosts: Vec<String>,
    },
    Batch {
        hosts: Vec<String>,
    },
    HostStarted {
        play: String,
    },
    HostEnded {
        play: String,
        fate: Fate,
    },
    PlayEnded {
        play: String,
        failed: bool,
    },
    /// The host went into a throttle.
    Entered {
        play: String,
    },
    Left {
        entered: Serial,
    },
    /// The host took a `once` upon itself.
    Once {
        play: String,
    },
    /// The value of a `once`, for a host that gets another try before the one that ran it is replayed.
    Shared {
        once: Serial,
        /// `None` if it was secret.
        value: Option<Fields>,
        /// Whether these are a step's result, or else hold some other value under `value`.
        is_result: bool,
    },
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct StepEntry {
    pub label: String,
    pub module: String,
    pub change: bool,
    /// It may run again when its outcome is unknown.
    pub repeatable: bool,
    /// Inside `once`, and so done for every host.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub shared: bool,
    /// A hash of what it is to do, and where.
    pub arguments: String,
    /// A hash of the files that it brings.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub content: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub receipt: Option<Target>,
    /// The handlers that a change would notify.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notifies: Vec<Notice>,
}

/// Where a step's receipt is.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Target {
    pub name: String,
    /// Empty for the controller.
    pub host: String,
    /// What `become` said, where it did. Empty for `none`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub user: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent")]
pub struct Answer {
    pub changed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
    pub fields: Fields,
    pub duration_ms: u64,
    /// Fields that held a secret are missing.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub withheld: bool,
    /// `changed` and `failure` are the verdict of conditions that may have read the missing fields.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub judged: bool,
    /// The failure is that of the connection, and the host may know more.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub lost: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    Finished,
    /// Held back by other hosts' failures.
    Stopped,
    /// `redo` is what to do again when the host gets another try.
    Failed {
        step: String,
        message: String,
        unreachable: bool,
        redo: Vec<Serial>,
    },
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Notice {
    pub host: String,
    pub play: String,
    pub handler: String,
    /// How many chances to run handlers the host had passed in this play.
    pub flushes: u32,
    pub throttled: bool,
}
