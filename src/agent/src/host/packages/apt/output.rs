//! Reads what dpkg and apt print.

use crate::host::packages::{Condition, Package};

/// A row that starts with the name, the architecture and the version, between tabs.
pub fn package(row: &str, native_arch: &str) -> Option<Package> {
    let mut columns = row.split('\t');
    let (name, arch, version) = (columns.next()?, columns.next()?, columns.next()?);
    let is_native = [native_arch, "all", ""].contains(&arch);
    Some(Package::new(&if is_native { name.to_owned() } else { format!("{name}:{arch}") }, "", version))
}

/// Each package that dpkg knows, with the names that it provides.
pub fn database<'a>(rows: &'a str, native_arch: &str) -> impl Iterator<Item = (Package, Vec<&'a str>)> {
    rows.lines().filter_map(move |row| {
        let mut columns = row.split('\t').skip(3);
        let condition = match columns.next()?.split(' ').collect::<Vec<_>>()[..] {
            [.., "not-installed"] => return None,
            [.., "config-files"] => Condition::Leftover,
            [_, "ok", "installed" | "triggers-awaited" | "triggers-pending"] => Condition::Whole,
            _ => Condition::Broken,
        };
        let provides = columns.next()?.split(',').filter_map(|item| item.split_whitespace().next());
        Some((Package { condition, ..package(row, native_arch)? }, provides.collect()))
    })
}

/// The versions in `apt-cache policy` that a repository has, and that no pin forbids.
pub fn policy(text: &str) -> Vec<Package> {
    // A version's line is indented by less than the lines of its sources.
    const SOURCE_INDENT: &str = "      ";
    let mut available = Vec::new();
    let (mut name, mut version) = ("", None);
    for line in text.lines() {
        let words: Vec<_> = line.split_whitespace().filter(|word| *word != "***").collect();
        if !line.starts_with(' ') {
            (name, version) = (line.trim_end_matches(':'), None);
        } else if !line.starts_with(SOURCE_INDENT) {
            version = match words[..] {
                [version, priority, ..] if priority.parse::<u32>().is_ok() => Some(version),
                _ => None,
            };
        } else if words.get(1).is_some_and(|source| !source.starts_with('/')) {
            available.extend(version.take().map(|version| Package::new(name, "", version)));
        }
    }
    available
}

/// Does to `packages` what `apt-get --simulate` announces.
pub fn follow_simulation(text: &str, packages: &mut Vec<Package>) {
    for line in text.lines() {
        let mut words = line.split(' ');
        let (Some(action @ ("Inst" | "Conf" | "Remv" | "Purg")), Some(name)) = (words.next(), words.next())
        else {
            continue;
        };
        packages.retain(|package| package.name != name);
        if matches!(action, "Inst" | "Conf") {
            packages.extend(
                words.find_map(|word| word.strip_prefix('(')).map(|version| Package::new(name, "", version)),
            );
        }
    }
}

/// apt names the packages behind an error on its standard output, after its progress lines.
pub fn explanation(text: &str) -> String {
    let reasons =
        text.lines().skip_while(|line| !line.starts_with("The following") && !line.starts_with("Package "));
    reasons.filter(|line| !line.is_empty()).take(20).flat_map(|line| ["\n", line]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn show(packages: &[Package]) -> Vec<String> {
        packages.iter().map(|it| format!("{} {} {:?}", it.name, it.version, it.condition)).collect()
    }

    const DATABASE: &str = "mawk\tamd64\t1.3-1\thold ok installed\tawk, pager (= 1)\n\
        libc6\ti386\t2.36-9\tinstall ok triggers-pending\t\n\
        stuck\tall\t1:1-1\tinstall ok half-configured\t\n\
        gone\tamd64\t1-1\tdeinstall ok config-files\t\n\
        never\tamd64\t\tunknown ok not-installed\t\n";

    #[test]
    fn the_database_tells_whole_packages_from_remains() {
        let (packages, provides): (Vec<_>, Vec<_>) = database(DATABASE, "amd64").unzip();
        assert_eq!(
            show(&packages),
            ["mawk 1.3-1 Whole", "libc6:i386 2.36-9 Whole", "stuck 1:1-1 Broken", "gone 1-1 Leftover"]
        );
        assert_eq!(provides[0], ["awk", "pager"]);
    }

    #[test]
    fn only_versions_that_can_be_fetched_are_offered() {
        let text = "\
etcd:
  Installed: 2
  Candidate: 3
  Version table:
     4 -1
        500 file:/repo ./ Packages
     3 500 (phased 10%)
        500 file:/repo ./ Packages
       1001 file:/other ./ Packages
 *** 2 100
        100 /var/lib/dpkg/status
awk:
  Installed: (none)
  Candidate: (none)
  Version table:
libc6:i386:
  Version table:
 *** 1:5-1 500
        100 /var/lib/dpkg/status
        500 file:/repo stable/main i386 Packages
";
        assert_eq!(show(&policy(text)), ["etcd 3 Whole", "libc6:i386 1:5-1 Whole"]);
    }

    #[test]
    fn a_simulation_installs_repairs_and_removes() {
        let mut packages: Vec<_> = database(DATABASE, "amd64").map(|(package, _)| package).collect();
        let text = "Reading state information...\nRemv libc6:i386 [2.36-9]\nPurg gone\n\
            Inst mawk [1.3-1] (1.4-1 Debian:12/stable [amd64]) []\nConf stuck (1:1-1 localhost [all])\n";
        follow_simulation(text, &mut packages);
        assert_eq!(show(&packages), ["mawk 1.4-1 Whole", "stuck 1:1-1 Whole"]);
    }
}
