//! The hardware, or what stands in for it.

use std::collections::BTreeSet;
use std::path::Path;

use crate::host::platform::read;

/// A sign in the machine's product or vendor, and Ansible's name for what shows it.
const HYPERVISORS: [(&str, &str); 12] = [
    ("OpenStack", "openstack"),
    ("oVirt", "oVirt"),
    ("VMware", "VMware"),
    ("VirtualBox", "virtualbox"),
    ("Xen", "xen"),
    ("Parallels", "parallels"),
    ("Virtual Machine", "VirtualPC"),
    ("KVM", "kvm"),
    ("QEMU", "kvm"),
    ("Amazon EC2", "kvm"),
    ("Google", "kvm"),
    ("DigitalOcean", "kvm"),
];

/// What the firmware says, or `NA`.
pub fn firmware(field: &str) -> String {
    Some(read(format!("/sys/class/dmi/id/{field}"))).filter(|text| !text.is_empty()).unwrap_or("NA".into())
}

/// The type and the role.
pub fn virtualization() -> (&'static str, &'static str) {
    let exists = |path| Path::new(path).exists();
    let product = ["product_name", "sys_vendor"].map(firmware).join(" ");
    let guest = match read("/run/systemd/container").as_str() {
        "lxc" | "lxc-libvirt" => Some("lxc"),
        name if name == "docker" || exists("/.dockerenv") => Some("docker"),
        name if name == "podman" || exists("/run/.containerenv") => Some("podman"),
        "" => HYPERVISORS.iter().find(|(sign, _)| product.contains(sign)).map(|(_, name)| *name),
        _ => Some("container"),
    };
    match guest {
        Some(name) => (name, "guest"),
        None if exists("/dev/kvm") => ("kvm", "host"),
        None => ("NA", "NA"),
    }
}

/// The value after each `key:` in a file of /proc.
fn values<'a>(text: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    let pairs = text.lines().filter_map(|line| line.split_once(':'));
    pairs
        .filter(move |(found, _)| found.trim() == key)
        .filter_map(|(_, value)| value.split_whitespace().next())
}

pub fn mebibytes(meminfo: &str, key: &str) -> u64 {
    values(meminfo, key).find_map(|kibibytes| kibibytes.parse::<u64>().ok()).unwrap_or(0) / 1024
}

pub fn count_processors(stat: &str) -> usize {
    stat.lines().filter(|line| line.starts_with("cpu") && !line.starts_with("cpu ")).count().max(1)
}

/// Sockets, cores in each, and threads in each core. Where the kernel does not say, each processor is a socket.
pub fn topology(cpuinfo: &str, processors: usize) -> [usize; 3] {
    let number = |key| values(cpuinfo, key).find_map(|value| value.parse().ok()).unwrap_or(1_usize).max(1);
    match values(cpuinfo, "physical id").collect::<BTreeSet<_>>().len() {
        0 => [processors, 1, 1],
        sockets => [sockets, number("cpu cores"), (number("siblings") / number("cpu cores")).max(1)],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sum_of_processors_is_not_one_of_them() {
        assert_eq!(count_processors("cpu  9 9\ncpu0 4 4\ncpu1 5 5\nctxt 7"), 2);
    }

    #[test]
    fn threads_are_told_from_cores() {
        let processor = |socket| format!("physical id\t: {socket}\nsiblings\t: 8\ncpu cores\t: 4\n\n");
        assert_eq!(topology(&[0, 0, 1].map(processor).concat(), 16), [2, 4, 2]);
        assert_eq!(topology("processor : 0\n", 3), [3, 1, 1]);
    }
}
