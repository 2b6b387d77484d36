//! Names the distribution as Ansible does, from `os-release`.

use super::read;

/// What is reported where the system does not say.
const UNKNOWN: &str = "NA";

/// The `ID` in `os-release`, then the distribution's name and its family.
const KNOWN: [(&str, &str, &str); 21] = [
    ("almalinux", "AlmaLinux", "RedHat"),
    ("alpine", "Alpine", "Alpine"),
    ("amzn", "Amazon", "RedHat"),
    ("arch", "Archlinux", "Archlinux"),
    ("centos", "CentOS", "RedHat"),
    ("debian", "Debian", "Debian"),
    ("fedora", "Fedora", "RedHat"),
    ("flatcar", "Flatcar", "Flatcar"),
    ("gentoo", "Gentoo", "Gentoo"),
    ("kali", "Kali", "Debian"),
    ("linuxmint", "Linux Mint", "Debian"),
    ("ol", "OracleLinux", "RedHat"),
    ("opensuse-leap", "openSUSE Leap", "Suse"),
    ("opensuse-tumbleweed", "openSUSE Tumbleweed", "Suse"),
    ("raspbian", "Debian", "Debian"),
    ("rhcos", "RedHat", "RedHat"),
    ("rhel", "RedHat", "RedHat"),
    ("rocky", "Rocky", "RedHat"),
    ("sles", "SLES", "Suse"),
    ("suse", "SUSE", "Suse"),
    ("ubuntu", "Ubuntu", "Debian"),
];

#[derive(Debug)]
pub struct Distribution {
    pub name: String,
    pub family: String,
    pub version: String,
    pub release: String,
}

impl Distribution {
    pub fn detect() -> Self {
        Self::from_files(|path| read(path))
    }

    pub fn major_version(&self) -> &str {
        self.version.split('.').next().unwrap_or(UNKNOWN)
    }

    fn from_files(read: impl Fn(&str) -> String) -> Self {
        let text = Some(read("/etc/os-release")).filter(|text| !text.is_empty());
        let text = text.unwrap_or_else(|| read("/usr/lib/os-release"));
        let field = |key: &str| {
            let value =
                text.lines().rev().find_map(|line| line.trim().strip_prefix(key)?.strip_prefix('='))?;
            Some(shlex::split(value)?.join(" ")).filter(|value| !value.is_empty())
        };
        let known = |id: &str| KNOWN.iter().find(|(known, ..)| *known == id);
        let id = field("ID").unwrap_or_default();

        let name = known(&id).map(|(_, name, _)| (*name).to_owned()).or_else(|| field("NAME"));
        let name = name.unwrap_or_else(|| "OtherLinux".to_owned());
        let relatives = field("ID_LIKE").unwrap_or_default();
        let relative = known(&id).or_else(|| relatives.split(' ').find_map(known));
        let family = relative.map_or(name.as_str(), |(.., family)| family).to_owned();

        // These two keep their point release out of `os-release`.
        let precise = match id.as_str() {
            "debian" => read("/etc/debian_version"),
            "centos" => read("/etc/centos-release"),
            _ => String::new(),
        };
        let version = field("VERSION_ID").map(|version| {
            let start = format!("{version}.");
            let point = precise.split_whitespace().find(|word| word.starts_with(&start));
            point.map_or(version, |point| point.split('.').take(2).collect::<Vec<_>>().join("."))
        });
        let release = field("VERSION_CODENAME")
            .or_else(|| Some(field("VERSION")?.split_once('(')?.1.split(')').next()?.to_owned()))
            .or_else(|| field("NAME")?.ends_with(" Stream").then(|| "Stream".to_owned()));

        let or_unknown = |value: Option<String>| value.unwrap_or_else(|| UNKNOWN.to_owned());
        Self { name, family, version: or_unknown(version), release: or_unknown(release) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn distributions_get_ansibles_names() {
        for (os_release, precise, expected) in [
            (
                "ID=debian\nVERSION_ID=\"12\"\nVERSION_CODENAME=bookworm",
                "12.11",
                "Debian|Debian|12.11|12|bookworm",
            ),
            ("ID=debian\nVERSION_CODENAME=sid", "forky/sid", "Debian|Debian|NA|NA|sid"),
            ("ID=ubuntu\nVERSION_ID='24.04'\nVERSION_CODENAME=noble", "13.1", "Ubuntu|Debian|24.04|24|noble"),
            ("ID=\"rhel\"\nVERSION=\"9.4 (Plow)\"\nVERSION_ID=\"9.4\"", "", "RedHat|RedHat|9.4|9|Plow"),
            (
                "ID=centos\nVERSION=\"7 (Core)\"\nVERSION_ID=7",
                "CentOS release 7.9.2009",
                "CentOS|RedHat|7.9|7|Core",
            ),
            ("NAME=\"CentOS Stream\"\nID=centos\nVERSION_ID=9", "", "CentOS|RedHat|9|9|Stream"),
            ("NAME=\"Own OS\"\nID=own\nID_LIKE=\"other fedora\"\nVERSION_ID=1", "", "Own OS|RedHat|1|1|NA"),
            ("NAME=Own\nID=own\nVERSION_ID=\"unclosed", "", "Own|Own|NA|NA|NA"),
            ("", "", "OtherLinux|OtherLinux|NA|NA|NA"),
        ] {
            let found = Distribution::from_files(|path| match path {
                "/etc/os-release" => String::new(),
                "/usr/lib/os-release" => os_release.to_owned(),
                _ => precise.to_owned(),
            });
            let parts = [&found.name, &found.family, &found.version, found.major_version(), &found.release];
            assert_eq!(parts.join("|"), expected);
        }
    }
}
