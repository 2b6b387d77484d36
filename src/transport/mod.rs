//! Reaches the agent on a host, over OpenSSH or on the controller itself.

mod agent_binary;
mod agent_link;
mod attach;
mod attempts;
mod bootstrap;
mod channel;
mod concatenation;
mod connections;
mod digest;
mod download;
mod escalation;
mod link;
mod link_limit;
mod master;
mod origin;
mod outbox;
mod output_limit;
mod password;
mod pending;
mod reconnect;
mod refusal;
mod route;
mod ssh_config;
mod stderr_tail;
#[cfg(test)]
mod tests;
mod threaded;
mod watchdog;

pub use connections::Connections;
pub use digest::{file_sha256, off_thread};
pub use link::{ConnectError, Content, Link, Loss, Progress, ProgressReceiver, Transport, Work, outcome_of};
pub use origin::{Limit, Origin};
pub use password::{Password, answer_ssh};
pub use reconnect::Reconnecting;
pub use route::{Become, BecomeMethod, Machine, Route, SshTarget};
pub use threaded::Threaded;
