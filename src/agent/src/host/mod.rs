//! What modules are written with: their context, their outcome, processes, accounts and files.

pub mod accounts;
mod arguments;
mod changes;
pub mod compression;
mod context;
mod custom;
mod entry;
pub mod files;
pub mod firewalld;
pub mod http;
mod invocation;
pub mod kubernetes;
pub mod net;
mod outcome;
pub mod packages;
mod peer;
pub mod platform;
mod private_keys;
mod process;
mod results;
mod sent_program;
mod stored_script;
mod supervise;
pub mod systemd;
pub mod x509;

pub use arguments::{FromWire, Given, expand_home};
pub use changes::Changes;
pub use context::{Context, KillSwitch};
pub use entry::{Entries, Params, Run, dispatch, enter};
pub use invocation::{Invocation, Stopwatch};
pub use outcome::{Done, Failure, OrFail, Result};
pub use peer::{Chunk, Peer};
pub use process::{Captured, MAX_CAPTURED_BYTES, Output, Process};
pub use results::{ToWire, record_to_wire};
pub use sent_program::SentProgram;
pub use stored_script::StoredScript;
