#[cfg(feature = "host")]
mod devices;
#[cfg(feature = "host")]
mod fact_files;
#[cfg(feature = "host")]
mod kernel;
#[cfg(feature = "host")]
mod machine;
#[cfg(feature = "host")]
mod mounts;
#[cfg(feature = "host")]
mod names;
#[cfg(feature = "host")]
mod network;
#[cfg(feature = "host")]
mod python;
mod records;
#[cfg(feature = "host")]
mod run;
#[cfg(feature = "host")]
mod software;
mod storage_records;

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::Value;

use self::records::{
    AppArmor, DateTime, DefaultAddress, Dns, Interface, Lsb, Memory, Python, Reachable, Selinux, Systemd,
};
use self::storage_records::{Device, DeviceLinks, Mount};
use super::getent::Entries;
use crate::protocol::Fields;

/// The facts that start a program or read every disk. `host.facts` asks for them only when one is read.
pub const SLOW_FACTS: [&str; 11] = [
    "lsb",
    "python",
    "python_version",
    "discovered_interpreter_python",
    "systemd",
    "system_capabilities",
    "system_capabilities_enforced",
    "devices",
    "device_links",
    "lvm",
    "ansible_local",
];

crate::module! {
    /// Gathers the host's facts. The first use of `host.facts` calls it; call it yourself for fresh values.
    ///
    /// The names are Ansible's, without `ansible_`. Gathering never asks DNS.
    name: "setup",
    effect: Read,
    params: Args {
        /// The directory for `local` and `ansible_local`, in place of /etc/rollplay/facts.d and /etc/ansible/facts.d.
        fact_path: Option<PathBuf>,
        /// Also gathers the facts that are marked as slow.
        slow: bool = true,
        /// The Python to describe. By default it is the one that Ansible would find.
        python: Option<String>,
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
        /// Slow. What /etc/lsb-release or `lsb_release` says. Without either it is empty.
        lsb: Option<Lsb>,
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
        /// Slow. Such as `3.11.2`, if the host has Python.
        python_version: Option<String>,
        /// The kernel is in FIPS mode.
        fips: bool,
        /// The state of `AppArmor`.
        apparmor: AppArmor,
        /// The file that names the distribution.
        distribution_file_path: String,
        /// Its kind, such as `Debian`, `RedHat` or `NA`.
        distribution_file_variety: String,
        /// It could be read.
        distribution_file_parsed: bool,
        /// The words in it that mark Red Hat's or Oracle's.
        distribution_file_search_string: Option<String>,
        /// `x86_64` or `i386`. Other processors have none.
        userspace_architecture: Option<String>,
        /// The root directory is not that of process 1.
        is_chroot: bool,
        /// The kernel's parameters. One without a value is `true`, and the last of a name counts.
        cmdline: Fields,
        /// The same, with a list for a name that is repeated.
        proc_cmdline: Fields,
        /// The load averages, under `1m`, `5m` and `15m`.
        loadavg: BTreeMap<String, f64>,
        /// The memory and the swap space in MiB.
        memory_mb: Memory,
        /// The number, maker and model of each logical processor, in one flat list.
        processor: Vec<String>,
        /// The processor's features.
        flags: Vec<String>,
        /// The firmware's date, or `NA`.
        bios_date: String,
        /// Its maker, or `NA`.
        bios_vendor: String,
        /// Its version, or `NA`.
        bios_version: String,
        /// The mainboard's model, or `NA`.
        board_name: String,
        /// Its maker, or `NA`.
        board_vendor: String,
        /// Its version, or `NA`.
        board_version: String,
        /// Its serial number, or `NA`.
        board_serial: String,
        /// Its asset tag, or `NA`.
        board_asset_tag: String,
        /// The chassis' maker, or `NA`.
        chassis_vendor: String,
        /// Its version, or `NA`.
        chassis_version: String,
        /// Its serial number, or `NA`.
        chassis_serial: String,
        /// Its asset tag, or `NA`.
        chassis_asset_tag: String,
        /// The version of the machine's model, or `NA`.
        product_version: String,
        /// Such as `Rack Mount Chassis` or `Other`, or `NA`.
        form_factor: String,
        /// What the host runs in, such as `kvm`, or `docker` and `container`.
        virtualization_tech_guest: Vec<String>,
        /// What it can run guests with.
        virtualization_tech_host: Vec<String>,
        /// The host's own addresses, and the loopback's network.
        locally_reachable_ips: Reachable,
        /// The host's public RSA key in Base64, if it has one.
        ssh_host_key_rsa_public: Option<String>,
        /// That key's type.
        ssh_host_key_rsa_public_keytype: Option<String>,
        /// The host's public ECDSA key in Base64, if it has one.
        ssh_host_key_ecdsa_public: Option<String>,
        /// That key's type.
        ssh_host_key_ecdsa_public_keytype: Option<String>,
        /// The host's public Ed25519 key in Base64, if it has one.
        ssh_host_key_ed25519_public: Option<String>,
        /// That key's type.
        ssh_host_key_ed25519_public_keytype: Option<String>,
        /// The host's public DSA key in Base64, if it has one.
        ssh_host_key_dsa_public: Option<String>,
        /// That key's type.
        ssh_host_key_dsa_public_keytype: Option<String>,
        /// The iSCSI initiator's name, or an empty string.
        iscsi_iqn: String,
        /// The host's name for `NVMe` over fabrics, or an empty string.
        hostnqn: String,
        /// The names of the Fibre Channel ports.
        fibre_channel_wwn: Vec<String>,
        /// The real user ID of the process that gathered the facts.
        real_user_id: u32,
        /// Its effective user ID.
        effective_user_id: u32,
        /// Its real group ID.
        real_group_id: u32,
        /// Its effective group ID.
        effective_group_id: u32,
        /// Always true, as `selinux` needs no library.
        selinux_python_present: bool,
        /// Always true. Ansible's playbooks test it to learn that facts were gathered.
        module_setup: bool,
        /// Always `["all"]`.
        gather_subset: Vec<String>,
        /// Slow. The host's Python, if it has one.
        python: Option<Python>,
        /// Slow. Its path, unless `python` named it.
        discovered_interpreter_python: Option<String>,
        /// Slow. The version of systemd, if that runs.
        systemd: Option<Systemd>,
        /// Slow. The capabilities that `capsh` lists, or `N/A` without it.
        system_capabilities: Option<Value>,
        /// Slow. `True` if they are limited, `False`, or `N/A`.
        system_capabilities_enforced: Option<String>,
        /// Slow. The block devices, by name.
        devices: Option<BTreeMap<String, Device>>,
        /// Slow. The other names of each device and partition.
        device_links: Option<DeviceLinks>,
        /// Slow. `vgs`, `lvs` and `pvs`, each by name; or `N/A` without LVM or root.
        lvm: Option<Value>,
        /// Slow. What each of Ansible's `.fact` files holds or prints, by name.
        ansible_local: Option<BTreeMap<String, Value>>,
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
