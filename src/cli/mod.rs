//! The command line.

mod check;
mod completions;
mod console;
mod doc;
mod exec;
mod extra_variables;
mod fmt;
mod graph;
mod import;
mod init;
mod inventory;
mod invocation;
mod journal;
mod lsp;
mod man;
mod playbooks;
mod process_list;
mod run;
mod runs;
mod stop;
mod test;
mod variable_readers;
mod vault;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::run::EXIT_REFUSED;

/// Parsing, checking and running all recurse, to depths that the front end bounds. Only touched pages cost memory.
const STACK_BYTES: usize = 256 << 20;

/// Runs playbooks that change live clusters over SSH.
#[derive(Parser)]
#[command(name = "rollplay", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Check a playbook, then run it
    Run(Box<run::Arguments>),
    /// Run one shell line or one module on hosts
    Exec(Box<exec::Arguments>),
    /// List the recorded runs, or show who changed what in one
    Runs(runs::Arguments),
    /// Let a run's hosts finish their turn, and start no other
    Stop(stop::Arguments),
    /// Show an inventory's groups, hosts and variables
    Inventory(inventory::Arguments),
    /// Encrypt, decrypt and edit files in Ansible Vault's format
    Vault(vault::Arguments),
    /// Find mistakes in playbooks, without connecting to any host
    Check(check::Arguments),
    /// Run playbooks' tests, or try every fault of a playbook, on simulated hosts
    Test(test::Arguments),
    /// Show a playbook's execution graph
    Graph(graph::Arguments),
    /// Lay playbooks out in the one style
    Fmt(fmt::Arguments),
    /// Describe a module, a filter, a library's task or a playbook's inputs
    Doc(doc::Arguments),
    /// Convert an Ansible playbook, with its roles, files and templates
    Import(import::Arguments),
    /// Write the shipped playbooks and a sample inventory; overwrites nothing
    Init(init::Arguments),
    /// Serve an editor over the Language Server Protocol
    Lsp(lsp::Arguments),
    /// Print a script with which a shell completes rollplay's arguments
    Completions(completions::Arguments),
    /// Write the man pages into a directory
    Man(man::Arguments),
}

/// Does what the process's arguments say.
pub fn main() -> ExitCode {
    if let Some(answered) = crate::transport::answer_ssh() {
        return answered;
    }
    let command = Cli::parse().command;
    let work = move || match command {
        Command::Run(arguments) => run::run(&arguments),
        Command::Runs(arguments) => runs::runs(&arguments),
        Command::Exec(arguments) => exec::exec(&arguments),
        Command::Stop(arguments) => stop::stop(&arguments),
        Command::Inventory(arguments) => inventory::inventory(&arguments),
        Command::Vault(arguments) => vault::vault(&arguments),
        Command::Check(arguments) => check::check(&arguments),
        Command::Test(arguments) => test::test(&arguments),
        Command::Graph(arguments) => graph::graph(&arguments),
        Command::Fmt(arguments) => fmt::fmt(&arguments),
        Command::Doc(arguments) => doc::doc(&arguments),
        Command::Import(arguments) => import::import(&arguments),
        Command::Init(arguments) => init::init(&arguments),
        Command::Lsp(arguments) => lsp::lsp(&arguments),
        Command::Completions(arguments) => completions::completions(&arguments),
        Command::Man(arguments) => man::man(&arguments),
    };
    match std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work) {
        Ok(thread) => thread.join().map_or(ExitCode::FAILURE, ExitCode::from),
        Err(error) => console::refuse(&[crate::diag::Diagnostic::error(
            "system",
            format!("cannot start a thread: {error}"),
        )])
        .into(),
    }
}
