//! What kind of system the host runs.

mod distribution;
pub mod mounts;

use std::fs;
use std::path::{Path, PathBuf};

/// In the order in which Ansible tries them.
pub const PYTHONS: [&str; 9] = [
    "python3.13",
    "python3.12",
    "python3.11",
    "python3.10",
    "python3.9",
    "python3.8",
    "/usr/bin/python3",
    "python3",
    "/usr/libexec/platform-python",
];

pub use distribution::Distribution;

/// A text file that describes the system. One that cannot be read is empty.
pub fn read(path: impl AsRef<Path>) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).trim().to_owned()
}

pub fn read_if_any(path: impl AsRef<Path>) -> Option<String> {
    Some(read(path)).filter(|text| !text.is_empty())
}

/// In order. A directory that cannot be read has none.
pub fn names_in(directory: impl AsRef<Path>) -> Vec<String> {
    let children = super::files::paths::children(directory.as_ref()).unwrap_or_default();
    children.iter().filter_map(|path| last_part(path)).collect()
}

/// The last part of a symbolic link's target.
pub fn link_name(link: impl AsRef<Path>) -> Option<String> {
    last_part(&fs::read_link(link).ok()?)
}

fn last_part(path: &Path) -> Option<String> {
    Some(path.file_name()?.to_string_lossy().into_owned())
}

/// The system is an ostree image, which a package manager cannot change.
pub fn is_atomic() -> bool {
    Path::new("/run/ostree-booted").exists()
}

/// Whether the step's `PATH` leads to this program.
pub fn has_program(context: &super::Context, program: &str) -> bool {
    find_program(context, program).is_some()
}

pub fn find_program(context: &super::Context, program: &str) -> Option<PathBuf> {
    let path = context.var("PATH").unwrap_or_default();
    std::env::split_paths(&path).map(|directory| directory.join(program)).find(|path| path.exists())
}

pub fn runs_systemd() -> bool {
    Path::new("/run/systemd/system").is_dir()
}

/// By Ansible's names.
pub fn service_manager() -> &'static str {
    match () {
        () if runs_systemd() => "systemd",
        () if Path::new("/run/openrc").is_dir() => "openrc",
        () if read("/proc/1/comm") == "runit" => "runit",
        () if Path::new("/etc/init.d").is_dir() => "sysvinit",
        () => "service",
    }
}

/// By Ansible's names.
pub fn package_manager(family: &str) -> &'static str {
    if is_atomic() {
        return "atomic_container";
    }
    choose_package_manager(family, |program| {
        ["/usr/bin", "/bin", "/usr/sbin", "/sbin"]
            .iter()
            .find_map(|directory| Path::new(directory).join(program).canonicalize().ok())
    })
}

/// A host may also carry another family's tools, to build packages or containers, so its own come first.
fn choose_package_manager(family: &str, resolve: impl Fn(&str) -> Option<PathBuf>) -> &'static str {
    const KNOWN: [(&str, &str, &str); 8] = [
        ("RedHat", "dnf", "dnf"),
        ("RedHat", "dnf5", "dnf5"),
        ("RedHat", "yum", "yum"),
        ("Debian", "apt-get", "apt"),
        ("Suse", "zypper", "zypper"),
        ("Alpine", "apk", "apk"),
        ("Archlinux", "pacman", "pacman"),
        ("Gentoo", "emerge", "portage"),
    ];
    let own = KNOWN.iter().filter(|(owner, ..)| *owner == family);
    let found = own.chain(&KNOWN).find_map(|(_, program, name)| Some((resolve(program)?, *name)));
    found.map_or("unknown", |(path, name)| if path.ends_with("dnf5") { "dnf5" } else { name })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_familys_own_package_manager_wins() {
        let all = [("dnf", "dnf-3"), ("yum", "dnf-3"), ("apt-get", "apt-get")];
        for (family, programs, expected) in [
            ("Debian", &all[..], "apt"),
            ("RedHat", &all, "dnf"),
            ("RedHat", &[("dnf", "dnf5")], "dnf5"),
            ("RedHat", &[("dnf", "dnf-3"), ("dnf5", "dnf5")], "dnf"),
            ("RedHat", &[("yum", "yum")], "yum"),
            ("Suse", &[("dnf", "dnf-3"), ("zypper", "zypper")], "zypper"),
            ("Homemade", &[("apt-get", "apt-get")], "apt"),
            ("RedHat", &[], "unknown"),
        ] {
            let resolve = |wanted: &str| {
                let (_, target) = programs.iter().find(|(program, _)| *program == wanted)?;
                Some(Path::new("/usr/bin").join(target))
            };
            assert_eq!(choose_package_manager(family, resolve), expected, "{family} {programs:?}");
        }
    }
}
