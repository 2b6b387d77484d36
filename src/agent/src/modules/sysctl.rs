use std::path::PathBuf;

use crate::schema::Text;
use crate::shared::State;

crate::module! {
    /// Sets a kernel parameter in a file that is read at boot, and in the running kernel.
    ///
    /// The kernel is asked first, so a value that it refuses never reaches the file. Other lines stay as they are.
    name: "sysctl",
    effect: Changes,
    params: Args {
        /// The parameter, such as `net.ipv4.ip_forward`.
        name | key: String,
        /// Its value, which `present` needs. True, false, `yes` and `no` become 1 and 0.
        value | val: Option<Text>,
        /// `absent` removes it from the file, and leaves the kernel's value.
        state: State = "present",
        /// The file.
        sysctl_file: PathBuf = "/etc/sysctl.conf",
        /// Load the whole file into the kernel when the file or the kernel's value differs.
        reload: bool = true,
        /// Set the kernel's value, even without `reload`.
        sysctl_set: bool = false,
        /// Pass over parameters that the kernel does not have.
        ignoreerrors: bool = false,
    },
    result: Set {},
}

#[cfg(feature = "host")]
mod run {
    use std::fs;
    use std::path::{Path, PathBuf};

    use super::{Args, Set, State};
    use crate::host::files::{Document, Writer, paths};
    use crate::host::{Changes, Context, Done, OrFail, Result, Run};

    impl Run for Args {
        fn run(self, context: &Context) -> Result<Done<Set>> {
            let (name, value) = (self.name.trim(), self.wanted()?);
            let place = place_in_proc(name)?;
            paths::require_parent(&self.sysctl_file)?;
            Changes::to("kernel").track(context, |changes| {
                let document = Document::open(context, &self.sysctl_file)?;
                if let Some(value) = value.filter(|_| self.reload || self.sysctl_set) {
                    self.set_now(context, &place, value, changes)?;
                }
                let text = with_value(&document.text, name, value);
                if text != document.text {
                    changes.wrote(document.save(context, &Writer::plain(), &text)?);
                }
                if self.reload && changes.any() && !context.dry {
                    let sysctl = context.tool("sysctl").args(self.ignoreerrors.then_some("-e")).arg("-p");
                    let output = sysctl
                        .arg(std::path::absolute(&self.sysctl_file).or_fail("cannot find the file")?)
                        .run()?;
                    // Many versions exit with 0 after refusing a value.
                    let said = output.stderr.text();
                    if !output.success() || said.contains("setting key") && !self.ignoreerrors {
                        return Err(
                            format!("cannot load {}: {}", self.sysctl_file.display(), said.trim()).into()
                        );
                    }
                }
                Ok(Set {})
            })
        }
    }

    impl Args {
        fn wanted(&self) -> Result<Option<&str>> {
            if self.state == State::Absent {
                return Ok(None);
            }
            let value = self.value.as_deref().map(|value| value.trim()).filter(|value| !value.is_empty());
            let value = value.ok_or("`sysctl` needs a `value`, unless its state is \"absent\"")?;
            Ok(Some(match value.to_lowercase().as_str() {
                _ if value.contains(['\n', '\r']) => return Err("`value` cannot hold a line break".into()),
                "true" | "yes" => "1",
                "false" | "no" => "0",
                _ => value,
            }))
        }

        fn set_now(&self, context: &Context, place: &Path, value: &str, changes: &mut Changes) -> Result<()> {
            if !place.is_file() {
                let missing = format!("the kernel has no parameter {}; is its module loaded?", self.name);
                return if self.ignoreerrors { Ok(()) } else { Err(missing.into()) };
            }
            // A parameter that only triggers something cannot be read.
            let current = fs::read_to_string(place).unwrap_or_default();
            if spaced(&current) != spaced(value) && !context.dry {
                fs::write(place, format!("{value}\n"))
                    .or_fail(format_args!("cannot set {} to {value}", self.name))?;
            }
            changes.note(&self.name, spaced(&current), spaced(value));
            Ok(())
        }
    }

    /// Whichever of `.` and `/` comes first separates the parts, so that an interface's name can hold the other.
    fn place_in_proc(name: &str) -> Result<PathBuf> {
        let is_dotted = name.chars().find(|it| "./".contains(*it)) != Some('/');
        let parts: Vec<_> =
            name.split(if is_dotted { '.' } else { '/' }).map(|part| part.replace('/', ".")).collect();
        let breaks = |it: char| it.is_whitespace() || it.is_control() || "=#;".contains(it);
        if name.contains(breaks) || parts.iter().any(|part| matches!(part.as_str(), "" | "." | "..")) {
            return Err(format!("{name:?} is not the name of a kernel parameter").into());
        }
        Ok(Path::new("/proc/sys").join(parts.join("/")))
    }

    fn spaced(value: &str) -> String {
        value.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    fn value_in<'a>(line: &'a str, name: &str) -> Option<&'a str> {
        line.split_once('=').filter(|(key, _)| key.trim() == name).map(|(_, value)| value)
    }

    /// The last line for a parameter is the one that counts. A change leaves only one, where the first was.
    fn with_value(text: &str, name: &str, value: Option<&str>) -> String {
        if text.lines().rev().find_map(|line| value_in(line, name)).map(spaced) == value.map(spaced) {
            return text.to_owned();
        }
        let mut new = value.map(|value| format!("{name}={value}\n"));
        let lines = text.lines().filter_map(|line| match value_in(line, name) {
            Some(_) => new.take(),
            None => Some(format!("{line}\n")),
        });
        lines.collect::<String>() + &new.unwrap_or_default()
    }

    #[cfg(test)]
    mod tests {
        use super::*;

        #[test]
        fn a_name_stays_below_proc_sys() {
            for name in ["net.ipv4.conf.eth0/7.forwarding", "net/ipv4/conf/eth0.7/forwarding"] {
                assert_eq!(
                    place_in_proc(name).unwrap(),
                    Path::new("/proc/sys/net/ipv4/conf/eth0.7/forwarding")
                );
            }
            for name in ["", "/etc/passwd", "net/../../x", "net.//.x", "a..b", "a=b", "a\nb", "#a"] {
                assert!(place_in_proc(name).is_err(), "{name}");
            }
        }

        #[test]
        fn only_the_parameters_own_lines_change() {
            let text = "# a=0\n a = 1\nab = 2\na=3\t4";
            assert_eq!(with_value(text, "a", Some("3 4")), text);
            assert_eq!(with_value(text, "a", Some("1")), "# a=0\na=1\nab = 2\n");
            assert_eq!(with_value(text, "a", None), "# a=0\nab = 2\n");
            assert_eq!(with_value(text, "b", Some("1")), format!("{text}\nb=1\n"));
        }
    }
}
