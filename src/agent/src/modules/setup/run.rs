use std::net::IpAddr;
use std::path::Path;

use rustix::process::{getegid, geteuid, getgid, getuid};

use super::network::Network;
use super::records::{AppArmor, Selinux};
use super::{Args, Facts, devices, fact_files, kernel, machine, mounts, names, python, software};
use crate::host::platform::{self, Distribution, read, read_if_any};
use crate::host::{Context, Done, Result, Run, accounts};
use crate::modules::local_facts::store;

impl Run for Args {
    fn run(self, context: &Context) -> Result<Done<Facts>> {
        let mut facts = Facts {
            local: store::read_all(self.fact_path.as_deref().unwrap_or("/etc/rollplay/facts.d".as_ref())),
            module_setup: true,
            gather_subset: vec!["all".to_owned()],
            ..Facts::default()
        };
        facts.add_distribution();
        facts.add_kernel();
        facts.add_hardware();
        facts.add_firmware();
        facts.add_names();
        facts.add_network();
        facts.add_user(context);
        if self.slow {
            facts.add_slow(context, &self);
        }
        Ok(Done::unchanged(facts))
    }
}

impl Facts {
    fn add_distribution(&mut self) {
        let distribution = Distribution::detect();
        let (path, variety, words) = software::distribution_file(&distribution);
        (self.distribution_file_path, self.distribution_file_variety) = (path.into(), variety.into());
        self.distribution_file_parsed = Path::new(path).exists();
        self.distribution_file_search_string = words.map(str::to_owned);
        self.distribution_major_version = distribution.major_version().into();
        self.distribution_minor_version = distribution.version.split('.').nth(1).map(str::to_owned);
        self.pkg_mgr = platform::package_manager(&distribution.family).into();
        self.service_mgr = platform::service_manager().into();
        self.is_atomic = platform::is_atomic();
        (self.distribution, self.os_family) = (distribution.name, distribution.family);
        (self.distribution_version, self.distribution_release) = (distribution.version, distribution.release);
    }

    fn add_kernel(&mut self) {
        let uname = rustix::system::uname();
        [self.system, self.kernel, self.kernel_version, self.machine, self.nodename] =
            [uname.sysname(), uname.release(), uname.version(), uname.machine(), uname.nodename()]
                .map(|text| text.to_string_lossy().into_owned());
        self.architecture.clone_from(&self.machine);
        self.userspace_architecture = (self.machine == "x86_64").then(|| self.machine.clone());
        self.userspace_bits = usize::BITS.to_string();
        [self.cmdline, self.proc_cmdline] = kernel::parameters(&read("/proc/cmdline"));
        self.loadavg = kernel::load(&read("/proc/loadavg"));
        self.uptime_seconds =
            read("/proc/uptime").split('.').next().and_then(|it| it.parse().ok()).unwrap_or(0);
        self.date_time = software::date_time(&jiff::Zoned::now());
        let table = platform::mounts::table();
        (self.mounts, self.is_chroot) = (mounts::measure(mounts::parse(&table)), kernel::is_chroot(&table));
        self.fips = read("/proc/sys/crypto/fips_enabled") == "1";
        let has_apparmor = Path::new("/sys/kernel/security/apparmor").exists();
        self.apparmor = AppArmor { status: if has_apparmor { "enabled" } else { "disabled" }.to_owned() };
        self.selinux = selinux(&read("/sys/fs/selinux/enforce"), &read("/etc/selinux/config"));
        self.selinux_python_present = true;
    }

    fn add_hardware(&mut self) {
        let (cpuinfo, meminfo) = (read("/proc/cpuinfo"), read("/proc/meminfo"));
        self.processor_vcpus = machine::count_processors(&read("/proc/stat"));
        self.processor_nproc = std::thread::available_parallelism().map_or(self.processor_vcpus, usize::from);
        [self.processor_count, self.processor_cores, self.processor_threads_per_core] =
            machine::topology(&cpuinfo, self.processor_vcpus);
        (self.processor, self.flags) = (machine::processors(&cpuinfo), machine::flags(&cpuinfo));
        [self.memtotal_mb, self.memfree_mb, self.swaptotal_mb, self.swapfree_mb] =
            ["MemTotal", "MemFree", "SwapTotal", "SwapFree"].map(|key| machine::mebibytes(&meminfo, key));
        self.memory_mb = machine::memory(&meminfo);
    }

    fn add_firmware(&mut self) {
        for (fact, field) in [
            (&mut self.bios_date, "bios_date"),
            (&mut self.bios_vendor, "bios_vendor"),
            (&mut self.bios_version, "bios_version"),
            (&mut self.board_name, "board_name"),
            (&mut self.board_vendor, "board_vendor"),
            (&mut self.board_version, "board_version"),
            (&mut self.board_serial, "board_serial"),
            (&mut self.board_asset_tag, "board_asset_tag"),
            (&mut self.chassis_vendor, "chassis_vendor"),
            (&mut self.chassis_version, "chassis_version"),
            (&mut self.chassis_serial, "chassis_serial"),
            (&mut self.chassis_asset_tag, "chassis_asset_tag"),
            (&mut self.product_version, "product_version"),
            (&mut self.product_name, "product_name"),
            (&mut self.product_serial, "product_serial"),
            (&mut self.product_uuid, "product_uuid"),
            (&mut self.system_vendor, "sys_vendor"),
        ] {
            *fact = machine::firmware(field);
        }
        self.form_factor = machine::form_factor();
        let found = machine::virtualization(&format!("{} {}", self.product_name, self.system_vendor));
        (self.virtualization_type, self.virtualization_role) = (found.kind.into(), found.role.into());
        (self.virtualization_tech_guest, self.virtualization_tech_host) = (found.as_guest, found.as_host);
    }

