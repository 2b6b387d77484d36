#[cfg(feature = "host")]
mod machine;
#[cfg(feature = "host")]
mod mounts;
#[cfg(feature = "host")]
mod names;
#[cfg(feature = "host")]
mod network;
mod records;
#[cfg(feature = "host")]
mod run;
#[cfg(feature = "host")]
mod software;

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::Value;

use self::records::{AppArmor, DateTime, DefaultAddress, Dns, Interface, Lsb, Mount, Selinux};
use super::getent::Entries;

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
        /// Such as `11`, if the version has a second part.
        distribution_minor_version: Option<String>,
        /// What /etc/lsb-release or `lsb_release` says. Without either it is empty.
        lsb: Lsb,
        /// `fqdn` after its first dot.
        domain: String,
        /// The same as `architecture`.
        machine: String,
        /// What /etc/machine-id holds.
        machine_id: Option<String>,
        /// The kernel's build.
        kernel_version: String,
        /// `64` or `32`.
        userspace_bits: String,
        /// Such as `kvm`, `VMware`, `docker`, `lxc` or `container`, or `NA`.
        virtualization_type: String,
        /// `guest`, `host` or `NA`.
        virtualization_role: String,
        /// The machine's model, or `NA`.
        product_name: String,
        /// Its ID, which only root can read, or `NA`.
        product_uuid: String,
        /// Its serial number, which only root can read, or `NA`.
        product_serial: String,
        /// Its maker, or `NA`.
        system_vendor: String,
        /// How many sockets there are.
        processor_count: usize,
        /// How many cores each has.
        processor_cores: usize,
        /// How many threads each core has.
        processor_threads_per_core: usize,
        /// How many logical processors a step may use.
        processor_nproc: usize,
        /// The unused memory in MiB.
        memfree_mb: u64,
        /// The swap space in MiB.
        swaptotal_mb: u64,
        /// The unused part of it.
        swapfree_mb: u64,
        /// The time since the boot.
        uptime_seconds: u64,
        /// Each interface, with `_` for `-` in its name. A computed `host.facts[name]` finds it too.
        by_interface: BTreeMap<String, Interface>,
        /// What /etc/resolv.conf sets.
        dns: Dns,
        /// The host's local time when the facts were gathered.
        date_time: DateTime,
        /// The environment of the user who gathered the facts, without a step's `env`.
        env: BTreeMap<String, String>,
        /// That user's group.
        user_gid: u32,
        /// That user's shell.
        user_shell: String,
        /// That user's description.
        user_gecos: String,
        /// That of `python3`, if the host has it.
        python_version: Option<String>,
        /// The kernel is in FIPS mode.
        fips: bool,
        /// The state of `AppArmor`.
        apparmor: AppArmor,
        /// Only in `host.facts`, after `package_facts`.
        packages: Option<BTreeMap<String, Vec<super::package_facts::Installed>>>,
        /// Only in `host.facts`, after `service_facts`.
        services: Option<BTreeMap<String, super::service_facts::Service>>,
        /// Only in `host.facts`, after `getent` of that database.
        getent_passwd: Option<Entries>,
        /// Likewise.
        getent_group: Option<Entries>,
        /// Likewise.
        getent_shadow: Option<Entries>,
        /// Likewise.
        getent_hosts: Option<Entries>,
        /// Likewise.
        getent_services: Option<Entries>,
    },
}
