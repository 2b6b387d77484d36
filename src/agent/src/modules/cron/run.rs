use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::{Args, Table, entries};
use crate::host::files::{Attributes, Document, Lock, Writer, paths, state_diff};
use crate::host::{Context, Done, OrFail, Process, Result, Run, accounts, compression, platform};
use crate::protocol::Diff;

impl Run for Args {
    fn run(self, context: &Context) -> Result<Done<Table>> {
        let entry = self.entry()?;
        match &self.cron_file {
            Some(name) => self.in_file(context, &Path::new("/etc/cron.d").join(name), entry),
            None => self.in_crontab(context, entry),
        }
    }
}

impl Args {
    fn in_file(&self, context: &Context, path: &Path, entry: Option<String>) -> Result<Done<Table>> {
        if path == Path::new("/etc/crontab") {
            return Err("/etc/crontab is the system's own; name a file of /etc/cron.d instead".into());
        }
        let document = Document::open(context, path)?;
        let before = document.lines();
        let mut lines = before.clone();
        self.edit(&mut lines, entry)?;
        let mut table = Table { cron_file: Some(path.into()), ..describe(&lines) };
        if lines == before {
            return Ok(Done::unchanged(table));
        }
        paths::require_parent(path)?;
        table.backup_file = self.back_up(context, &document.text)?;
        if lines.iter().all(|line| line.trim().is_empty()) {
            if !context.dry {
                fs::remove_file(path).or_cannot("remove", path)?;
            }
            return Ok(Done::new(true, table).with_diffs([state_diff(path, "file", "absent")]));
        }
        // cron ignores a file that its group may write.
        let attributes = Attributes::default().with_mode(Some("go-w").filter(|_| !document.exists()))?;
        let written = document.save_lines(context, &Writer { attributes, ..Writer::plain() }, &lines)?;
        Ok(Done::new(true, table).with_diffs(written.diffs))
    }

    fn in_crontab(&self, context: &Context, entry: Option<String>) -> Result<Done<Table>> {
        if !platform::has_program(context, "crontab") {
            return Err("the host has no `crontab`; install cron, or use `cron_file`".into());
        }
        let _lock = Lock::on(context, Path::new("/var/spool/cron/crontab"))?;
        let listed = self.crontab(context)?.arg("-l").run()?;
        let (before, error_line) = (listed.stdout.text(), listed.stderr.text());
        // Taking any failure for an empty crontab would wipe a full one.
        if !listed.success() && !["no crontab", "No such file"].iter().any(|words| error_line.contains(words))
        {
            return Err(format!("cannot read the crontab: {}", error_line.trim()).into());
        }
        let mut lines: Vec<_> = before.lines().map(str::to_owned).collect();
        self.edit(&mut lines, entry)?;
        let mut table = describe(&lines);
        if lines.iter().eq(before.lines()) {
            return Ok(Done::unchanged(table));
        }
        if before.contains(char::REPLACEMENT_CHARACTER) {
            return Err("the crontab is not UTF-8, so an edit would damage it".into());
        }
        table.backup_file = self.back_up(context, &before)?;
        let after: String = lines.iter().flat_map(|line| [line, "\n"]).collect();
        if !context.dry {
            self.crontab(context)?.arg("-").stdin(after.as_str()).succeed()?;
        }
        let subject = self.user.as_ref().map_or("crontab".into(), |user| format!("crontab of {user}"));
        Ok(Done::new(true, table).with_diffs([Diff { subject, before, after }]))
    }

    /// Only root may name a user, even itself.
    fn crontab<'a>(&self, context: &'a Context) -> Result<Process<'a>> {
        let process = context.process("crontab").env("LC_ALL", "C");
        Ok(match &self.user {
            Some(user) if accounts::user_id(context, user)? != rustix::process::geteuid().as_raw() => {
                process.args(["-u", user])
            }
            _ => process,
        })
    }

    fn back_up(&self, context: &Context, text: &str) -> Result<Option<PathBuf>> {
        if !self.backup || context.dry {
            return Ok(None);
        }
        let mut file = compression::scratch(context)?;
        file.write_all(text.as_bytes()).or_fail("cannot back up the crontab")?;
        Ok(Some(file.keep().or_fail("cannot back up the crontab")?.1))
    }
}

fn describe(lines: &[String]) -> Table {
    let names =
        |of: fn(&str) -> Option<&str>| lines.iter().filter_map(|line| of(line)).map(str::to_owned).collect();
    Table { jobs: names(entries::job_name), envs: names(entries::variable_name), ..Table::default() }
}
