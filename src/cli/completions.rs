use clap::CommandFactory;
use clap_complete::Shell;

use super::{Cli, console};

#[derive(clap::Args)]
pub struct Arguments {
    /// The shell that will read it
    shell: Shell,
}

pub fn completions(arguments: &Arguments) -> u8 {
    // The generator panics if a write fails, as one to a closed pipe does.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut Cli::command(), "rollplay", &mut script);
    console::print(&String::from_utf8_lossy(&script));
    0
}
