use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::requirement::{is_operator, normal_name, split_requirements};
use super::{Args, Installed, State};
use crate::host::{Changes, Context, Done, Process, Result, Run, platform};
use crate::shared::umask;

/// By the name in its normal form.
type Versions = BTreeMap<String, String>;

const NONE: &str = "absent";
const NOTHING_TO_DO: [&str; 2] = ["Requirement already satisfied", "Looking in "];

impl Run for Args {
    fn run(self, context: &Context) -> Result<Done<Installed>> {
        let name = self.wants()?;
        umask::check(self.umask.as_deref())?;
        let mut result = Installed {
            cmd: self.command(&name)?,
            name,
            version: self.version.clone(),
            requirements: self.requirements.clone(),
            virtualenv: self.virtualenv.clone(),
            ..Installed::default()
        };
        let mut changes = Changes::to("Python packages");
        let unmade = self.environment().filter(|path| !path.join("bin/activate").exists());
        if result.name.is_empty() && self.requirements.is_none()
            || unmade.is_some() && self.state == State::Absent
        {
            return Ok(Done::unchanged(result));
        }
        if let Some(path) = unmade {
            changes.note("environment", NONE, path.display());
            if context.dry {
                return Ok(Done { result: None, ..changes.done(result) });
            }
            self.process(context, &self.maker(context)?).arg(path).succeed()?;
        }
        let mut is_known = true;
        let mut done = changes.track(context, |changes| {
            let before = self.versions(context)?;
            let (after, outcome) = if context.dry {
                let predicted = self.predict(context, &result, &before)?;
                is_known = predicted.is_some();
                (predicted.unwrap_or_else(|| before.clone()), Ok(()))
            } else {
                let output = self.process(context, &result.cmd).streamed().succeed();
                let outcome =
                    output.map(|it| (result.stdout, result.stderr) = (it.stdout.text(), it.stderr.text()));
                // Starting pip once more would take half as long again.
                let did_nothing = !result.stdout.is_empty()
                    && result
                        .stdout
                        .lines()
                        .all(|line| NOTHING_TO_DO.iter().any(|start| line.starts_with(start)));
                (if did_nothing { before.clone() } else { self.versions(context)? }, outcome)
            };
            let mut names: Vec<_> = before.keys().chain(after.keys()).cloned().collect();
            names.sort();
            names.dedup();
            for name in &names {
                let [old, new] = [&before, &after].map(|all| all.get(name).map_or(NONE, String::as_str));
                changes.note(name, old, new);
            }
            outcome.map(|()| result)
        })?;
        // What is installed anew at the same version, or under `--target`, is in no list.
        let says_so = done.result.as_ref().is_some_and(|it| it.stdout.contains("Successfully installed"));
        done.changed |= says_so || !is_known || self.state == State::Again;
        done.result.take_if(|_| !is_known);
        Ok(done)
    }
}

impl Args {
    fn wants(&self) -> Result<Vec<String>> {
        // An import has already split a string at its commas, those between versions too.
        let mut wants = split_requirements(&self.name.join(","));
        if let Some(option) = wants.iter().find(|want| want.starts_with('-')) {
            return Err(format!("`{option}` is an option; give it in `extra_args`").into());
        }
        match (self.version.as_deref().map(str::trim).filter(|it| !it.is_empty()), &mut wants[..]) {
            (None, _) => {}
            (Some(_), _) if self.state == State::Latest => {
                return Err("`version` does not go with state=\"latest\"".into());
            }
            (Some(version), [only]) if !only.contains(is_operator) => {
                only.extend([if version.starts_with(is_operator) { "" } else { "==" }, version]);
            }
            _ => return Err("`version` goes with one name that has no version of its own".into()),
        }
        Ok(wants)
    }

    fn environment(&self) -> Option<PathBuf> {
        let path = self.chdir.as_deref().unwrap_or(Path::new(".")).join(self.virtualenv.as_ref()?);
        Some(std::path::absolute(&path).unwrap_or(path))
    }

    fn pip(&self) -> Vec<String> {
        let python = self.environment().map_or("python3".into(), |path| path.join("bin/python"));
        match &self.executable {
            Some(pip) => vec![pip.display().to_string()],
            None => vec![python.display().to_string(), "-m".into(), "pip".into()],
        }
    }

