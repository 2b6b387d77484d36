//! Reaches the agent on a host, over OpenSSH or on the controller itself.

mod link;
mod route;

pub use link::{ConnectError, Content, Link, Progress, Ticket, Transport, Work};
pub use route::{Become, Machine, Route, SshTarget};
