use std::fs;
use std::path::{Path, PathBuf};

use super::fstab::{Entry, Selector};
use super::{Args, Mounted, State};
use crate::host::files::{Attributes, Document, Writer, paths};
use crate::host::platform::mounts;
use crate::host::{Changes, Context, Done, OrFail, Result, Run};

impl Run for Args {
    fn run(self, context: &Context) -> Result<Done<Mounted>> {
        let only_edits = matches!(self.state, State::Present | State::Absent | State::AbsentFromFstab);
        if !self.path.is_absolute() && !only_edits {
            return Err(format!("{} is no mount point, as it is not absolute", self.path.display()).into());
        }
        let name = self.path.display().to_string();
        Changes::to(&name).track(context, |changes| {
            let mut backup_file = None;
            match self.state {
                State::Unmounted => self.unmount(context, changes)?,
                State::Ephemeral | State::Remounted if self.mounted_from().is_some() => {
                    self.remount(context, changes)?;
                }
                State::Ephemeral | State::Remounted => self.mount(context, changes)?,
                _ => backup_file = self.with_fstab(context, changes)?,
            }
            Ok(Mounted { name, opts: self.options(), backup_file })
        })
    }
}

impl Args {
    fn options(&self) -> String {
        let options = if self.opts.is_empty() { "defaults" } else { &self.opts };
        let is_said = options.split(',').any(|option| option == "noauto");
        format!("{options}{}", if self.boot || is_said { "" } else { ",noauto" })
    }

    fn entry(&self) -> Result<Entry> {
        let [source, kind] = [&self.src, &self.fstype].map(|given| given.clone().unwrap_or_default());
        let entry = [
            source,
            self.path.display().to_string(),
            kind,
            self.options(),
            self.dump.clone(),
            self.passno.clone(),
        ];
        if entry.iter().any(|field| field.is_empty() || field.starts_with('#')) {
            return Err(
                "none of `src`, `fstype`, `opts`, `dump` and `passno` may be empty or start with #".into()
            );
        }
        Ok(entry)
    }

    /// Returns the backup's path.
    fn with_fstab(&self, context: &Context, changes: &mut Changes) -> Result<Option<PathBuf>> {
        let selector =
            Selector { path: &self.path, source: self.src.as_deref().filter(|_| !self.path.is_absolute()) };
        let wanted =
            matches!(self.state, State::Mounted | State::Present).then(|| self.entry()).transpose()?;
        // A mount can take minutes, for which the file's directory must not stay locked.
        let text = Document::open(context, &self.fstab)?.text;
        let listed = text.lines().rev().find_map(|line| selector.entry_in(line));
        let removes = self.state == State::Absent && listed.is_some() && self.path.is_absolute();
        if removes {
            self.unmount(context, changes)?;
        } else if let (State::Mounted, Some(wanted)) = (self.state, &wanted) {
            match (self.mounted_from(), &listed) {
                (None, _) => self.mount(context, changes)?,
                (Some(_), Some(listed)) if listed[..4] == wanted[..4] => {}
                (Some(_), Some(listed)) if listed[..3] == wanted[..3] => self.remount(context, changes)?,
                (Some(_), Some(_)) if self.holds_another() => {
                    self.unmount(context, changes)?;
                    self.mount(context, changes)?;
                }
                (Some(_), _) => self.remount(context, changes)?,
            }
        }
        let document = Document::open(context, &self.fstab)?;
        let (text, mut backup) = (selector.edit(&document.text, wanted.as_ref()), None);
        if text != document.text {
            Attributes::default().make_directories(context, paths::parent(&self.fstab))?;
            let mut written =
                document.save(context, &Writer { backup: self.backup, ..Writer::plain() }, &text)?;
            backup = written.backup.take();
            changes.wrote(written);
        }
        if removes && !context.dry && self.path.is_dir() {
            fs::remove_dir(&self.path).or_cannot("remove", &self.path)?;
        }
        Ok(backup)
    }

    /// The device that is mounted there, if any.
    fn mounted_from(&self) -> Option<String> {
        let path = paths::resolve(&self.path).ok()?;
        let table = mounts::table();
        mounts::rows(&table).filter(|[_, at, ..]| Path::new(at) == path).last().map(|[device, ..]| device)
    }

    /// Whether what is mounted there is surely not `src`.
    fn holds_another(&self) -> bool {
        let (Some(device), Some(source)) = (self.mounted_from(), &self.src) else { return false };
        if self.opts.split(',').any(|option| matches!(option, "bind" | "rbind")) {
            let both = fs::metadata(source).ok().zip(fs::metadata(&self.path).ok());
            return both.is_some_and(|(source, there)| !paths::same_file(&source, &there));
        }
        let real = |name: &str| match name.split_once('=') {
            Some((tag, id)) => fs::canonicalize(format!("/dev/disk/by-{}/{id}", tag.to_lowercase())).ok(),
            None if name.starts_with("/dev/") => fs::canonicalize(name).ok(),
            // The kernel names a loop device in place of an image file.
            None if Path::new(name).is_file() => None,
            None => Some(name.into()),
        };
        real(&device).zip(real(source)).is_some_and(|(device, source)| device != source)
    }

    fn mount(&self, context: &Context, changes: &mut Changes) -> Result<()> {
        let is_new = !self.path.exists() && Attributes::default().make_directories(context, &self.path)?;
        if !context.dry {
            let mount = context.tool("mount");
            let mount = match (&self.src, &self.fstype) {
                (Some(source), Some(kind)) => {
                    mount.args(["-t", kind, "-o", &self.options(), "--source", source])
                }
                _ => mount.arg("--fstab").arg(&self.fstab),
            };
            if let Err(failure) = mount.arg("--target").arg(&self.path).succeed() {
                let _ = is_new.then(|| fs::remove_dir(&self.path));
                return Err(failure);
            }
        }
        changes.note("mounted", false, true);
        Ok(())
    }

    fn remount(&self, context: &Context, changes: &mut Changes) -> Result<()> {
        if self.holds_another() {
            let path = self.path.display();
            return Err(format!("something other than `src` is mounted on {path}; unmount it first").into());
        }
        if !context.dry {
            let mount = context.tool("mount");
            // With a source too, mount does not add the options of the line that is about to be replaced.
            let mount = match (self.state, &self.src) {
                (State::Mounted | State::Ephemeral, Some(source)) => mount.args(["--source", source]),
                _ => mount.arg("--fstab").arg(&self.fstab),
            };
            mount
                .args(["-o", &format!("remount,{}", self.options()), "--target"])
                .arg(&self.path)
                .succeed()?;
        }
        changes.note("remounted", false, true);
        Ok(())
    }

    fn unmount(&self, context: &Context, changes: &mut Changes) -> Result<()> {
        let is_mounted = self.mounted_from().is_some();
        if is_mounted && !context.dry {
            context.tool("umount").arg(&self.path).succeed()?;
        }
        changes.note("mounted", is_mounted, false);
        Ok(())
    }
}
