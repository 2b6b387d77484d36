//! End-to-end tests that need no root: the real binary and its real agent, on this machine.
#![expect(clippy::unwrap_used, clippy::panic, reason = "a test's helpers fail by panicking")]

mod case;
mod inventory;
mod output;
mod pki;
mod statements;
mod transfers;
