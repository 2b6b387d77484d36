//! One item of `name`, and which packages it stands for.

use std::path::Path;

use super::constraint::Constraint;
use crate::host::packages::{self, Format, Manager, Package, Version, glob_matches, is_glob};
use crate::host::{OrFail, Result};

#[derive(Debug)]
pub struct Want {
    /// How messages name it.
    pub label: String,
    pub pattern: String,
    pub constraint: Option<Constraint>,
    pub source: Source,
    format: Format,
}

#[derive(Debug)]
pub enum Source {
    Repository,
    File(String, Package),
    /// A group or a URL, of which only the manager knows the packages.
    Opaque,
    Everything,
}

/// How a pattern came to stand for a package.
pub struct Selection {
    /// The pattern may stand for other names as well.
    pub is_open: bool,
    pub fixes_version: bool,
    pub fixes_arch: bool,
}

/// Ansible also takes several items in one string, between commas.
pub fn split_commas(items: &[String]) -> Vec<String> {
    let parts = items.iter().flat_map(|item| item.split(if is_file(item) { &[][..] } else { &[','][..] }));
    parts.map(|part| part.trim().to_owned()).collect()
}

fn is_file(item: &str) -> bool {
    Path::new(item).extension().is_some_and(|extension| extension == "rpm" || extension == "deb")
}

impl Want {
    pub fn parse(item: &str, version: Option<&str>, manager: &dyn Manager) -> Result<Self> {
        let is_opaque = item.starts_with('@') || item.contains("://");
        if !is_opaque && !is_file(item) && item != "*" {
            let want = Self::named(item, version, manager.format())?;
            return Ok(Self { pattern: manager.canonical(&want.pattern).to_owned(), ..want });
        }
        if version.is_some() {
            return Err(format!("`version` goes with a package's name, not with `{item}`").into());
        }
        let (pattern, constraint, source) = match manager.format() {
            _ if item == "*" => (item.to_owned(), None, Source::Everything),
            Format::Deb if is_opaque => {
                return Err(
                    format!("apt takes no group or URL, such as `{item}`; give a name or a path").into()
                );
            }
            Format::Rpm if is_opaque => {
                packages::check_name(item)?;
                (item.to_owned(), None, Source::Opaque)
            }
            format => {
                let path = Path::new(item);
                path.metadata().or_cannot("read", path)?;
                // No manager takes an absolute path for an option or a name.
                let path = std::path::absolute(path).or_cannot("find", path)?;
                let package = manager.read_file(&path)?;
                let pattern = if format == Format::Rpm {
                    with_arch(&package.name, &package)
                } else {
                    package.name.clone()
                };
                let constraint = Constraint::Exactly(package.version.clone());
                (pattern, Some(constraint), Source::File(path.display().to_string(), package))
            }
        };
        Ok(Self { label: item.to_owned(), pattern, constraint, source, format: manager.format() })
    }

    pub fn named(item: &str, version: Option<&str>, format: Format) -> Result<Self> {
        let (name, inline) = item.split_at(item.find(['<', '=', '>']).unwrap_or(item.len()));
        packages::check_name(name.trim_end())?;
        let (label, constraint) = match (inline, version) {
            ("", None) => (item.to_owned(), None),
            ("", Some(version)) => (format!("{item} {version}"), Some(Constraint::like(version)?)),
            (inline, None) => (item.to_owned(), Some(Constraint::parse(inline)?)),
            _ => return Err(format!("`{item}` already has a version; leave out `version`").into()),
        };
        Ok(Self {
            label,
            pattern: name.trim_end().to_owned(),
            constraint,
            source: Source::Repository,
            format,
        })
    }

    /// A bare name, which a package of another name may provide.
    pub fn may_be_virtual(&self) -> bool {
        matches!(self.source, Source::Repository) && self.constraint.is_none() && !is_glob(&self.pattern)
    }

    /// `name-version-release`, if the want is one RPM and the repositories need not be asked which.
    pub fn exact_rpm(&self) -> Option<String> {
        let Some(Constraint::Like(version)) = &self.constraint else { return None };
        let target = format!("{}-{version}", self.pattern);
        // A dot may set off an architecture.
        let is_exact = !is_glob(&target) && !self.pattern.contains('.') && version.contains('-');
        is_exact.then_some(target)
    }

