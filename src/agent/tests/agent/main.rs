//! Drives the real agent over its protocol. Each test has an agent and a directory of its own.

#![expect(clippy::unwrap_used, clippy::panic, reason = "helpers of tests may fail loudly too")]

mod archive;
mod builder;
mod command;
mod conditions;
mod copy;
mod edit;
mod entries;
mod file;
mod find;
mod git;
mod host;
mod http;
mod kubectl;
mod local_facts;
mod read;
mod receipts;
mod regex;
mod runtime;
mod server;
mod setup;
mod wait_for;
mod writing;
mod x509;
mod yedit;
