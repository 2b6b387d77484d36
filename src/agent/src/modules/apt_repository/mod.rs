#[cfg(feature = "host")]
mod ppa;

use crate::schema::{Mode, Seconds};
use crate::shared::State;

crate::module! {
    /// Adds or removes a line of apt's sources, in whichever `.list` file has it.
    ///
    /// If the indexes cannot be fetched after a line was added, the line is taken back.
    name: "apt_repository",
    effect: Changes,
    params: Args {
        /// Such as `deb [arch=amd64] https://example.org/debian stable main`, or `ppa:OWNER/NAME`, whose key
        /// is fetched too.
        repo: String,
        /// `present` enables a line that is commented out. `absent` also removes a file that it leaves empty.
        state: State = "present",
        /// The file in sources.list.d for a new line, without `.list`. The default is made from the URL.
        filename: Option<String>,
        /// The permissions of the files that change. A new one otherwise gets `0644`.
        mode: Option<Mode>,
        /// Fetch the indexes after a change.
        update_cache: bool = true,
        /// How many times to try that.
        update_cache_retries: u32 = 1,
        /// The longest pause between those tries.
        update_cache_retry_max_delay: Seconds = 12s,
        /// For a PPA, the release to take packages for. The default is the host's.
        codename: Option<String>,
        /// For a PPA, whether Launchpad's certificate is checked.
        validate_certs: bool = true,
    },
    result: Listed {
        /// The line, as it was given.
        repo: String,
        /// `present` or `absent`.
        state: String,
        /// The files that were made.
        sources_added: Vec<String>,
        /// The files that were removed.
        sources_removed: Vec<String>,
    },
}

#[cfg(feature = "host")]
mod run {
    use std::path::{Path, PathBuf};
    use std::time::Duration;

    use super::ppa::Ppa;
    use super::{Args, Listed, State};
    use crate::host::files::{Document, Writer, paths};
    use crate::host::packages::{self, Options, lock, repository};
    use crate::host::{Changes, Context, Done, Result, Run, platform};

    const MAIN: &str = "/etc/apt/sources.list";
    const PARTS: &str = "/etc/apt/sources.list.d";

    /// A file with its text before the step, if it existed.
    type Original = (PathBuf, Option<String>);

    impl Run for Args {
        fn run(self, context: &Context) -> Result<Done<Listed>> {
            let ppa = Ppa::parse(&self.repo, self.codename.as_deref())?;
            let line = ppa.as_ref().map_or_else(|| self.repo.clone(), Ppa::source);
            let source = source_of(&line).filter(|_| !line.trim().contains('\n'));
            let (source, url) =
                source.as_deref().and_then(|source| Some((source, url_of(source)?))).ok_or_else(|| {
                    format!(
                        "{:?} is not a line of the form `deb [OPTIONS] URL SUITE [COMPONENTS]`",
                        self.repo
                    )
                })?;
            let mut listed =
                Listed { repo: self.repo.clone(), state: self.state.to_string(), ..Listed::default() };
            let (mut changes, mut originals) = (Changes::to("sources"), Vec::new());
            let files =
                self.files_to_edit(source, &ppa.as_ref().map_or_else(|| url.to_owned(), Ppa::name))?;
            if let Some(ppa) =
                ppa.filter(|_| self.state == State::Present && !files.is_empty() && !context.dry)
            {
                ppa.trust(context, self.validate_certs)?;
            }
            for path in files {
                let document = Document::open(context, &path)?;
                let text = edited(&document.text, source, self.state);
                originals.push((path.clone(), document.exists().then(|| document.text.clone())));
                if text.is_empty() && path != Path::new(MAIN) {
                    changes.remove(context, &path)?;
                    listed.sources_removed.push(path.display().to_string());
                    continue;
                }
                listed.sources_added.extend((!document.exists()).then(|| path.display().to_string()));
                let keeps_mode = document.exists() && self.mode.is_none();
                let writer = if keeps_mode {
                    Writer::plain()
                } else {
                    repository::readable_writer(self.mode.as_ref())?
                };
                changes.wrote(document.save(context, &writer, &text)?);
            }
            if changes.any() && self.update_cache && !context.dry {
                self.refresh(context, originals)?;
            }
            Ok(changes.done(listed))
        }
    }

