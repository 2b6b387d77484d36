mod prepare;

use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use tokio::signal::unix::{SignalKind, signal};

use self::prepare::prepare;
use super::{console, journal};
use crate::diag::Diagnostic;
use crate::journal::Invocation;
use crate::report;
use crate::run::{Harness, Interrupt, System, WhenUnknown, execute};
use crate::transport::{Connections, Reconnecting, Threaded, Transport};

#[derive(clap::Args)]
#[expect(clippy::struct_excessive_bools, reason = "they are flags")]
pub struct Arguments {
    /// The playbook
    file: PathBuf,
    /// An inventory file or folder, or hosts with commas between them
    #[arg(short, long)]
    inventory: Vec<String>,
    /// Inputs, as name=value, a JSON map or @file
    #[arg(short, long = "extra-vars", value_name = "VARS")]
    extra: Vec<String>,
    /// Narrow every play's host pattern to this one
    #[arg(short, long, value_name = "PATTERN")]
    limit: Option<String>,
    /// Run only steps with one of these tags
    #[arg(short, long, value_delimiter = ',')]
    tags: Vec<String>,
    /// Leave out steps with one of these tags
    #[arg(long, value_delimiter = ',', value_name = "TAGS")]
    skip_tags: Vec<String>,
    /// Predict the changes, and make none
    #[arg(short = 'C', long, visible_alias = "dry-run")]
    check: bool,
    /// Show each change to a file or setting
    #[arg(short = 'D', long)]
    diff: bool,
    /// How many hosts may work at once [default: all that the limit on open files allows]
    #[arg(short, long, value_name = "N")]
    forks: Option<NonZeroUsize>,
    /// The SSH user, where the inventory names none
    #[arg(short, long)]
    user: Option<String>,
    /// The SSH key, where the inventory names none
    #[arg(long, value_name = "FILE", alias = "key-file")]
    private_key: Option<PathBuf>,
    /// Ask for the SSH password, where the inventory names none
    #[arg(short = 'k', long)]
    ask_pass: bool,
    /// Run steps as root through sudo, where the playbook and the inventory do not say
    #[arg(short, long = "become")]
    become_by_default: bool,
    /// Ask for the sudo password
    #[arg(short = 'K', long)]
    ask_become_pass: bool,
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
    /// How long to try to connect again after a connection is lost
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    reconnect_timeout: u32,
    #[command(flatten)]
    vault: super::vault::Passwords,
    /// Print one JSON event per line
    #[arg(long)]
    json: bool,
    /// Stream commands' output; twice, also show every result
    #[arg(short, long, action = clap::ArgAction::Count)]
    verbose: u8,
}

impl Arguments {
    fn invocation(&self) -> Invocation {
        let tags = |tags: &[String]| tags.iter().map(|tag| tag.trim().to_owned()).collect();
        Invocation {
            inventory: self.inventory.clone(),
            extra: self.extra.clone(),
            withheld: vec![],
            limit: self.limit.clone(),
            narrowed: None,
            tags: tags(&self.tags),
            skip_tags: tags(&self.skip_tags),
            forks: self.forks.map(NonZeroUsize::get),
            user: self.user.clone(),
            private_key: self.private_key.as_deref().map(journal::absolute),
            become_by_default: self.become_by_default,
        }
    }

    /// The flags that a resume needs again, since the journal keeps no password.
    fn password_flags(&self) -> Vec<String> {
        let asked = [self.ask_pass.then(|| "-k".into()), self.ask_become_pass.then(|| "-K".into())];
        asked.into_iter().flatten().chain(self.vault.flags()).collect()
    }
}

pub fn run(arguments: &Arguments) -> u8 {
    let ran = prepare(arguments).and_then(|(program, inventory, mut options, journal)| {
        let system = |error| vec![Diagnostic::error("system", format!("cannot start: {error}"))];
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(system)?;
        let exit_code = tokio::task::LocalSet::new().block_on(&runtime, async {
            let interrupt = interrupt_on_signals()?;
            let sink = report::reporter(report::Options {
                json: arguments.json,
                verbosity: arguments.verbose,
                diff: arguments.diff,
            });
            let patience = Duration::from_secs(arguments.reconnect_timeout.into());
            let modules = program.called_modules();
            let (transport, most_hosts) = Threaded::start(move || {
                let connections = Connections::new(&modules);
                let most_hosts = connections.most_hosts_at_work();
                (Rc::new(Reconnecting::new(Rc::new(connections), patience)) as Rc<dyn Transport>, most_hosts)
            })
            .await?;
            options.forks.get_or_insert(most_hosts);
            let (transport, effects) = (Rc::new(transport), Rc::new(System::default()));
            let harness = Harness { transport, effects, sink, interrupt, ask: console::ask };
            Ok(execute(program, inventory, options, harness, journal).await.unwrap_or_else(|refusal| {
                console::diagnose(&refusal.errors);
                refusal.exit_code
            }))
        });
        // A prompt that was never answered still holds a thread.
        runtime.shutdown_background();
        exit_code.map_err(system)
    });
    ran.unwrap_or_else(|errors| console::refuse(&errors))
}

fn interrupt_on_signals() -> io::Result<Interrupt> {
    let interrupt = Interrupt::default();
    // A terminal that closes should not skip `always`. `nohup` leaves no terminal, and its hangups stay ignored.
    let on_terminal = io::stdin().is_terminal() || io::stdout().is_terminal() || io::stderr().is_terminal();
    let hangup = on_terminal.then(SignalKind::hangup);
    for kind in [SignalKind::interrupt(), SignalKind::terminate()].into_iter().chain(hangup) {
        let (mut signals, interrupt) = (signal(kind)?, interrupt.clone());
        tokio::task::spawn_local(async move {
            while signals.recv().await.is_some() {
                if kind == SignalKind::hangup() { interrupt.raise_first() } else { interrupt.raise() }
            }
        });
    }
    Ok(interrupt)
}
