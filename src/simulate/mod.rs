//! Runs the real scheduler and journal over simulated hosts, under a paused clock.
//!
//! `network` and `testbed` stand in for SSH and the controller's process, for the scheduler's own tests too.
//! `hosts` answers for modules from a test's mocks, and knows nothing of what a module does but `services`.

mod alike;
mod clock;
mod controller;
mod explore;
mod fault;
mod hosts;
mod log;
mod mocks;
pub mod network;
mod outcome;
mod results;
mod services;
mod setup;
mod subject;
mod test;
pub mod testbed;
mod trial;

pub use self::fault::Scenario;
pub use self::log::{Entry, Status};
pub use self::test::{Coverage, Finding, Report, Settings, explore_playbook, run_test};
