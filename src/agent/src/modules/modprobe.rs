use crate::shared::State;

crate::module! {
    /// Loads or unloads a kernel module, and can have it loaded at boot. One that is built in counts as loaded.
    name: "modprobe",
    effect: Changes,
    params: Args {
        /// The module.
        name: String,
        /// Whether it should be loaded.
        state: State = "present",
        /// Its parameters, such as `numdummies=2`. They do not reach a module that is loaded already.
        params: String = "",
        /// `present` lists it in /etc/modules-load.d, and its parameters in /etc/modprobe.d. `absent` comments
        /// such lines out. `disabled` leaves those files alone.
        persistent: Persistent = "disabled",
    },
    result: Probed {
        /// The module.
        name: String,
        /// Its parameters, as they were given.
        params: String,
        /// `present` or `absent`.
        state: String,
    },
}

crate::choice! {
    pub enum Persistent { Disabled = "disabled", Present = "present", Absent = "absent" }
}

#[cfg(feature = "host")]
mod run {
    use std::collections::BTreeSet;
    use std::path::{Path, PathBuf};

    use super::{Args, Persistent, Probed, State};
    use crate::host::files::{Attributes, Document, Writer, paths};
    use crate::host::{Changes, Context, Done, Result, Run, platform};

    const LOADED_AT_BOOT: &str = "/etc/modules-load.d";
    const OPTIONS: &str = "/etc/modprobe.d";

    impl Run for Args {
        fn run(self, context: &Context) -> Result<Done<Probed>> {
            let is_allowed = |it: char| it.is_ascii_alphanumeric() || "_-".contains(it);
            if self.name.is_empty() || self.name.starts_with('-') || !self.name.chars().all(is_allowed) {
                return Err(format!("{:?} is not the name of a kernel module", self.name).into());
            }
            let params = shlex::split(&self.params).filter(|_| !self.params.contains(['\n', '\r']));
            let params = params.ok_or("`params` must be words on one line, with every quote closed")?;
            Changes::to(&self.name).track(context, |changes| {
                self.load(context, &params, changes)?;
                if self.persistent != Persistent::Disabled {
                    self.persist(context, changes)?;
                }
                Ok(Probed {
                    name: self.name.clone(),
                    params: self.params.clone(),
                    state: self.state.to_string(),
                })
            })
        }
    }

    impl Args {
        fn load(&self, context: &Context, params: &[String], changes: &mut Changes) -> Result<()> {
            let release = rustix::system::uname().release().to_string_lossy().into_owned();
            let built_in = platform::read(format!("/lib/modules/{release}/modules.builtin"));
            let is_built_in = built_in
                .lines()
                .filter_map(|path| Path::new(path).file_stem()?.to_str())
                .any(|name| self.is(name));
            if is_built_in && self.state == State::Absent {
                return Err(format!("{} is built into the kernel, and cannot be unloaded", self.name).into());
            }
            let is_loaded =
                Path::new("/sys/module").join(self.name.replace('-', "_")).join("initstate").exists();
            let before = if is_loaded || is_built_in { State::Present } else { State::Absent };
            if before != self.state {
                let modprobe = context.tool("modprobe").args(context.dry.then_some("--dry-run"));
                match self.state {
                    State::Present => modprobe.args(["--", &self.name]).args(params),
                    State::Absent => modprobe.args(["--remove", "--", &self.name]),
                }
                .succeed()?;
            }
            changes.note("state", before, self.state);
            Ok(())
        }

        /// The kernel takes a dash for an underscore.
        fn is(&self, name: &str) -> bool {
            name.replace('-', "_") == self.name.replace('-', "_")
        }

        fn options_in<'a>(&self, line: &'a str) -> Option<Vec<&'a str>> {
            let mut words = line.split_whitespace();
            (words.next()? == "options" && self.is(words.next()?)).then(|| words.collect())
        }

        fn persist(&self, context: &Context, changes: &mut Changes) -> Result<()> {
            let stays = self.persistent == Persistent::Present;
            let lists_it = |line: &str| self.is(line.trim());
            let is_listed = files(LOADED_AT_BOOT).any(|file| platform::read(file).lines().any(lists_it));
            if is_listed != stays {
                self.replace(
                    context,
                    LOADED_AT_BOOT,
                    lists_it,
                    stays.then_some(self.name.as_str()),
                    changes,
                )?;
            }
            let wanted: Vec<_> = self.params.split_whitespace().filter(|_| stays).collect();
            let texts: Vec<_> = files(OPTIONS).map(platform::read).collect();
            let lines = texts.iter().flat_map(|text| text.lines());
            let found: BTreeSet<_> = lines.filter_map(|line| self.options_in(line)).flatten().collect();
            // Without `params`, options that were set by other means stay.
            if found != wanted.iter().copied().collect() && (!stays || !wanted.is_empty()) {
                let line = stays.then(|| format!("options {} {}", self.name, wanted.join(" ")));
                self.replace(
                    context,
                    OPTIONS,
                    |line| self.options_in(line).is_some(),
                    line.as_deref(),
                    changes,
                )?;
            }
            Ok(())
        }

        /// Comments out the old lines in the directory's files, and adds the new one to the module's own file.
        fn replace(
            &self,
            context: &Context,
            directory: &str,
            is_old: impl Fn(&str) -> bool,
            new: Option<&str>,
            changes: &mut Changes,
        ) -> Result<()> {
            let own = Path::new(directory).join(format!("{}.conf", self.name));
            let mut paths: BTreeSet<_> =
                files(directory).filter(|it| platform::read(it).lines().any(&is_old)).collect();
            if new.is_some() {
                Attributes::default().make_directories(context, Path::new(directory))?;
                paths.insert(own.clone());
            }
            for path in paths {
                let document = Document::open(context, &path)?;
                let new = new.filter(|_| path == own);
                let kept = document.text.lines().filter(|line| new.is_none() || !is_old(line));
                let lines = kept.map(|line| [if is_old(line) { "#" } else { "" }, line, "\n"]);
                let text: String = lines.chain(new.map(|new| ["", new, "\n"])).flatten().collect();
                changes.wrote(document.save(context, &Writer::plain(), &text)?);
            }
            Ok(())
        }
    }

    fn files(directory: &str) -> impl Iterator<Item = PathBuf> {
        let files = paths::children(Path::new(directory)).unwrap_or_default().into_iter();
        files.filter(|file| file.extension().is_some_and(|extension| extension == "conf"))
    }
}
