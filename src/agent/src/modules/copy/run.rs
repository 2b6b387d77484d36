use std::path::{Path, PathBuf};

use super::{Args, Copied, tree};
use crate::host::files::{Content, Writer, paths};
use crate::host::{Context, Done, Result, Run};
use crate::schema::Mode;

impl Run for Args {
    fn run(self, context: &Context) -> Result<Done<Copied>> {
        let mode = self.mode.as_ref();
        let writer = self.writer(context, Copier::explicit(mode))?;
        let directories =
            writer.attributes.with_mode(self.directory_mode.as_ref().map(|mode| mode.as_str()))?;
        let mut copier = Copier::new(context, writer, mode, self.force, self.follow);
        let dest = paths::require("dest", &self.dest)?;
        match (&self.src, &self.content) {
            (None, Some(_)) if copier.preserve => {
                Err("mode=\"preserve\" needs a `src` to take it from".into())
            }
            (None, Some(_)) if paths::ends_in_slash(dest) || dest.is_dir() => {
                Err(format!("{} is a directory; with `content`, `dest` must name the file", dest.display())
                    .into())
            }
            (None, Some(text)) => {
                paths::require_parent(dest)?;
                copier.put(dest, &Content::bytes(text.as_bytes()), 0)
            }
            (Some(src), None) => {
                let src = paths::require("src", src)?;
                let entries =
                    if self.remote_src { tree::on_host(context, src)? } else { tree::uploaded(context)? };
                tree::copy(&mut copier, &directories, src, &entries, dest)
            }
            _ => Err("give either `src` or `content`".into()),
        }
    }
}

/// Writes files as `copy` and `template` do.
pub(crate) struct Copier<'a> {
    pub(super) context: &'a Context<'a>,
    writer: Writer,
    preserve: bool,
    force: bool,
    follow: bool,
}

impl<'a> Copier<'a> {
    /// The mode to make the writer with. `preserve` is settled file by file.
    pub fn explicit(mode: Option<&Mode>) -> Option<&Mode> {
        mode.filter(|mode| mode.as_str() != "preserve")
    }

    pub fn new(context: &'a Context, writer: Writer, mode: Option<&Mode>, force: bool, follow: bool) -> Self {
        Self { context, writer, preserve: mode != Self::explicit(mode), force, follow }
    }

    /// Copies the request's one upload.
    pub fn put_upload(&mut self, src: &Path, dest: &Path) -> Result<Done<Copied>> {
        let directories = self.writer.attributes.with_mode(None)?;
        tree::copy(self, &directories, src, &tree::uploaded(self.context)?, paths::require("dest", dest)?)
    }

    pub(super) fn put(&mut self, dest: &Path, content: &Content, source_mode: u32) -> Result<Done<Copied>> {
        if !self.force && paths::inspect(dest, self.follow)?.is_some() {
            return Ok(Done::unchanged(Copied { dest: dest.into(), ..Copied::default() }));
        }
        if self.preserve {
            self.writer.attributes =
                self.writer.attributes.with_mode(Some(&format!("{:o}", source_mode & 0o7777)))?;
        }
        let dest: PathBuf =
            if self.follow && dest.is_symlink() { paths::resolve(dest)? } else { dest.into() };
        let written = self.writer.install(self.context, &dest, content)?;
        let copied = Copied {
            dest,
            checksum: Some(content.sha256.clone()),
            size: Some(content.size),
            mode: Some(written.permissions.octal()),
            backup_file: written.backup,
        };
        Ok(Done::new(written.changed, copied).with_diffs(written.diffs))
    }
}
