//! Reads what rpm, dnf and yum print.

use crate::host::packages::Package;

pub const END_OF_TABLE: &str = "\nTransaction Summary";

/// Lines of `name arch version`, without source packages and signing keys.
pub fn rows(text: &str) -> Vec<Package> {
    text.lines().filter_map(|line| row(&line.split(' ').collect::<Vec<_>>())).collect()
}

pub const LISTED: &str = "--queryformat=%{name} %{epoch} %{version} %{release} %{arch} %{repoid}\\n";

/// The rows of [`LISTED`], in Ansible's form.
pub fn listed(text: &str, state: &str) -> Vec<serde_json::Value> {
    let entry = |line: &str| {
        let [name, epoch, version, release, arch, repo] =
            line.split(' ').collect::<Vec<_>>().try_into().ok()?;
        let whole = format!("{epoch}:{name}-{version}-{release}.{arch}");
        Some(serde_json::json!({
            "name": name, "epoch": epoch, "version": version, "release": release, "arch": arch, "repo": repo,
            "envra": whole, "nevra": whole, "yumstate": state,
        }))
    };
    text.lines().filter_map(entry).collect()
}

fn row(words: &[&str]) -> Option<Package> {
    match *words {
        [_, "src" | "nosrc" | "(none)", ..] => None,
        [name, arch, version, ..] if version.contains('-') => Some(Package::new(name, arch, version)),
        _ => None,
    }
}

/// A row that starts with `name.arch version`.
fn dotted_row(words: &[&str]) -> Option<Package> {
    let (name, arch) = words.first()?.rsplit_once('.')?;
    row(&[name, arch, words.get(1)?])
}

/// `yum list` wraps long rows, so this counts words.
pub fn yum_list(text: &str) -> Vec<Package> {
    let list = text.split_once("Available Packages").unwrap_or_default().1;
    list.split_whitespace().collect::<Vec<_>>().chunks(3).filter_map(dotted_row).collect()
}

/// Does to `packages` what a transaction's table announces.
pub fn follow_table(text: &str, packages: &mut Vec<Package>) {
    let table = text.split_once(END_OF_TABLE).unwrap_or_default().0;
    for (heading, words) in table_rows(table) {
        if let ["replacing", replaced @ ..] = &words[..] {
            let replaced = row(replaced).or_else(|| dotted_row(replaced));
            packages.retain(|package| Some(package) != replaced.as_ref());
            continue;
        }
        let Some(listed) = row(&words) else { continue };
        match heading {
            "Removing" => packages.retain(|package| *package != listed),
            "Upgrading" | "Updating" | "Downgrading" => {
                let shares_arch =
                    |arch: &str| arch == listed.arch || [arch, &listed.arch].contains(&"noarch");
                packages.retain(|package| package.name != listed.name || !shares_arch(&package.arch));
                packages.push(listed);
            }
            "Installing" if !packages.contains(&listed) => packages.push(listed),
            _ => {}
        }
    }
}

/// Each row's words, with the first word of its heading. A row that is too wide goes on, further indented.
fn table_rows(table: &str) -> Vec<(&str, Vec<&str>)> {
    let mut rows: Vec<(&str, Vec<&str>)> = Vec::new();
    let mut heading = "";
    for line in table.lines() {
        let words: Vec<_> = line.split_whitespace().collect();
        let continues = line.starts_with("  ") && words.first() != Some(&"replacing");
        match rows.last_mut() {
            _ if !line.starts_with(' ') => {
                let lists_groups = line.trim_end().to_lowercase().ends_with("groups:");
                heading =
                    words.first().filter(|_| !lists_groups).map_or("", |word| word.trim_end_matches(':'));
            }
            Some((_, row)) if continues => row.extend(words),
            _ => rows.push((heading, words)),
        }
    }
    rows
}

#[cfg(test)]
mod tests {
    use super::*;

    fn show(packages: &[Package]) -> Vec<String> {
        let mut lines: Vec<_> =
            packages.iter().map(|it| format!("{}.{} {}", it.name, it.arch, it.version)).collect();
        lines.sort();
        lines
    }

    fn after(table: &str) -> Vec<String> {
        let mut packages = rows("a x86_64 1-1\na i686 1-1\nb noarch 2:5-1\nold x86_64 1-1\n");
        follow_table(table, &mut packages);
        show(&packages)
    }

    #[test]
    fn rows_leave_out_keys_sources_and_a_zero_epoch() {
        let found =
            rows("a x86_64 0:1-1\n\na src 0:1-1\ngpg-pubkey (none) 8483c65d-5ccc5b19\nb noarch 2:5-1\n");
        assert_eq!(show(&found), ["a.x86_64 1-1", "b.noarch 2:5-1"]);
    }

    #[test]
    fn a_yum_list_may_wrap() {
        let list = "Loaded plugins: one\nAvailable Packages\npy3.6-long.x86_64\n      1:2-3.el7   base\nb.noarch 1-1 extras\n";
        assert_eq!(show(&yum_list(list)), ["b.noarch 1-1", "py3.6-long.x86_64 1:2-3.el7"]);
    }

    #[test]
    fn the_table_of_dnf_4_and_yum() {
        let table = "\
Dependencies resolved.
=========================================
 Package  Arch    Version  Repository  Size
=========================================
Installing:
 a-very-long-name
          x86_64  3-1      base        6.5 k
     replacing  old.x86_64 1-1
Updating for dependencies:
 a        x86_64  2-1      base         72
Downgrading:
 b        x86_64  2:4-1    base        1.0 M
Skipping packages with broken dependencies:
 c        x86_64  1-1      base        1.0 M
Installing Groups:
 Tools for add-ons

Transaction Summary
";
        assert_eq!(
            after(table),
            ["a-very-long-name.x86_64 3-1", "a.i686 1-1", "a.x86_64 2-1", "b.x86_64 2:4-1"]
        );
    }

    #[test]
    fn the_table_of_dnf_5() {
        let table = "\
Package          Arch    Version  Repository      Size
Removing dependent packages:
 b               noarch  2:5-1    fedora       1.0 KiB
Upgrading:
 a               x86_64  0:2-1    updates     12.5 MiB
   replacing a   x86_64  0:1-1    fedora      12.4 MiB
   replacing old x86_64  0:1-1    <unknown>    1.0 MiB

Transaction Summary:
 Upgrading:         1 package
";
        assert_eq!(after(table), ["a.i686 1-1", "a.x86_64 2-1"]);
    }
}
