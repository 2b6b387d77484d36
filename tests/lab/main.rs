//! Tests against real hosts. They need root; see docs/testing.md.

pub mod harness;

mod fixture;