    impl Args {
        /// A new file is named after `origin`.
        fn files_to_edit(&self, source: &str, origin: &str) -> Result<Vec<PathBuf>> {
            let mut files = paths::children(Path::new(PARTS))?;
            files.retain(|file| file.extension().is_some_and(|extension| extension == "list"));
            files.insert(0, MAIN.into());
            let having = |test: fn(&str, &str) -> bool| -> Vec<PathBuf> {
                let has = |file: &&PathBuf| platform::read(file).lines().any(|line| test(line, source));
                files.iter().filter(has).cloned().collect()
            };
            let enabled = having(is_enabled);
            if self.state == State::Absent {
                return Ok(enabled);
            }
            if !enabled.is_empty() {
                return Ok(Vec::new());
            }
            let name = self.filename.clone().unwrap_or_else(|| file_name(origin));
            let own = || Path::new(PARTS).join(format!("{name}.list"));
            Ok(vec![having(is_disabled).into_iter().next().unwrap_or_else(own)])
        }

        /// A source that cannot be read would fail every later step that fetches the indexes.
        fn refresh(&self, context: &Context, originals: Vec<Original>) -> Result<()> {
            let tries = (self.update_cache_retries, self.update_cache_retry_max_delay);
            let manager = packages::detect(context, Options::default());
            let outcome = manager.and_then(|it| lock::refresh(context, &*it, Duration::from_mins(1), tries));
            let Err(failure) = outcome else { return Ok(()) };
            if self.state == State::Absent {
                return Err(failure.changed(true));
            }
            for (path, text) in originals {
                match text {
                    Some(text) => {
                        drop(Document::open(context, &path)?.save(context, &Writer::plain(), &text)?);
                    }
                    None => drop(Changes::to("").remove(context, &path)?),
                }
            }
            Err(format!("the source was taken back, because {failure}").into())
        }
    }

    /// The line with single spaces and no comment, if it is a source.
    fn source_of(line: &str) -> Option<String> {
        let words: Vec<_> = line.split('#').next()?.split_whitespace().collect();
        matches!(words.first(), Some(&"deb" | &"deb-src")).then(|| words.join(" "))
    }

    fn url_of(source: &str) -> Option<&str> {
        let rest = source.split_once(' ')?.1;
        let rest = if rest.starts_with('[') { rest.split_once("] ")?.1 } else { rest };
        Some(rest.split_once(' ')?.0).filter(|url| url.contains(':'))
    }

    fn file_name(url: &str) -> String {
        let place = url.split_once("://").map_or(url, |(_, place)| place);
        let place = place.rsplit_once('@').map_or(place, |(_, place)| place);
        let words = place.split(|it: char| !it.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        words.collect::<Vec<_>>().join("_")
    }

    fn is_enabled(line: &str, source: &str) -> bool {
        source_of(line).is_some_and(|found| found == source)
    }

    fn is_disabled(line: &str, source: &str) -> bool {
        line.trim_start().strip_prefix('#').is_some_and(|line| is_enabled(line, source))
    }

    fn edited(text: &str, source: &str, state: State) -> String {
        let mut lines: Vec<_> = text.lines().collect();
        match (state, lines.iter().position(|line| is_disabled(line, source))) {
            (State::Absent, _) => lines.retain(|line| !is_enabled(line, source)),
            (State::Present, Some(index)) => lines[index] = lines[index].trim_start_matches(['#', ' ', '\t']),
            (State::Present, None) => lines.push(source),
        }
        lines.into_iter().flat_map(|line| [line, "\n"]).collect()
    }
}
