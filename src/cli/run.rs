mod launch;
mod listing;
mod missing_inputs;
mod prepare;
mod shared;

use std::path::PathBuf;

pub use self::launch::{Prepared, launch};
use self::prepare::prepare;
pub use self::shared::Shared;
use super::console;
use crate::journal::Invocation;
use crate::report;
use crate::run::WhenUnknown;

#[derive(clap::Args)]
#[expect(clippy::struct_excessive_bools, reason = "they are flags")]
pub struct Arguments {
    /// The playbook
    file: PathBuf,
    #[command(flatten)]
    shared: Shared,
    /// Run only steps with one of these tags
    #[arg(short, long, value_delimiter = ',')]
    tags: Vec<String>,
    /// Leave out steps with one of these tags
    #[arg(long, value_delimiter = ',', value_name = "TAGS")]
    skip_tags: Vec<String>,
    /// Show each play's hosts, and run nothing
    #[arg(long, conflicts_with_all = ["resume", "json"])]
    list_hosts: bool,
    /// Show the playbook's tags, and run nothing
    #[arg(long, conflicts_with_all = ["resume", "json"])]
    list_tags: bool,
    /// Exit with 3 if anything changed, or would
    #[arg(long)]
    fail_on_change: bool,
    /// Answer `yes` to each prompt of a `pause`, unless it asks for a secret
    #[arg(short, long)]
    yes: bool,
    /// Continue the playbook's newest unfinished run, or this one, with the hosts and inputs that it had
    #[arg(long, value_name = "RUN", num_args = 0..=1, require_equals = true, default_missing_value = "")]
    resume: Option<String>,
    /// What a resume does with a command that may have run, or that a block would repeat
    #[arg(long, requires = "resume")]
    unknown: Option<WhenUnknown>,
    /// Let a resume go on although hosts have other addresses: they are the same machines
    #[arg(long, requires = "resume")]
    hosts_moved: bool,
    /// Let a resume go on without asking the checks of unfinished turns again
    #[arg(long, requires = "resume")]
    trust_checks: bool,
    /// Show only changes, failures and messages
    #[arg(short, long, conflicts_with_all = ["verbose", "json"])]
    quiet: bool,
    /// Stream commands' output; twice, also show every result
    #[arg(short, long, action = clap::ArgAction::Count)]
    verbose: u8,
}

impl Arguments {
    fn invocation(&self) -> Invocation {
        let tags = |tags: &[String]| tags.iter().map(|tag| tag.trim().to_owned()).collect();
        Invocation { tags: tags(&self.tags), skip_tags: tags(&self.skip_tags), ..self.shared.invocation() }
    }
}

pub fn run(arguments: &Arguments) -> u8 {
    let Arguments { shared, quiet, verbose, .. } = arguments;
    let options =
        report::Options { json: shared.json, verbosity: *verbose, diff: shared.diff, quiet: *quiet };
    let ran = if arguments.list_hosts || arguments.list_tags {
        listing::list(arguments).map(|()| 0)
    } else {
        prepare(arguments).and_then(|prepared| launch(prepared, shared, || report::reporter(options)))
    };
    ran.unwrap_or_else(|errors| console::refuse(&errors))
}
