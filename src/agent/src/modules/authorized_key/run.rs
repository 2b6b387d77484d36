use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::key::Key;
use super::{Args, Authorized, State};
use crate::encoding::Encoding;
use crate::host::files::{Attributes, Document, Writer, paths};
use crate::host::{Context, Done, Result, Run, accounts, http};

impl Run for Args {
    fn run(self, context: &Context) -> Result<Done<Authorized>> {
        let account = accounts::entry(context, "passwd", &self.user);
        let Some([_, _, uid, gid, _, home, ..]) = account.as_deref() else {
            return Err(format!("the host has no user `{}`", self.user).into());
        };
        let keyfile = self.path.clone().unwrap_or_else(|| PathBuf::from(home).join(".ssh/authorized_keys"));
        let source = self.key.trim();
        let text = if http::is_url(source) {
            http::text(context, source, self.validate_certs)?
        } else {
            source.into()
        };
        let keys = self.keys(&text)?;
        if self.path.is_none() {
            self.distrust_links(&keyfile, uid)?;
        }

        let open = || Document::open_as(context, &keyfile, Encoding::Utf8, self.follow);
        let before = open()?.lines();
        if self.edited(before.clone(), &keys) == before {
            return Ok(Done::unchanged(Authorized { keyfile }));
        }
        let own = Attributes::new(context, None, Some(uid), Some(gid))?;
        if self.manage_dir {
            let (directory, private) = (paths::parent(&keyfile), own.with_mode(Some("0700"))?);
            paths::require_parent(directory)?;
            match paths::inspect(directory, true)? {
                Some(found) if found.is_dir() => _ = private.apply(context, directory, &found)?,
                _ => _ = private.make_directories(context, directory)?,
            }
        } else {
            paths::require_parent(&keyfile)?;
        }
        // Only a directory that exists can be locked, so the file is read again.
        let document = open()?;
        let lines = self.edited(document.lines(), &keys);
        let writer = Writer { attributes: own.with_mode(Some("0600"))?, ..Writer::plain() };
        let written = document.save_lines(context, &writer, &lines)?;
        Ok(Done::new(true, Authorized { keyfile }).with_diffs(written.diffs))
    }
}

impl Args {
    fn keys<'a>(&'a self, text: &'a str) -> Result<Vec<Key<'a>>> {
        let lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
        let mut keys = Vec::new();
        for (index, line) in lines.enumerate() {
            // It is not quoted: it could be a private key, given by mistake.
            let mut key = Key::parse(line).ok_or_else(|| {
                format!("entry {} of `key` is not a public key such as `ssh-ed25519 AAAA…`", index + 1)
            })?;
            key.options = self.key_options.as_deref().map_or(key.options, str::trim);
            key.comment = self.comment.as_deref().map_or(key.comment, str::trim);
            let written = key.to_string();
            if written.contains(['\r', '\n']) || !Key::parse(&written).is_some_and(|read| read.equals(&key)) {
                return Err(
                    "`key_options` and `comment` must be one line, and options have spaces only in quotes"
                        .into(),
                );
            }
            keys.push(key);
        }
        if keys.is_empty() && self.exclusive && self.state == State::Present && http::is_url(self.key.trim())
        {
            return Err("the URL in `key` has no keys, so `exclusive` would lock the user out".into());
        }
        Ok(keys)
    }

    /// The user controls their home, and a link there must not get them what is another's.
    fn distrust_links(&self, keyfile: &Path, uid: &str) -> Result<()> {
        let directory = paths::parent(keyfile);
        // Each with whether the step would hand over what it points to, or only a copy.
        for (link, is_taken) in [(directory, true), (keyfile, self.follow)] {
            if let Some(behind) = paths::inspect(link, true)?.filter(|_| link.is_symlink())
                && behind.uid().to_string() != uid
                && (is_taken || behind.mode() & 0o004 == 0)
            {
                let (link, user) = (link.display(), &self.user);
                return Err(
                    format!("{link} links to what is not {user}'s; if that is meant, give `path`").into()
                );
            }
        }
        Ok(())
    }

    fn edited(&self, mut lines: Vec<String>, keys: &[Key]) -> Vec<String> {
        let is_wanted = self.state == State::Present;
        if self.exclusive && is_wanted {
            let is_given = |existing: Key| keys.iter().any(|key| key.data == existing.data);
            lines.retain(|line| Key::parse(line).is_some_and(is_given));
        }
        for key in keys {
            let is_there =
                lines.iter().filter_map(|line| Key::parse(line)).any(|existing| existing.equals(key));
            let stays = |existing: Key| existing.data != key.data || (is_wanted && existing.equals(key));
            lines.retain(|line| Key::parse(line).is_none_or(stays));
            lines.extend((is_wanted && !is_there).then(|| key.to_string()));
        }
        lines
    }
}
