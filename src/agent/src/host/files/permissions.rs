//! Mode, owner and group: what a path has, and what a step asks for.

use std::fs::{self, DirBuilder, Metadata};
use std::io::ErrorKind;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::Path;

use rustix::process::{getegid, geteuid};

use super::flags::FlagChange;
use super::mode::{self, UMASK};
use super::{Label, paths};
use crate::host::{Context, OrFail, Result, accounts};
use crate::protocol::Diff;
use crate::schema::Mode;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Permissions {
    pub mode: u32,
    pub uid: u32,
    pub gid: u32,
}

impl Permissions {
    pub fn of(metadata: &Metadata) -> Self {
        Self { mode: metadata.mode() & 0o7777, uid: metadata.uid(), gid: metadata.gid() }
    }

    /// What a new file or directory at this path would have.
    pub fn fresh(path: &Path, is_directory: bool) -> Self {
        const SET_GID: u32 = 0o2000;
        let sharing = fs::metadata(paths::parent(path)).ok().filter(|parent| parent.mode() & SET_GID != 0);
        let full = if is_directory { 0o777 | sharing.as_ref().map_or(0, |_| SET_GID) } else { 0o666 };
        let gid = sharing.map_or(getegid().as_raw(), |parent| parent.gid());
        Self { mode: full & !*UMASK, uid: geteuid().as_raw(), gid }
    }

    pub fn octal(self) -> String {
        format!("{:04o}", self.mode)
    }

    pub fn owner(self, context: &Context) -> String {
        accounts::user_name(context, self.uid).unwrap_or_else(|| self.uid.to_string())
    }

    pub fn group(self, context: &Context) -> String {
        accounts::group_name(context, self.gid).unwrap_or_else(|| self.gid.to_string())
    }

    /// A line for each attribute that differs, if a diff is wanted.
    pub fn diff(self, context: &Context, path: &Path, after: Self) -> Option<Diff> {
        let describe = |side: Self| {
            let lines = [
                (self.mode != after.mode).then(|| format!("mode: {}\n", side.octal())),
                (self.uid != after.uid).then(|| format!("owner: {}\n", side.owner(context))),
                (self.gid != after.gid).then(|| format!("group: {}\n", side.group(context))),
            ];
            lines.into_iter().flatten().collect()
        };
        (context.diff && self != after).then(|| Diff {
            subject: format!("{} (attributes)", path.display()),
            before: describe(self),
            after: describe(after),
        })
    }
}

/// What is not given stays as it is.
#[derive(Debug, Clone, Default)]
pub struct Attributes {
    mode: Option<String>,
    uid: Option<u32>,
    gid: Option<u32>,
    label: Label,
    flags: Option<FlagChange>,
}

impl Attributes {
    /// Fails on a bad mode or an unknown name, so that this is known before anything changes.
    pub fn new(
        context: &Context,
        mode: Option<&Mode>,
        owner: Option<&str>,
        group: Option<&str>,
    ) -> Result<Self> {
        let ids = Self {
            uid: owner.map(|owner| accounts::user_id(context, owner)).transpose()?,
            gid: group.map(|group| accounts::group_id(context, group)).transpose()?,
            ..Self::default()
        };
        ids.with_mode(mode.map(|mode| mode.as_str()))
    }

