//! The flags that `run` and `exec` share, and what they lead to before anything connects.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use crate::cli::{extra_variables, journal, vault};
use crate::diag::Diagnostic;
use crate::graph::{Program, TagFilter};
use crate::inventory::{Configured, Inventory, Pattern};
use crate::journal::Invocation;
use crate::run::{Identity, Options, preflight};

#[derive(clap::Args)]
#[expect(clippy::struct_excessive_bools, reason = "they are flags")]
pub struct Shared {
    /// An inventory file or directory, or hosts with commas between them
    #[arg(short, long)]
    inventory: Vec<String>,
    /// Inputs, as name=value, a JSON map or @file
    #[arg(short, long = "extra-vars", value_name = "VARS")]
    extra: Vec<String>,
    /// Narrow every play's host pattern to this one
    #[arg(short, long, value_name = "PATTERN")]
    limit: Option<String>,
    /// Predict the changes, and make none
    #[arg(short = 'C', long, visible_alias = "dry-run")]
    pub check: bool,
    /// Show each change to a file or setting
    #[arg(short = 'D', long)]
    pub diff: bool,
    /// How many hosts may work at once [default: `forks` in ansible.cfg, or all that the limit on open files allows]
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
    /// Run steps as root, where the playbook and the inventory do not say
    #[arg(short, long = "become")]
    become_by_default: bool,
    /// Ask for the password for sudo, su or doas
    #[arg(short = 'K', long)]
    ask_become_pass: bool,
    /// How long to try to connect again after a connection is lost
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    pub reconnect_timeout: u32,
    #[command(flatten)]
    vault: vault::Passwords,
    /// Print one JSON event per line
    #[arg(long)]
    pub json: bool,
}

/// The hosts and options of a run.
pub struct Setting {
    pub inventory: Inventory,
    pub options: Options,
    pub warnings: Vec<Diagnostic>,
    asks_ssh_password: bool,
    asks_become_password: bool,
}

impl Shared {
    pub fn invocation(&self) -> Invocation {
        Invocation {
            inventory: self.inventory.clone(),
            extra: self.extra.clone(),
            limit: self.limit.clone(),
            forks: self.forks.map(NonZeroUsize::get),
            user: self.user.clone(),
            private_key: self.private_key.as_deref().map(journal::absolute),
            become_by_default: self.become_by_default,
            ..Invocation::default()
        }
    }

    /// The flags that a resume needs again, since the journal keeps no password.
    pub fn password_flags(&self) -> Vec<String> {
        let asked = [self.ask_pass.then(|| "-k".into()), self.ask_become_pass.then(|| "-K".into())];
        asked.into_iter().flatten().chain(self.vault.flags()).collect()
    }

    /// `given` also has what a resume takes over. `directory` is the playbook's.
    pub fn load(
        &self,
        program: &Program,
        directory: Option<&Path>,
        given: &Invocation,
        identity: Identity,
    ) -> Result<Setting, Vec<Diagnostic>> {
        let one = |error| vec![error];
        let configured =
            Configured::load(program.nodes().any(|node| node.modifiers.ansible.is_some())).map_err(one)?;
        self.vault.load_with_configured().map_err(one)?;
        let inventory = Inventory::load(&given.inventory, directory).map_err(one)?;
        let (variables, warnings) =
            extra_variables::read(&given.extra, &self.extra, program, &inventory).map_err(one)?;
        let options = Options {
            identity,
            dry: self.check,
            diff: self.diff,
            forks: given.forks.or(configured.forks),
            limit: given.limit.as_deref().map(Pattern::parse_limit).transpose().map_err(one)?,
            narrowed: given.narrowed.as_deref().map(Pattern::parse_limit).transpose().map_err(one)?,
            tags: TagFilter { only: given.tags.clone(), skip: given.skip_tags.clone() },
            variables,
            user: given.user.clone(),
            private_key: given.private_key.as_ref().map(PathBuf::from),
            become_by_default: given.become_by_default,
            configured: configured.connection,
            ..Options::default()
        };
        Ok(Setting {
            inventory,
            options,
            warnings: [configured.warnings, warnings].concat(),
            asks_ssh_password: self.ask_pass || configured.asks_ssh_password,
            asks_become_password: self.ask_become_pass || configured.asks_become_password,
        })
    }
}

impl Setting {
    /// Holds the playbook against its hosts and inputs.
    pub fn verify(
        &self,
        program: &'static Program,
        given: &Invocation,
        resumes: bool,
    ) -> Result<(), Vec<Diagnostic>> {
        let Self { inventory, options, .. } = self;
        inventory
            .unlocked_within(options.limit.as_ref().or(options.narrowed.as_ref()))
            .map_err(|error| vec![error])?;
        let mut errors = preflight(program, inventory, options, true);
        if !errors.is_empty() {
            for error in
                errors.iter_mut().filter(|error| given.inventory.is_empty() && error.code == "unknown-host")
            {
                error.help = Some(
                    "no inventory was found: pass one with -i, or put inventory.ini in this directory".into(),
                );
            }
            return Err(errors);
        }
        // A resume may rightly leave out the only host, and the run itself may fill a group.
        let may_be_empty = resumes || program.adds_hosts || !program.group_forms.is_empty();
        let is_empty = |limit| inventory.select(limit).is_ok_and(|hosts| hosts.is_empty());
        if !may_be_empty && options.limit.as_ref().is_some_and(is_empty) {
            let message = format!("--limit `{}` leaves no host", given.limit.as_deref().unwrap_or_default());
            return Err(vec![Diagnostic::error("usage", message)]);
        }
        Ok(())
    }

    pub fn ask_passwords(&mut self) -> Result<(), Diagnostic> {
        let method = self.options.configured.become_method.as_deref().unwrap_or("sudo");
        self.options.ssh_password =
            self.asks_ssh_password.then(|| ask("-k", "ask_pass", "SSH")).transpose()?;
        self.options.become_password =
            self.asks_become_password.then(|| ask("-K", "become_ask_pass", method)).transpose()?;
        Ok(())
    }
}

fn ask(flag: &str, setting: &str, what_for: &str) -> Result<String, Diagnostic> {
    rpassword::prompt_password(format!("{} password: ", crate::report::one_line(what_for))).map_err(|error| {
        Diagnostic::error("usage", format!("{flag} needs a terminal to ask on: {error}"))
            .help(format!("`{setting}` in ansible.cfg asks as {flag} does"))
    })
}