    fn command(&self, wants: &[String]) -> Result<Vec<String>> {
        let verb: &[&str] = match self.state {
            State::Present => &["install"],
            State::Absent => &["uninstall", "-y"],
            State::Latest => &["install", "-U"],
            State::Again => &["install", "-U", "--force-reinstall"],
        };
        let mut words = self.pip();
        words.extend(verb.iter().map(|word| (*word).to_owned()));
        words.extend(shlex::split(&self.extra_args).ok_or("`extra_args` has a quote that is not closed")?);
        for want in wants {
            words.extend((self.editable && self.state != State::Absent).then(|| "-e".to_owned()));
            words.push(want.clone());
        }
        words.extend(self.requirements.iter().flat_map(|file| ["-r".to_owned(), file.display().to_string()]));
        Ok(words)
    }

    /// The command that makes an environment, but for its path.
    fn maker(&self, context: &Context) -> Result<Vec<String>> {
        let python = self.virtualenv_python.as_deref();
        let mut words = match &self.virtualenv_command {
            Some(command) => shlex::split(command).filter(|words| !words.is_empty()),
            None if platform::has_program(context, "virtualenv") => Some(vec!["virtualenv".into()]),
            None => Some([python.unwrap_or("python3"), "-m", "venv"].map(String::from).into()),
        }
        .ok_or("`virtualenv_command` is empty, or has a quote that is not closed")?;
        let is_venv = words.iter().any(|word| word == "venv");
        if is_venv && python.is_some() && self.virtualenv_command.is_some() {
            return Err("venv takes no `virtualenv_python`; name the Python in `virtualenv_command`".into());
        }
        words.extend(python.filter(|_| !is_venv).map(|python| format!("--python={python}")));
        words.extend(self.virtualenv_site_packages.then(|| "--system-site-packages".into()));
        Ok(words)
    }

    fn process<'a>(&self, context: &'a Context, words: &[String]) -> Process<'a> {
        let program = words.first().map_or("", String::as_str);
        let mut process =
            umask::process(context, self.umask.as_deref(), program.as_ref()).args(words.iter().skip(1));
        if let Some(directory) = &self.chdir {
            process = process.current_dir(directory);
        }
        if self.break_system_packages {
            process = process.env("PIP_BREAK_SYSTEM_PACKAGES", "1");
        }
        process.env("PIP_DISABLE_PIP_VERSION_CHECK", "1").env("PIP_NO_INPUT", "1")
    }

    fn versions(&self, context: &Context) -> Result<Versions> {
        let listed =
            self.process(context, &self.pip()).args(["list", "--format=freeze"]).succeed()?.stdout.text();
        let pairs = listed.lines().filter_map(|line| line.split_once("=="));
        Ok(pairs.map(|(name, version)| (normal_name(name), version.to_owned())).collect())
    }

    /// `None` if pip cannot tell.
    fn predict(&self, context: &Context, plan: &Installed, before: &Versions) -> Result<Option<Versions>> {
        let mut after = before.clone();
        if self.state == State::Absent {
            let directory = self.chdir.clone().unwrap_or_default();
            let listed = self.requirements.as_ref().map(|file| platform::read(directory.join(file)));
            for want in
                plan.name.iter().map(String::as_str).chain(listed.iter().flat_map(|text| text.lines()))
            {
                after.remove(&normal_name(want));
            }
            return Ok(Some(after));
        }
        let asked = self.process(context, &plan.cmd).args(["--dry-run", "--no-cache-dir"]).succeed();
        let said = match asked {
            Err(failure) if failure.message.contains("no such option: --dry-run") => return Ok(None),
            asked => asked?.stdout.text(),
        };
        let new = said
            .lines()
            .filter_map(|line| line.strip_prefix("Would install "))
            .flat_map(str::split_whitespace);
        after.extend(
            new.filter_map(|it| it.rsplit_once('-')).map(|(name, it)| (normal_name(name), it.to_owned())),
        );
        // Under `--quiet` it says nothing.
        Ok((!said.is_empty()).then_some(after))
    }
}