    /// The same owner and group, with another mode.
    pub fn with_mode(&self, mode: Option<&str>) -> Result<Self> {
        match mode {
            Some(text) if mode::apply(text, 0, false, 0).is_none() => {
                Err(format!(r#"`{text}` is not a mode; write one like "0644" or "u=rw,go=r""#).into())
            }
            _ => Ok(Self { mode: mode.map(str::to_owned), ..self.clone() }),
        }
    }

    /// The same owner and group, with the permission bits of this `st_mode`.
    pub fn with_bits(&self, mode: u32) -> Result<Self> {
        self.with_mode(Some(&format!("{:o}", mode & 0o7777)))
    }

    pub fn has_mode(&self) -> bool {
        self.mode.is_some()
    }

    /// Also asks for an SELinux label, and for flags as `chattr` takes them.
    pub fn with_marks(self, label: Label, flags: Option<&str>) -> Result<Self> {
        Ok(Self { label, flags: flags.map(FlagChange::parse).transpose()?, ..self })
    }

    /// Sets the label and the flags, except in a dry run, and gives a diff for each that differed.
    /// It comes last, as a flag may forbid any other change.
    pub fn mark(&self, context: &Context, path: &Path, follow: bool) -> Result<Vec<Diff>> {
        if self.flags.is_none() && self.label.is_empty() {
            return Ok(Vec::new());
        }
        let path = if follow { paths::resolve(path)? } else { path.into() };
        let Some(found) = paths::inspect(&path, false)? else { return Ok(Vec::new()) };
        let label = self.label.apply(context, &path)?;
        let flags = self.flags.map(|flags| flags.apply(context, &path, &found)).transpose()?;
        Ok(label.into_iter().chain(flags.flatten()).collect())
    }

    pub fn plan(&self, current: Permissions, is_directory: bool) -> Permissions {
        let (uid, gid) = (self.uid.unwrap_or(current.uid), self.gid.unwrap_or(current.gid));
        let mut bits = current.mode;
        if !is_directory && (uid, gid) != (current.uid, current.gid) {
            // As the kernel does: a program must not start to run as its new owner unasked.
            bits &= if bits & 0o010 == 0 { !0o4000 } else { !0o6000 };
        }
        let asked = self.mode.as_ref().and_then(|mode| mode::apply(mode, bits, is_directory, *UMASK));
        Permissions { mode: asked.unwrap_or(bits), uid, gid }
    }

    /// With the planned bits in place of a mode that could be relative to whatever a path has.
    #[must_use]
    pub fn settled(&self, planned: Permissions) -> Self {
        Self { mode: self.mode.as_ref().map(|_| planned.octal()), ..self.clone() }
    }

    /// Gives them to what `found` describes, except in a dry run, and says what it has then.
    /// A symbolic link has no mode of its own.
    pub fn apply(&self, context: &Context, path: &Path, found: &Metadata) -> Result<Permissions> {
        let current = Permissions::of(found);
        let mut wanted = self.plan(current, found.is_dir());
        if found.is_symlink() {
            wanted.mode = current.mode;
        }
        if context.dry || wanted == current {
            return Ok(wanted);
        }
        if (wanted.uid, wanted.gid) != (current.uid, current.gid) {
            let chown = if found.is_symlink() { std::os::unix::fs::lchown } else { std::os::unix::fs::chown };
            chown(path, self.uid, self.gid).or_cannot("change the owner or group of", path)?;
        }
        if self.mode.is_some() && !found.is_symlink() {
            let mode = fs::Permissions::from_mode(wanted.mode);
            fs::set_permissions(path, mode).or_cannot("change the mode of", path)?;
        }
        Ok(wanted)
    }

    /// Makes a directory and its missing parents, each with these attributes. Says whether any was missing.
    pub fn make_directories(&self, context: &Context, path: &Path) -> Result<bool> {
        let mut absent = Vec::new();
        for ancestor in path.ancestors().filter(|ancestor| !ancestor.as_os_str().is_empty()) {
            match (paths::inspect(ancestor, true)?, paths::inspect(ancestor, false)?) {
                (Some(found), _) if found.is_dir() => break,
                (Some(found), _) | (_, Some(found)) if !ancestor.is_dir() => {
                    return Err(paths::mismatch(ancestor, &found, "a directory"));
                }
                _ => absent.push(ancestor),
            }
        }
        if context.dry {
            return Ok(!absent.is_empty());
        }
        let mut created = Vec::new();
        for directory in absent.into_iter().rev() {
            // Never more open than asked for, not even for a moment.
            let mode = self
                .mode
                .as_ref()
                .map_or(0o777, |_| self.plan(Permissions::fresh(directory, true), true).mode & 0o777 | 0o700);
            match DirBuilder::new().mode(mode).create(directory) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists && directory.is_dir() => continue,
                outcome => outcome.or_cannot("create the directory", directory)?,
            }
            created.push(directory);
        }
        // Children first, as the mode may shut this user out.
        for directory in created.iter().rev() {
            let attributes = self.settled(self.plan(Permissions::fresh(directory, true), true));
            attributes.apply(
                context,
                directory,
                &fs::metadata(directory).or_cannot("look at", directory)?,
            )?;
            self.label.apply(context, directory)?;
        }
        Ok(!created.is_empty())
    }
}
