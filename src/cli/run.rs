use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::rc::Rc;

use tokio::signal::unix::{SignalKind, signal};

use super::{console, extra_variables};
use crate::diag::Diagnostic;
use crate::graph::{NodeKind, Program, TagFilter};
use crate::inventory::{self, Inventory, Pattern};
use crate::report;
use crate::run::{Harness, Interrupt, Options, execute, preflight};
use crate::transport::Connections;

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
    /// How many hosts may work at once [default: all]
    #[arg(short, long, value_name = "N")]
    forks: Option<NonZeroUsize>,
    /// The SSH user, where the inventory names none
    #[arg(short, long)]
    user: Option<String>,
    /// The SSH key, where the inventory names none
    #[arg(long, value_name = "FILE", alias = "key-file")]
    private_key: Option<PathBuf>,
    /// Run steps as root through sudo, where the playbook and the inventory do not say
    #[arg(short, long = "become")]
    become_by_default: bool,
    /// Ask for the sudo password
    #[arg(short = 'K', long)]
    ask_become_pass: bool,
    /// Print one JSON event per line
    #[arg(long)]
    json: bool,
    /// Stream commands' output; twice, also show every result
    #[arg(short, long, action = clap::ArgAction::Count)]
    verbose: u8,
}

pub fn run(arguments: &Arguments) -> u8 {
    let ran = prepare(arguments).and_then(|(program, inventory, options)| {
        let system = |error| vec![Diagnostic::error("system", format!("cannot start: {error}"))];
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(system)?;
        let exit_code = tokio::task::LocalSet::new().block_on(&runtime, async {
            let interrupt = interrupt_on_signals()?;
            let sink = report::reporter(report::Options {
                json: arguments.json,
                verbosity: arguments.verbose,
                diff: arguments.diff,
            });
            Ok(execute(
                program,
                inventory,
                options,
                Harness { transport: Rc::new(Connections::new()), sink, interrupt, ask: console::ask },
            )
            .await)
        });
        // A prompt that was never answered still holds a thread.
        runtime.shutdown_background();
        exit_code.map_err(system)
    });
    ran.unwrap_or_else(|errors| console::refuse(&errors))
}

/// Everything that can refuse the run. Nothing here connects.
fn prepare(arguments: &Arguments) -> Result<(&'static Program, Inventory, Options), Vec<Diagnostic>> {
    let one = |error| vec![error];
    let (program, hazards) = crate::lint::compile_for_run(&arguments.file)?;
    // Walkers borrow it from tasks of their own, for as long as the process lives.
    let program: &'static Program = Box::leak(program.into());
    let sources = if arguments.inventory.is_empty() {
        inventory::discover().map_err(one)?
    } else {
        arguments.inventory.clone()
    };
    let inventory = Inventory::load(&sources, arguments.file.parent()).map_err(one)?;
    let (variables, mut warnings) =
        extra_variables::read(&arguments.extra, program, &inventory).map_err(one)?;
    let tags = |tags: &[String]| tags.iter().map(|tag| tag.trim().to_owned()).collect();
    let mut options = Options {
        dry: arguments.check,
        diff: arguments.diff,
        verbosity: arguments.verbose,
        forks: arguments.forks.map(NonZeroUsize::get),
        limit: arguments.limit.as_deref().map(Pattern::parse_limit).transpose().map_err(one)?,
        tags: TagFilter { only: tags(&arguments.tags), skip: tags(&arguments.skip_tags) },
        variables,
        user: arguments.user.clone(),
        private_key: arguments.private_key.clone(),
        become_by_default: arguments.become_by_default,
        become_password: None,
    };
    let mut errors = preflight(program, &inventory, &options, true);
    if !errors.is_empty() {
        for error in errors.iter_mut().filter(|error| sources.is_empty() && error.code == "unknown-host") {
            error.help =
                Some("no inventory was found: pass one with -i, or put inventory.ini in this folder".into());
        }
        return Err(errors);
    }
    if program.main.body.nodes.iter().all(|node| matches!(node.kind, NodeKind::Constant(_))) {
        warnings.push(Diagnostic::warning(
            "nothing-to-run",
            format!("{} has no step or play to run", program.main.name),
        ));
    }
    console::diagnose(&[inventory.warnings(), &hazards, &warnings].concat());
    if arguments.ask_become_pass {
        let no_terminal =
            |error| one(Diagnostic::error("usage", format!("-K needs a terminal to ask on: {error}")));
        options.become_password = Some(rpassword::prompt_password("sudo password: ").map_err(no_terminal)?);
    }
    Ok((program, inventory, options))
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
