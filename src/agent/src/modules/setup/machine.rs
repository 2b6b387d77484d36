//! The hardware, or what stands in for it.

use std::collections::BTreeSet;
use std::path::Path;

use super::records::{Memory, Usage};
use crate::host::platform::{read, read_if_any};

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

/// The chassis types of SMBIOS, from 1.
const FORM_FACTORS: &str = "Other,Unknown,Desktop,Low Profile Desktop,Pizza Box,Mini Tower,Tower,Portable,Laptop,\
    Notebook,Hand Held,Docking Station,All In One,Sub Notebook,Space-saving,Lunch Box,Main Server Chassis,\
    Expansion Chassis,Sub Chassis,Bus Expansion Chassis,Peripheral Chassis,RAID Chassis,Rack Mount Chassis,\
    Sealed-case PC,Multi-system,CompactPCI,AdvancedTCA,Blade,Blade Enclosure,Tablet,Convertible,Detachable,\
    IoT Gateway,Embedded PC,Mini PC,Stick PC";

/// What the firmware says, or `NA`.
pub fn firmware(field: &str) -> String {
    read_if_any(format!("/sys/class/dmi/id/{field}")).unwrap_or("NA".into())
}

pub fn form_factor() -> String {
    let index = firmware("chassis_type").parse::<usize>().ok().and_then(|number| number.checked_sub(1));
    index.and_then(|index| FORM_FACTORS.split(',').nth(index)).unwrap_or("NA").to_owned()
}

pub struct Virtualization {
    pub kind: &'static str,
    pub role: &'static str,
    pub as_guest: Vec<String>,
    pub as_host: Vec<String>,
}

/// `product` is the machine's model and maker.
pub fn virtualization(product: &str) -> Virtualization {
    let exists = |path| Path::new(path).exists();
    let manager = read("/run/systemd/container");
    let container = match manager.as_str() {
        "lxc" | "lxc-libvirt" => Some("lxc"),
        name if name == "docker" || exists("/.dockerenv") => Some("docker"),
        name if name == "podman" || exists("/run/.containerenv") => Some("podman"),
        "" => None,
        _ => Some("container"),
    };
    let hypervisor = HYPERVISORS.iter().find(|(sign, _)| product.contains(sign)).map(|(_, name)| *name);
    let hosted = exists("/dev/kvm").then_some("kvm");
    let (kind, role) = match (container.or(hypervisor), hosted) {
        (Some(name), _) => (name, "guest"),
        (None, Some(name)) => (name, "host"),
        (None, None) => ("NA", "NA"),
    };
    let containers = container.map(|name| [if name == "container" { &manager } else { name }, "container"]);
    let as_guest = containers.into_iter().flatten().chain(hypervisor).map(str::to_owned).collect();
    Virtualization { kind, role, as_guest, as_host: hosted.into_iter().map(str::to_owned).collect() }
}

/// Each line of a file of /proc, as its key and its value.
fn pairs(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.lines().filter_map(|line| line.split_once(':')).map(|(key, value)| (key.trim(), value.trim()))
}

pub fn processors(cpuinfo: &str) -> Vec<String> {
    let keys = ["processor", "vendor_id", "model name", "Processor", "cpu", "Vendor"];
    pairs(cpuinfo).filter(|(key, _)| keys.contains(key)).map(|(_, value)| value.to_owned()).collect()
}

pub fn flags(cpuinfo: &str) -> Vec<String> {
    let (_, all) = pairs(cpuinfo).find(|(key, _)| *key == "flags").unwrap_or_default();
    all.split_whitespace().map(str::to_owned).collect()
}

pub fn memory(meminfo: &str) -> Memory {
    let size = |key| mebibytes(meminfo, key);
    let usage =
        |total: u64, free| Usage { total: Some(total), used: total.saturating_sub(free), free, cached: None };
    let available = size("MemFree") + size("Cached") + size("Buffers");
    Memory {
        real: usage(size("MemTotal"), size("MemFree")),
        nocache: Usage { total: None, ..usage(size("MemTotal"), available) },
        swap: Usage { cached: Some(size("SwapCached")), ..usage(size("SwapTotal"), size("SwapFree")) },
    }
}

/// The first word after each `key:`.
fn values<'a>(text: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    pairs(text)
        .filter(move |(found, _)| *found == key)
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
