//! Runs git, so that it never asks a question.

use std::ffi::OsStr;
use std::path::Path;

use super::Args;
use crate::host::{Context, OrFail, Process, Result, platform};
use crate::shared::umask;

#[derive(Clone)]
pub struct Git<'a> {
    pub context: &'a Context<'a>,
    pub args: &'a Args,
    ssh: Option<String>,
    directory: Option<&'a Path>,
}

impl<'a> Git<'a> {
    pub fn new(context: &'a Context, args: &'a Args) -> Result<Self> {
        let words = [&args.repo, &args.version, &args.remote].into_iter().chain(&args.refspec);
        if let Some(word) = words.into_iter().find(|word| word.is_empty() || word.starts_with('-')) {
            return Err(format!("{word:?} cannot be a repository, version, remote or refspec").into());
        }
        umask::check(args.umask.as_deref())?;
        if args.executable == Path::new("git") && !platform::has_program(context, "git") {
            return Err("the host has no git; install it first".into());
        }
        Ok(Self { context, args, ssh: ssh_command(context, args)?, directory: None })
    }

    pub fn inside(&self, directory: &'a Path) -> Self {
        Self { directory: Some(directory), ..self.clone() }
    }

    pub fn process(&self, words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Process<'a> {
        let mut process =
            umask::process(self.context, self.args.umask.as_deref(), self.args.executable.as_os_str());
        if let Some(ssh) = &self.ssh {
            process = process.env("GIT_SSH_COMMAND", ssh);
        }
        if let Some(directory) = self.directory {
            process = process.current_dir(directory);
        }
        // Without optional locks, a look at the repository writes nothing to it.
        process.env("LC_ALL", "C").env("GIT_TERMINAL_PROMPT", "0").env("GIT_OPTIONAL_LOCKS", "0").args(words)
    }

    /// What it prints. It must succeed.
    pub fn run(&self, words: &[&str]) -> Result<String> {
        Ok(self.process(words).succeed()?.stdout.text().trim_end().to_owned())
    }

    /// `None` if it says no.
    pub fn ask(&self, words: &[&str]) -> Result<Option<String>> {
        let output = self.process(words).run()?;
        Ok(output.success().then(|| output.stdout.text().trim_end().to_owned()))
    }

    pub fn commit(&self, name: &str) -> Result<Option<String>> {
        self.ask(&["rev-parse", "--verify", "--quiet", &format!("{name}^{{commit}}")])
    }

    /// Whether someone committed on a detached `HEAD`. No ref need lead to one that was only checked out.
    pub fn has_loose_commits(&self) -> Result<bool> {
        let last_move = self.ask(&["log", "--walk-reflogs", "-1", "--format=%gs", "HEAD", "--"])?;
        Ok(last_move.is_some_and(|entry| !entry.is_empty() && !entry.starts_with("checkout:"))
            && !self.run(&["rev-list", "-1", "HEAD", "--not", "--glob=refs/*", "--"])?.is_empty())
    }

    /// The branch that is checked out, if any.
    pub fn branch(&self) -> Result<Option<String>> {
        let head = self.ask(&["symbolic-ref", "--quiet", "HEAD"])?;
        Ok(head.and_then(|head| head.strip_prefix("refs/heads/").map(str::to_owned)))
    }
}

/// `None` leaves a `GIT_SSH` program in charge.
fn ssh_command(context: &Context, args: &Args) -> Result<Option<String>> {
    let given = shlex::split(args.ssh_opts.as_deref().unwrap_or_default());
    let mut options = given.ok_or("`ssh_opts` has a quote that is not closed")?;
    if let Some(key) = &args.key_file {
        options.extend(["-i".into(), key.display().to_string(), "-oIdentitiesOnly=yes".into()]);
    }
    options.extend(args.accept_hostkey.filter(|yes| *yes).map(|_| "-oStrictHostKeyChecking=no".into()));
    options.extend(
        args.accept_newhostkey.filter(|yes| *yes).map(|_| "-oStrictHostKeyChecking=accept-new".into()),
    );
    if context.dry && [args.accept_hostkey, args.accept_newhostkey].contains(&Some(true)) {
        // ssh reads both, and adds a key that it accepts to the first.
        options.push("-oUserKnownHostsFile=/dev/null ~/.ssh/known_hosts".into());
    }
    if options.is_empty() && context.var("GIT_SSH").is_some() {
        return Ok(None);
    }
    let options = shlex::try_join(options.iter().map(String::as_str)).or_fail("bad options for ssh")?;
    Ok(Some(format!("{} {options} -oBatchMode=yes", context.var("GIT_SSH_COMMAND").unwrap_or("ssh".into()))))
}
