#[cfg(feature = "host")]
mod mounts;
#[cfg(feature = "host")]
mod network;
#[cfg(feature = "host")]
mod run;

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::Value;

crate::module! {
    /// Gathers the host's facts. The first use of `host.facts` calls it; call it yourself for fresh values.
    ///
    /// The names are Ansible's, without `ansible_`. Gathering never asks DNS.
    name: "setup",
    effect: Read,
    params: Args {
        /// Where `local_facts` keeps its files.
        fact_path: PathBuf = "/etc/rollplay/facts.d",
    },
    result: Facts {
        /// Such as `Debian`, `Ubuntu`, `RedHat`, `CentOS` or `Fedora`.
        distribution: String,
        /// Such as `12.11`, or `NA`.
        distribution_version: String,
        /// Such as `12`, or `NA`.
        distribution_major_version: String,
        /// The code name, such as `bookworm`, or `NA`.
        distribution_release: String,
        /// Such as `Debian` or `RedHat`.
        os_family: String,
        /// Such as `apt`, `dnf`, `dnf5` or `yum`; `atomic_container` on an atomic host; or `unknown`.
        pkg_mgr: String,
        /// Such as `systemd`.
        service_mgr: String,
        /// The system is an ostree image, as on Atomic Host and Fedora `CoreOS`.
        is_atomic: bool,
        /// `nodename` up to its first dot.
        hostname: String,
        /// The full name that /etc/hosts gives for `nodename`, or else `nodename`.
        fqdn: String,
        /// The kernel's name for the host.
        nodename: String,
        /// Such as `x86_64` or `aarch64`.
        architecture: String,
        /// Such as `Linux`.
        system: String,
        /// The kernel's release.
        kernel: String,
        /// The address on the default IPv4 route. Without such a route it is empty.
        default_ipv4: DefaultAddress,
        /// The address on the default IPv6 route. Without such a route it is empty.
        default_ipv6: DefaultAddress,
        /// Every IPv4 address but the loopback's.
        all_ipv4_addresses: Vec<String>,
        /// Every IPv6 address but the loopback's.
        all_ipv6_addresses: Vec<String>,
        /// The names of the network interfaces.
        interfaces: Vec<String>,
        /// How many logical processors are online.
        processor_vcpus: usize,
        /// The memory in MiB.
        memtotal_mb: u64,
        /// The root file system, and those on a device or a server.
        mounts: Vec<Mount>,
        /// The name of the user who gathered the facts.
        user_id: String,
        /// That user's number.
        user_uid: u32,
        /// That user's home directory.
        user_dir: String,
        /// The state of `SELinux`.
        selinux: Selinux,
        /// What `local_facts` keeps, by name. For a file that cannot be read, it is the reason as text.
        local: BTreeMap<String, Value>,
    },
}

crate::record! {
    #[derive(Default)]
    pub struct DefaultAddress {
        /// The host's address.
        address: Option<String>,
        /// The interface that has it.
        interface: Option<String>,
        /// The router, if the route has one.
        gateway: Option<String>,
        /// The length of the network's prefix, as text.
        prefix: Option<String>,
        /// The network's mask, for IPv4.
        netmask: Option<String>,
        /// The network's address, for IPv4.
        network: Option<String>,
        /// The interface's hardware address.
        macaddress: Option<String>,
        /// The interface's MTU.
        mtu: Option<u32>,
    }
}

crate::record! {
    #[derive(Default)]
    pub struct Mount {
        /// Where it is mounted.
        mount: String,
        /// What is mounted.
        device: String,
        /// The kind of file system.
        fstype: String,
        /// The mount options, separated by commas.
        options: String,
        /// Its size in bytes. It is absent if the file system does not answer at once.
        size_total: Option<u64>,
        /// The bytes free for users other than root. It is absent when `size_total` is.
        size_available: Option<u64>,
    }
}

crate::record! {
    #[derive(Default)]
    pub struct Selinux {
        /// `enabled` or `disabled`. When it is disabled, the other fields are absent.
        status: String,
        /// `enforcing` or `permissive`.
        mode: Option<String>,
        /// The mode after the next boot.
        config_mode: Option<String>,
        /// The policy, such as `targeted`.
        r#type: Option<String>,
    }
}
