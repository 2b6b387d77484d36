//! The SSH key that `generate_ssh_key` makes.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::account::Account;
use super::{Args, User};
use crate::host::files::{Attributes, Content, Writer, paths};
use crate::host::{Context, OrFail, Result, platform};

impl Args {
    pub(super) fn key_file(&self, home: &Path) -> Option<PathBuf> {
        let usual = || format!(".ssh/id_{}", self.ssh_key_type).into();
        self.generate_ssh_key.then(|| home.join(self.ssh_key_file.clone().unwrap_or_else(usual)))
    }

    /// The key is made where only root can reach, and then takes its place without following a link there.
    pub(super) fn make_key(&self, context: &Context, user: &Account, file: &Path) -> Result<()> {
        if !Path::new(&user.home).is_dir() && file.starts_with(&user.home) {
            return Err(format!("there is no home directory {} to keep a key in", user.home).into());
        }
        let directory = paths::parent(file);
        distrust_links(user, file)?;
        let owned = Attributes::new(context, None, Some(&user.uid), Some(&user.gid))?;
        owned.with_mode(Some("0700"))?.make_directories(context, directory)?;
        let scratch = tempfile::tempdir().or_fail("cannot create a temporary directory")?;
        let made = scratch.path().join("key");
        let usual =
            || format!("rollplay-generated on {}", rustix::system::uname().nodename().to_string_lossy());
        let comment = self.ssh_key_comment.clone().unwrap_or_else(usual);
        let keygen = match self.ssh_key_passphrase.as_ref().filter(|phrase| !phrase.0.is_empty()) {
            Some(phrase) if phrase.0.contains(['\n', '\r']) => {
                return Err("`ssh_key_passphrase` cannot hold a line break".into());
            }
            // Without a terminal it reads stdin, which keeps the passphrase out of the process list.
            Some(phrase) => (context.tool("setsid").args(["--wait", "ssh-keygen"]))
                .env("SSH_ASKPASS_REQUIRE", "never")
                .stdin(format!("{0}\n{0}\n", phrase.0)),
            None => context.tool("ssh-keygen").args(["-N", ""]),
        };
        let keygen = keygen.args(["-q", "-t", &self.ssh_key_type, "-C", &comment]);
        keygen.args(self.ssh_key_bits.map(|bits| format!("-b{bits}"))).arg("-f").arg(&made).succeed()?;
        // The private half goes last, as it tells a rerun that the key is there.
        for (from, to, mode) in [(public(&made), public(file), "0644"), (made, file.to_owned(), "0600")] {
            let writer = Writer { attributes: owned.with_mode(Some(mode))?, ..Writer::plain() };
            writer.install(context, &to, &Content::file(context, &from)?)?;
        }
        Ok(())
    }
}

impl User {
    pub(super) fn with_key(self, context: &Context, file: Option<PathBuf>) -> Self {
        let Some(file) = file else { return self };
        // The user could have put a link there, to something that only root may read.
        let listed = context.tool("ssh-keygen").arg("-lf").arg(public(&file)).succeed().ok();
        let is_own = public(&file).symlink_metadata().is_ok_and(|found| found.is_file());
        Self {
            ssh_public_key: listed.as_ref().filter(|_| is_own).map(|_| platform::read(public(&file))),
            ssh_fingerprint: listed.map(|output| output.stdout.text().trim().to_owned()),
            ssh_key_file: Some(file),
            ..self
        }
    }
}

/// The user controls their home, and a link there must not put their key in another's directory.
pub(super) fn distrust_links(user: &Account, key: &Path) -> Result<()> {
    let home = Path::new(&user.home);
    for link in
        key.ancestors().skip(1).take_while(|directory| directory.starts_with(home) && *directory != home)
    {
        let behind = paths::inspect(link, true)?.filter(|_| link.is_symlink());
        if behind.is_some_and(|behind| behind.uid().to_string() != user.uid) {
            let advice = "if that is meant, give the real path as `ssh_key_file`";
            return Err(format!("{} links to another user's directory; {advice}", link.display()).into());
        }
    }
    Ok(())
}

fn public(file: &Path) -> PathBuf {
    file.with_added_extension("pub")
}
