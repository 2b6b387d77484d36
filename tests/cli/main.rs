//! End-to-end tests that need no root: the real binary and its real agent, on this machine.
#![expect(clippy::unwrap_used, clippy::panic, reason = "a test's helpers fail by panicking")]

mod case;
mod check;
mod custom_modules;
mod doc;
mod dry_run;
mod expressions;
mod fmt;
mod graph;
mod grouping;
mod import;
mod init;
mod inputs;
mod inventory;
mod inventory_scripts;
mod layers;
mod leaks;
mod leftovers;
mod limits;
mod lsp;
mod manual;
mod output;
mod pki;
mod resume;
mod saved_files;
mod secrets;
mod shell_help;
mod stand_in;
mod statements;
mod syntax;
mod tags;
mod transfers;
mod trust;
mod types;
mod vault;
mod warnings;
