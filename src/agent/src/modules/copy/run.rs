use std::path::{Path, PathBuf};

use super::{Args, Copied, tree};
use crate::host::files::{Attributes, Content, Writer, paths};
use crate::host::{Context, Done, OrFail, Result, Run};
use crate::parallel::both;
use crate::schema::Mode;

impl Run for Args {
    fn run(self, context: &Context) -> Result<Done<Copied>> {
        let mode = self.mode.as_ref();
        let writer = self.writer(context, Copier::explicit(mode))?;
        let directories =
            writer.attributes.with_mode(self.directory_mode.as_ref().map(|mode| mode.as_str()))?;
        let mut copier = Copier::new(context, writer, mode, self.force, self.follow);
        copier.sha1 = self.checksum.as_deref().filter(|hash| !hash.is_empty());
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
                copier.put_single(dest, &Content::bytes(text.as_bytes()), 0)
            }
            (Some(src), None) => {
                let src = paths::require("src", src)?;
                let entries = if self.remote_src {
                    tree::on_host(context, src, self.local_follow == Some(true))?
                } else if self.local_follow == Some(false) && context.uploads.len() > 1 {
                    return Err("links on the controller are always followed; for local_follow=false, send an archive".into());
                } else {
                    tree::uploaded(context)?
                };
                tree::copy(&mut copier, &directories, src, &entries, dest)
            }
            _ => Err("give either `src` or `content`".into()),
        }
    }
}

/// Writes files as `copy` and `template` do.
pub(crate) struct Copier<'a> {
    pub(super) context: &'a Context<'a>,
    pub(super) writer: Writer,
    /// Those that the step asks for. The writer has those of the current file.
    attributes: Attributes,
    preserve: bool,
    force: bool,
    follow: bool,
    /// What a single file must hash to.
    sha1: Option<&'a str>,
}

impl<'a> Copier<'a> {
    /// The mode to make the writer with. `preserve` is settled file by file.
    pub fn explicit(mode: Option<&Mode>) -> Option<&Mode> {
        mode.filter(|mode| mode.as_str() != "preserve")
    }

    pub fn new(context: &'a Context, writer: Writer, mode: Option<&Mode>, force: bool, follow: bool) -> Self {
        let (attributes, preserve) = (writer.attributes.clone(), mode != Self::explicit(mode));
        Self { context, writer, attributes, preserve, force, follow, sha1: None }
    }

    /// Writes what stands for the request's one upload.
    pub fn put_rendered(&mut self, src: &Path, dest: &Path, content: &Content) -> Result<Done<Copied>> {
        let directories = self.attributes.with_mode(None)?;
        let mode = self.context.uploads.first().map_or(0o644, |upload| upload.mode);
        tree::copy_single(self, &directories, src, paths::require("dest", dest)?, content, mode)
    }

    pub(super) fn put_single(
        &mut self,
        dest: &Path,
        content: &Content,
        source_mode: u32,
    ) -> Result<Done<Copied>> {
        let context = self.context;
        if let Some(expected) = self.sha1 {
            let found = content.sha1(context, dest)?;
            if !found.eq_ignore_ascii_case(expected) {
                return Err(format!("the source's SHA-1 is {found}, and `checksum` is {expected}").into());
            }
        }
        let mut copied = Copied { dest: dest.into(), state: "file".into(), ..Copied::default() };
        if self.follow && dest.is_symlink() {
            copied.dest = paths::resolve(dest)?;
        }
        let Some(target) = self.aim(dest, source_mode, false)? else { return Ok(Done::unchanged(copied)) };
        let install = || self.writer.install(context, &target, content);
        let (sha1, written) =
            both(content.size, || content.sha1(context, dest), install).or_fail("cannot hash it")?;
        let written = written?;
        copied.checksum = Some(sha1?);
        Ok(Copied { sha256: Some(content.sha256.clone()), size: Some(content.size), ..copied }
            .after(context, written))
    }

    /// Gives the writer the file's attributes, and says where it goes. `None` if `force` keeps it out.
    ///
    /// With `inherits`, a new file has its source's mode unless one is given.
    pub(super) fn aim(&mut self, dest: &Path, source_mode: u32, inherits: bool) -> Result<Option<PathBuf>> {
        if self.spares(dest)? {
            return Ok(None);
        }
        self.writer.attributes =
            if self.preserve || (inherits && !self.attributes.has_mode() && !dest.exists()) {
                self.attributes.with_bits(source_mode)?
            } else {
                self.attributes.clone()
            };
        Ok(Some(if self.follow && dest.is_symlink() { paths::resolve(dest)? } else { dest.into() }))
    }

    pub(super) fn spares(&self, dest: &Path) -> Result<bool> {
        Ok(!self.force && paths::inspect(dest, self.follow)?.is_some())
    }
}
