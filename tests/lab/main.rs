//! Tests against real hosts. They need root; see docs/testing.md.

pub mod harness;

mod certificates;
mod containers;
mod converge;
mod etcdctl;
mod facts;
mod fixture;
mod kubernetes;
mod packages;
mod recovery;
mod services;
mod ssh;
mod upgrade;