    pub fn selects(&self, package: &Package) -> bool {
        self.selection(package).is_some()
    }

    pub fn selection(&self, package: &Package) -> Option<Selection> {
        let mut selection = self.by_name(package).or_else(|| self.by_name_and_version(package))?;
        selection.fixes_version |= self.constraint.is_some();
        self.constraint
            .as_ref()
            .is_none_or(|it| it.allows(self.format, &package.version))
            .then_some(selection)
    }

    pub fn by_name(&self, package: &Package) -> Option<Selection> {
        let fixes_arch = self.fit(&self.pattern, &package.name, package)?;
        Some(Selection { is_open: is_glob(&self.pattern), fixes_version: false, fixes_arch })
    }

    /// rpm's `name-[epoch:]version[-release][.arch]`. The version must start with a digit, or else
    /// `php-*` would stand for php itself.
    fn by_name_and_version(&self, package: &Package) -> Option<Selection> {
        let mut dashes = self.pattern.match_indices('-').filter(|_| self.format == Format::Rpm);
        dashes.find_map(|(dash, _)| {
            let (name, version) = (&self.pattern[..dash], &self.pattern[dash + 1..]);
            if !version.starts_with(|it: char| it.is_ascii_digit()) || !glob_matches(name, &package.name) {
                return None;
            }
            let Version { epoch, upstream, release } = Version::parse(&package.version);
            let epoch = if version.contains(':') { format!("{epoch:0>1}:") } else { String::new() };
            let forms = [format!("{epoch}{upstream}"), format!("{epoch}{upstream}-{release}")];
            let fixes_arch = forms.iter().find_map(|form| self.fit(version, form, package))?;
            Some(Selection { is_open: is_glob(name), fixes_version: true, fixes_arch })
        })
    }

    /// If the pattern fits the text, whether it does so by naming the package's architecture.
    fn fit(&self, pattern: &str, text: &str, package: &Package) -> Option<bool> {
        let without_arch = pattern.strip_suffix(&package.arch).and_then(|rest| rest.strip_suffix('.'));
        match without_arch.filter(|_| self.format == Format::Rpm) {
            Some(pattern) if glob_matches(pattern, text) => Some(true),
            _ => glob_matches(pattern, text).then_some(false),
        }
    }

    /// How to ask the manager for this package, as closely as the want asks for it.
    pub fn target(&self, package: &Package, fixes_version: bool) -> String {
        let Package { name, version, .. } = package;
        let target = match self.format {
            _ if !fixes_version => name.clone(),
            Format::Deb => format!("{name}={version}"),
            Format::Rpm => format!("{name}-{version}"),
        };
        if self.selection(package).is_some_and(|it| it.fixes_arch) {
            with_arch(&target, package)
        } else {
            target
        }
    }
}

fn with_arch(text: &str, package: &Package) -> String {
    format!("{text}.{}", package.arch)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rpm_forms_select_what_dnf_would() {
        let etcd = Package::new("etcd", "x86_64", "3.2.21-1.el7");
        let selects = |item: &&str| Want::named(item, None, Format::Rpm).unwrap().selects(&etcd);
        let fitting = [
            "etcd",
            "etcd.x86_64",
            "et*",
            "etcd-3.2*",
            "etcd-3.2.21",
            "etcd-3.2.21-1.el7",
            "etcd-3.2.21-1.el7.x86_64",
            "etcd-0:3.2.21-1.el7",
            "et*-3.*",
            "etcd >= 3.2",
            "etcd=3.2",
        ];
        assert_eq!(fitting.into_iter().find(|item| !selects(item)), None);
        let others = [
            "etcd3",
            "etcd.i686",
            "etcd-*",
            "etcd-3.2",
            "etcd-3.3*",
            "etcd-1:3.2.21",
            "*64",
            "etcd>3.3",
            "et[",
        ];
        assert_eq!(others.into_iter().find(selects), None);
    }

    #[test]
    fn a_dash_is_part_of_a_debian_name() {
        assert!(!Want::named("gcc-12", None, Format::Deb).unwrap().selects(&Package::new("gcc", "", "12-1")));
    }

    #[test]
    fn commas_split_names_but_not_paths() {
        let items = ["a, b", "/srv/1,2/c.rpm"].map(String::from);
        assert_eq!(split_commas(&items), ["a", "b", "/srv/1,2/c.rpm"]);
    }
}