    /// After `add_kernel`, which reads `nodename`.
    fn add_names(&mut self) {
        self.hostname = self.nodename.split('.').next().unwrap_or_default().into();
        self.fqdn = names::full_name(&self.nodename, &read("/etc/hosts")).into();
        self.domain = self.fqdn.split_once('.').unwrap_or_default().1.into();
        self.machine_id = read_if_any("/etc/machine-id");
        (self.iscsi_iqn, self.hostnqn) = (names::iscsi_initiator(), names::nvme_host());
        self.fibre_channel_wwn = names::fibre_channel_ports();
        [self.ssh_host_key_rsa_public_keytype, self.ssh_host_key_rsa_public] = names::host_key("rsa");
        [self.ssh_host_key_ecdsa_public_keytype, self.ssh_host_key_ecdsa_public] = names::host_key("ecdsa");
        [self.ssh_host_key_ed25519_public_keytype, self.ssh_host_key_ed25519_public] =
            names::host_key("ed25519");
        [self.ssh_host_key_dsa_public_keytype, self.ssh_host_key_dsa_public] = names::host_key("dsa");
    }

    fn add_network(&mut self) {
        let network = Network::read();
        (self.interfaces, self.by_interface) = network.interfaces(&read("/proc/net/dev"));
        self.default_ipv4 = network.default_ipv4(&read("/proc/net/route"));
        self.default_ipv6 = network.default_ipv6(&read("/proc/net/ipv6_route"));
        self.all_ipv4_addresses = network.addresses(IpAddr::is_ipv4);
        self.all_ipv6_addresses = network.addresses(IpAddr::is_ipv6);
        self.locally_reachable_ips = network.reachable();
        self.dns = names::dns(&read("/etc/resolv.conf"));
    }

    fn add_user(&mut self, context: &Context) {
        (self.user_uid, self.user_gid) = (geteuid().as_raw(), getegid().as_raw());
        (self.effective_user_id, self.effective_group_id) = (self.user_uid, self.user_gid);
        (self.real_user_id, self.real_group_id) = (getuid().as_raw(), getgid().as_raw());
        let user = accounts::user_name(context, self.user_uid);
        let account =
            user.as_ref().and_then(|user| accounts::entry(context, "passwd", user)).unwrap_or_default();
        [self.user_gecos, self.user_shell] =
            [4, 6].map(|index| account.get(index).cloned().unwrap_or_default());
        self.user_dir = accounts::home(context, user.as_deref()).unwrap_or_default();
        self.user_id = user.unwrap_or_else(|| self.user_uid.to_string());
        let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
        self.env = std::env::vars_os().map(|(name, value)| (text(name), text(value))).collect();
    }

    /// Those of [`super::SLOW_FACTS`].
    fn add_slow(&mut self, context: &Context, args: &Args) {
        (self.lsb, self.systemd) = (Some(software::lsb(context)), software::systemd(context));
        // `auto`, `auto_silent` and the like ask for the usual search.
        let (discovered, described) = match args.python.as_ref().filter(|name| !name.starts_with("auto")) {
            Some(named) => (None, python::describe(context, named)),
            None => python::discover(context).unzip(),
        };
        self.discovered_interpreter_python = discovered;
        (self.python, self.python_version) = described.unzip();
        let (capabilities, enforced) = software::capabilities(context);
        (self.system_capabilities, self.system_capabilities_enforced) =
            (Some(capabilities), Some(enforced.into()));
        let (root, controllers) =
            (Path::new("/"), software::says(context, "lspci", &["-D"]).unwrap_or_default());
        let links = devices::links(root);
        (self.devices, self.device_links) = (Some(devices::devices(root, &links, &controllers)), Some(links));
        self.lvm = Some(devices::lvm(context));
        let directory = args.fact_path.as_deref().unwrap_or("/etc/ansible/facts.d".as_ref());
        self.ansible_local = Some(fact_files::read_all(context, directory));
    }
}

fn selinux(enforce: &str, config: &str) -> Selinux {
    if enforce.is_empty() {
        return Selinux { status: "disabled".to_owned(), ..Selinux::default() };
    }
    let setting = |key| config.lines().find_map(|line| line.trim().strip_prefix(key)).map(str::to_owned);
    Selinux {
        status: "enabled".to_owned(),
        mode: Some(if enforce == "0" { "permissive" } else { "enforcing" }.to_owned()),
        config_mode: setting("SELINUX="),
        r#type: setting("SELINUXTYPE="),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::host::ToWire;

    #[test]
    fn selinux_reports_the_running_and_the_configured_mode() {
        let config = "# SELINUX= takes one of three values\nSELINUX=enforcing\nSELINUXTYPE=targeted\n";
        assert_eq!(selinux("", config).to_wire(), json!({"status": "disabled"}));
        assert_eq!(
            selinux("0", config).to_wire(),
            json!({"status": "enabled", "mode": "permissive", "config_mode": "enforcing", "type": "targeted"})
        );
    }
}
