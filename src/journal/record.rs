//! The records of a journal. Every later release must read them: add only what has a default.

use std::collections::BTreeMap;
use std::ops::Not;

use rollplay_agent::protocol::{Fields, Reply};
use serde::{Deserialize, Serialize};

use crate::expr::Stored;

pub const VERSION: u32 = 2;

/// Numbers a journal's entries in the order in which they were made.
pub type Serial = u64;

/// Milliseconds since 1970, as all times here are.
pub fn now() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

/// By host.
pub type Addresses = BTreeMap<String, String>;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "record", rename_all = "snake_case")]
pub enum Record {
    /// The first.
    Run(Header),
    /// Where the inventory's hosts are. With `moved`, the operator has said that they are the same machines as before.
    Hosts {
        addresses: Addresses,
        moved: bool,
    },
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
    /// These are the tries of a step that failed, by its own word or by its conditions.
    Failed {
        serials: Vec<Serial>,
    },
    /// What the playbook made of the last answer among these entries. Only `rollplay runs` reads it.
    Judged {
        serials: Vec<Serial>,
        verdict: Verdict,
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

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Ok,
    Changed,
    Ignored,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub version: u32,
    pub id: String,
    pub started: i64,
    /// Absolute.
    pub playbook: String,
    /// Encrypts the receipts on hosts. In Base64.
    pub key: String,
    pub invocation: Invocation,
    /// The run began in format 1, so its steps are known by their labels.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub named_by_label: bool,
}

/// What a resume takes over from the command line, unless it is given anew.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Invocation {
    pub inventory: Vec<String>,
    /// Arguments of `-e`.
    pub extra: Vec<String>,
    /// Variables from `-e` that are secret, and so must be given again.
    pub withheld: Vec<String>,
    pub limit: Option<String>,
    /// The `-l` of a resume, which holds within `limit`.
    pub narrowed: Option<String>,
    pub tags: Vec<String>,
    pub skip_tags: Vec<String>,
    pub forks: Option<usize>,
    pub user: Option<String>,
    pub private_key: Option<String>,
    pub become_by_default: bool,
    /// Each attempt has its own. Journals of the first releases have none.
    pub audit: Option<Audit>,
}

/// Who ran what, for `rollplay runs`. It is not encrypted.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Audit {
    /// As `user@machine`.
    pub operator: String,
    pub playbook_sha256: String,
    /// The names that `-e` set.
    pub inputs: Vec<String>,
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
        /// Whether the time was read.
        clock: bool,
    },
    Lookup {
        name: String,
        /// The values, or the error's message.
        found: Result<Vec<Stored>, String>,
    },
    Order {
        hosts: Vec<String>,
        /// The play's.
        label: String,
        /// The same, after the loop items and calls that lead to the play.
        path: String,
    },
    Batch {
        hosts: Vec<String>,
    },
    HostStarted {
        play: String,
    },
    HostEnded {
        play: String,
        #[serde(rename = "fate")]
        outcome: HostOutcome,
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
        /// `None` if it is no data, such as a job.
        value: Option<Stored>,
    },
    /// A `require` ran here. Only a failure that the run went on from is replayed.
    Required {
        failure: Option<String>,
    },
    /// Stands for another kind where the journal is read without its key.
    Encrypted,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent")]
pub struct StepEntry {
    pub label: String,
    /// The label without its values, unless the playbook chose it with `as`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub written: Option<String>,
    pub module: String,
    pub change: bool,
    /// It may run again when its outcome is unknown.
    #[serde(skip_serializing_if = "Not::not")]
    pub repeatable: bool,
    /// It is written to run more than once: under `retries`, or in a `rescue` or `always`.
    #[serde(skip_serializing_if = "Not::not")]
    pub recurs: bool,
    /// Inside `once`, and so done for every host.
    #[serde(skip_serializing_if = "Not::not")]
    pub shared: bool,
    /// It can write the controller's files.
    #[serde(skip_serializing_if = "Not::not")]
    pub local: bool,
    /// Its hashes are those of format 1.
    #[serde(skip_serializing_if = "Not::not")]
    pub unkeyed: bool,
    /// A hash of what it is to do, where, and as whom.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub arguments: String,
    /// Of the machine that it was sent to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub address: Option<String>,
    /// A hash of the files that it brings.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub receipt: Option<Target>,
    /// The handlers that a change would notify.
    #[serde(skip_serializing_if = "Vec::is_empty")]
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
    /// The connection variables that the playbook gave, except passwords.
    #[serde(default, skip_serializing_if = "std::collections::BTreeMap::is_empty")]
    pub variables: std::collections::BTreeMap<String, String>,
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
    /// When it came, unless that was by a receipt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<i64>,
    /// Its fields are secret, whatever the step was given.
    #[serde(skip_serializing_if = "Not::not")]
    pub secret: bool,
    /// The step stands although its block starts again.
    #[serde(skip_serializing_if = "Not::not")]
    pub kept: bool,
    /// The fields are missing: the step was taken as done, or format 1 left them out.
    #[serde(skip_serializing_if = "Not::not")]
    pub withheld: bool,
    /// `changed` and `failure` are the verdict of conditions that may have read the missing fields.
    #[serde(skip_serializing_if = "Not::not")]
    pub judged: bool,
    /// The failure is that of the connection, and the host may know more.
    #[serde(skip_serializing_if = "Not::not")]
    pub lost: bool,
}

impl From<Reply> for Answer {
    fn from(Reply { changed, failure, fields, withheld, .. }: Reply) -> Self {
        Self { changed, failure, fields, withheld, ..Self::default() }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HostOutcome {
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
    /// Empty in a notice from another run, until a play of this `label` adopts it.
    pub play: String,
    pub label: String,
    pub handler: String,
    /// How many chances to run handlers the host had passed in this play.
    pub flushes: u32,
    pub throttled: bool,
}
