use std::path::PathBuf;

crate::module! {
    /// Registers, selects or removes one of the programs that a generic name such as `editor` may stand for.
    name: "alternatives",
    effect: Changes,
    params: Args {
        /// The generic name.
        name: String,
        /// The program.
        path: PathBuf,
        /// The link that leads to it, such as `/usr/bin/editor`. A new name needs it, and any on Red Hat.
        link: Option<PathBuf>,
        /// `present` only registers it, `selected` also chooses it, and `auto` lets the priorities choose.
        state: State = "selected",
        /// The highest wins under `auto`. A new program otherwise gets 50.
        priority: Option<i32>,
        /// The links that follow this one, such as that of a manual page.
        subcommands | slaves: Option<Vec<Follower>>,
    },
    result: Chosen {},
}

crate::choice! {
    pub enum State { Present = "present", Selected = "selected", Auto = "auto", Absent = "absent" }
}

crate::record! {
    pub struct Follower {
        /// Its generic name.
        name: String,
        /// What it leads to.
        path: PathBuf,
        /// Where it is.
        link: PathBuf,
    }
}

#[cfg(feature = "host")]
mod run {
    use std::collections::{BTreeMap, BTreeSet};

    use super::{Args, Chosen, Follower, State};
    use crate::host::files::paths;
    use crate::host::{Changes, Context, Done, Result, Run};

    const PROGRAM: &str = "update-alternatives";

    #[derive(Debug, Default, PartialEq)]
    struct Group {
        is_auto: bool,
        current: String,
        /// By generic name. Only Debian tells them.
        links: BTreeMap<String, String>,
        /// By path, the priority and where each follower leads.
        programs: BTreeMap<String, (i32, BTreeMap<String, String>)>,
    }

    impl Run for Args {
        fn run(self, context: &Context) -> Result<Done<Chosen>> {
            if self.name.starts_with('-') || !self.path.is_absolute() {
                return Err("`name` cannot start with a dash, and `path` must be absolute".into());
            }
            // It fails for a name that it does not know.
            let group =
                Group::parse(&context.tool(PROGRAM).args(["--display", &self.name]).run()?.stdout.text());
            let path = self.path.display().to_string();
            Changes::to(&self.name).track(context, |changes| {
                let mut change = |what: &str, before: &str, after: &str, words: &[&str]| {
                    if before != after && !context.dry {
                        context.tool(PROGRAM).args(words).succeed()?;
                    }
                    changes.note(what, before, after);
                    Ok(Chosen {})
                };
                let before =
                    group.programs.get(&path).map_or("absent".into(), |(it, all)| describe(*it, all));
                if self.state == State::Absent {
                    return change(&path, &before, "absent", &["--remove", &self.name, &path]);
                }
                let (after, words) = self.installation(&group, &path)?;
                if before != after && words[1].is_empty() {
                    return Err(format!(
                        "`link` is needed, as {PROGRAM} does not tell that of {}",
                        self.name
                    )
                    .into());
                }
                change(&path, &before, &after, &words.iter().map(String::as_str).collect::<Vec<_>>())?;
                let selected = if group.is_auto { "by priority" } else { &group.current };
                match self.state {
                    // A newly registered program may have won by priority, which the next might undo.
                    State::Selected if group.current != path => {
                        change("selected", selected, &path, &["--set", &self.name, &path])
                    }
                    State::Auto if !group.programs.is_empty() => {
                        change("selected", selected, "by priority", &["--auto", &self.name])
                    }
                    _ => Ok(Chosen {}),
                }
            })
        }
    }

    impl Args {
        /// How the program is to be registered, and the arguments that do it. What is not given stays.
        fn installation(&self, group: &Group, path: &str) -> Result<(String, Vec<String>)> {
            if !self.path.exists() {
                return Err(paths::missing(&self.path));
            }
            let (priority, followers) = group.programs.get(path).cloned().unwrap_or((50, BTreeMap::new()));
            let link_of = |name: &str| group.links.get(name).cloned().unwrap_or_default();
            let given = |it: &Follower| {
                [it.link.display().to_string(), it.name.clone(), it.path.display().to_string()]
            };
            let followers: BTreeSet<_> = match &self.subcommands {
                Some(followers) => followers.iter().map(given).collect(),
                None => followers.into_iter().map(|(name, path)| [link_of(&name), name, path]).collect(),
            };
            let priority = self.priority.unwrap_or(priority);
            let link =
                self.link.as_ref().map_or_else(|| link_of(&self.name), |link| link.display().to_string());
            let mut words =
                vec!["--install".into(), link, self.name.clone(), path.into(), priority.to_string()];
            for follower in followers.iter().filter(|[link, ..]| !link.is_empty()) {
                words.push("--slave".into());
                words.extend(follower.clone());
            }
            Ok((
                describe(priority, &followers.into_iter().map(|[_, name, path]| (name, path)).collect()),
                words,
            ))
        }
    }

    fn describe(priority: i32, followers: &BTreeMap<String, String>) -> String {
        let followers = followers.iter().map(|(name, path)| format!("{name} is {path}"));
        [format!("priority {priority}")].into_iter().chain(followers).collect::<Vec<_>>().join(", ")
    }

    impl Group {
        /// Reads `--display`, in Debian's wording and in Red Hat's.
        fn parse(text: &str) -> Self {
            let (mut group, mut last) = (Self::default(), String::new());
            group.is_auto = text
                .lines()
                .next()
                .is_some_and(|line| line.rsplit(" - ").next().is_some_and(|it| it.contains("auto")));
            for line in text.lines().skip(1).map(str::trim) {
                let follower = line.strip_prefix("slave ").or(line.strip_prefix("follower "));
                if let Some(current) = line.strip_prefix("link currently points to ") {
                    current.clone_into(&mut group.current);
                } else if let Some((path, rest)) = line.rsplit_once(" - ").filter(|_| line.starts_with('/')) {
                    let priority = rest.rsplit(' ').next().and_then(|it| it.parse().ok()).unwrap_or(0);
                    path.clone_into(&mut last);
                    group.programs.insert(last.clone(), (priority, BTreeMap::new()));
                } else if let Some((_, followers)) = group.programs.get_mut(&last) {
                    let pair =
                        follower.and_then(|it| it.split_once(": ")).filter(|(_, path)| *path != "(null)");
                    followers.extend(pair.map(|(name, path)| (name.to_owned(), path.to_owned())));
                } else if let Some((name, link)) =
                    follower.or(line.strip_prefix("link ")).and_then(|it| it.split_once(" is "))
                {
                    group.links.insert(name.to_owned(), link.to_owned());
                }
            }
            group
        }
    }

    #[cfg(test)]
    mod tests {
        use super::*;

        #[test]
        fn red_hats_wording_is_read() {
            let group = Group::parse(
                "auto - status is manual.\n link currently points to /opt/a\n/opt/a - family a.x86_64 priority 18\n \
                 follower man: /opt/a.1\n slave doc: (null)\n/opt/b - priority 3\nCurrent `best' version is /opt/a.\n",
            );
            let programs: Vec<_> = group.programs.values().map(|(it, all)| describe(*it, all)).collect();
            assert_eq!(programs, ["priority 18, man is /opt/a.1", "priority 3"]);
            assert_eq!((group.is_auto, group.current.as_str()), (false, "/opt/a"));
        }
    }
}
