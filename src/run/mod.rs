//! The scheduler: runs an execution graph on hosts and tells what happens as events.

pub mod event;
