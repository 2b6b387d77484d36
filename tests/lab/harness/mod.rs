//! The lab of `scripts/lab`, driven from Rust. Whatever goes wrong here panics, and so fails the test.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used, clippy::return_self_not_must_use)]

mod container;
mod head_start;
mod host;
mod kubernetes;
mod lab;
mod load;
mod needs;
mod output;
mod releases;
mod rollplay;

use std::time::{Duration, Instant};

pub use host::Host;
pub use lab::{Builder, Family, Kind, Lab, SUDO_PASSWORD};
pub use load::{Load, LoadReport};
pub use output::Output;
pub use rollplay::{Rollplay, Running};

/// A script that makes /run/held, and waits for /run/go.
pub const HOLD: &str = "touch /run/held; until test -e /run/go; do sleep 0.1; done";

/// Polls until `condition` holds. The deadline only turns a hang into a failure.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_mins(2);
    loop {
        let asked = Instant::now();
        if condition() {
            return;
        }
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        // A costly question would otherwise take the CPU from what it waits for.
        std::thread::sleep(
            (asked.elapsed() * 2).clamp(Duration::from_millis(50), Duration::from_millis(300)),
        );
    }
}
