use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;

use super::{Args, Configured, State};
use crate::host::files::{Attributes, Document, Writer, paths};
use crate::host::packages::repository::{self, settings};
use crate::host::{Changes, Context, Done, Result, Run};
use crate::ini::Ini;

/// The lines of a value are joined by a bare newline.
type Settings = BTreeMap<String, String>;

impl Run for Args {
    fn run(self, context: &Context) -> Result<Done<Configured>> {
        let file = self.file.as_ref().unwrap_or(&self.name);
        if self.name.is_empty() || self.name.contains(|it: char| it.is_control() || "[]".contains(it)) {
            return Err(format!("{:?} cannot be the ID of a repository", self.name).into());
        }
        if file.is_empty() || file.contains('/') {
            return Err(format!("{file:?} cannot be the name of a file in `reposdir`").into());
        }
        let wanted = (self.state == State::Present).then(|| self.settings()).transpose()?;
        let path = self.reposdir.join(format!("{file}.repo"));
        paths::require_parent(&path)?;
        let attributes =
            Attributes::new(context, self.mode.as_ref(), self.owner.as_deref(), self.group.as_deref())?;
        let document = Document::open(context, &path)?;
        let text = with_section(&document.text, &self.name, wanted.as_ref());
        let mut changes = Changes::to(&self.name);
        if text.lines().any(|line| heading(line).is_some()) {
            changes.wrote(document.save(context, &Writer { attributes, ..Writer::plain() }, &text)?);
        } else if text != document.text {
            changes.remove(context, &path)?;
        }
        Ok(changes.done(Configured { repo: self.name, state: self.state.to_string() }))
    }
}

impl Args {
    fn settings(&self) -> Result<Settings> {
        let given = settings!(self =>
            bandwidth baseurl cost countme enabled enablegroups exclude failovermethod gpgcakey gpgcheck gpgkey
            include includepkgs ip_resolve keepalive keepcache metadata_expire metalink mirrorlist module_hotfixes
            password priority protect proxy proxy_password proxy_username repo_gpgcheck retries s3_enabled
            skip_if_unavailable sslcacert sslclientcert sslclientkey sslverify throttle timeout username
            http_caching mirrorlist_expire metadata_expire_filter ssl_check_cert_permissions ui_repoid_vars
            deltarpm_percentage deltarpm_metadata_percentage
        );
        let texts = given
            .into_iter()
            .chain([("name", self.description.as_deref().into()), ("async", self.r#async.into())])
            .filter_map(|(key, value)| {
                let separator = if matches!(key, "baseurl" | "gpgkey") { "\n" } else { " " };
                let text = repository::text(&value, ["0", "1"], separator)?;
                let lines: Vec<_> =
                    text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty()).collect();
                Some((key.to_owned(), lines.join("\n")))
            });
        let settings: Settings = texts.collect();
        if ["baseurl", "metalink", "mirrorlist"]
            .iter()
            .all(|key| settings.get(*key).is_none_or(String::is_empty))
        {
            return Err("a repository needs `baseurl`, `metalink` or `mirrorlist`".into());
        }
        if self.description.is_none() {
            return Err("a repository needs a `description`".into());
        }
        // dnf takes such a line for another repository, however it is indented.
        if let Some((key, _)) = settings.iter().find(|(_, value)| value.contains("\n[")) {
            return Err(format!("no further line of the setting `{key}` may start with [").into());
        }
        Ok(settings)
    }
}

fn heading(line: &str) -> Option<&str> {
    Some(line.trim_start().strip_prefix('[')?.split_once(']')?.0)
}

fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with(['#', ';'])
}

/// Without the comments at its end, which speak of what follows.
fn find_section(lines: &[&str], name: &str) -> Option<Range<usize>> {
    let start = lines.iter().position(|line| heading(line) == Some(name))?;
    let is_blank = |line: &&&str| line.trim().is_empty();
    let own = &lines[start + 1..];
    let own = &own[..own.iter().position(|line| heading(line).is_some()).unwrap_or(own.len())];
    let settings = own.len() - own.iter().rev().take_while(|line| is_blank(line) || is_comment(line)).count();
    Some(start..start + 1 + settings + own[settings..].iter().take_while(is_blank).count())
}

/// Of a section without its heading. What cannot be read differs from any that is wanted.
fn parse(lines: &[&str]) -> Settings {
    let Ok(ini) = Ini::parse(&lines.concat()) else { return Settings::new() };
    let entries = ini.section("").into_iter().flatten();
    entries.map(|(key, value)| (key.to_lowercase(), value.unwrap_or_default().trim_start().into())).collect()
}

/// A section that already says the same keeps its own layout.
fn with_section(text: &str, name: &str, wanted: Option<&Settings>) -> String {
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let place = find_section(&lines, name);
    if place.as_ref().map(|place| parse(&lines[place.start + 1..place.end])).as_ref() == wanted {
        return text.to_owned();
    }
    let place = place.unwrap_or(lines.len()..lines.len());
    let mut new = lines[..place.start].concat();
    if let Some(wanted) = wanted {
        while place.is_empty() && !new.is_empty() && !new.ends_with("\n\n") {
            new.push('\n');
        }
        let _ = writeln!(new, "[{name}]");
        for (key, value) in wanted {
            let _ = writeln!(new, "{key} = {}", value.replace('\n', "\n\t"));
        }
        new.push('\n');
    }
    new + &lines[place.end..].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: &str = "# top\n[a]\nName=A\nbaseurl=\n  u\n  v\n\n# about b\n[b]\nname=B";

    fn edited(name: &str, settings: &[(&str, &str)]) -> String {
        let settings: Settings =
            settings.iter().map(|(key, value)| ((*key).into(), (*value).into())).collect();
        with_section(FILE, name, Some(&settings).filter(|settings| !settings.is_empty()))
    }

    #[test]
    fn only_a_section_that_differs_is_written() {
        assert_eq!(edited("a", &[("name", "A"), ("baseurl", "u\nv")]), FILE);
        assert_eq!(edited("a", &[("name", "x\ny")]), "# top\n[a]\nname = x\n\ty\n\n# about b\n[b]\nname=B");
        assert_eq!(edited("a", &[]), "# top\n# about b\n[b]\nname=B");
        assert_eq!(edited("c", &[("name", "C")]), format!("{FILE}\n\n[c]\nname = C\n\n"));
        assert_eq!(edited("c", &[]), FILE);
    }
}
