use std::net::IpAddr;
use std::path::Path;

use super::network::{self, Network};
use super::records::{AppArmor, Selinux};
use super::{Args, Facts, machine, mounts, names, software};
use crate::host::platform::{self, Distribution, read};
use crate::host::{Context, Done, Result, Run, accounts};
use crate::modules::local_facts::store;

impl Run for Args {
    fn run(self, context: &Context) -> Result<Done<Facts>> {
        let distribution = Distribution::detect();
        let uname = rustix::system::uname();
        let nodename = uname.nodename().to_string_lossy();
        let network = Network::read();
        let uid = rustix::process::geteuid().as_raw();
        let user = accounts::user_name(context, uid);
        let account =
            user.as_ref().and_then(|user| accounts::entry(context, "passwd", user)).unwrap_or_default();
        let column = |index: usize| account.get(index).cloned().unwrap_or_default();
        let fqdn = names::full_name(&nodename, &read("/etc/hosts")).to_owned();
        let interfaces = network::interface_names(&read("/proc/net/dev"));
        let (meminfo, processors) = (read("/proc/meminfo"), machine::count_processors(&read("/proc/stat")));
        let [sockets, cores, threads] = machine::topology(&read("/proc/cpuinfo"), processors);
        let (virtualization_type, virtualization_role) = machine::virtualization();
        let has_apparmor = Path::new("/sys/kernel/security/apparmor").exists();
        let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
        Ok(Done::unchanged(Facts {
            distribution_minor_version: distribution.version.split('.').nth(1).map(str::to_owned),
            lsb: software::lsb(context),
            domain: fqdn.split_once('.').unwrap_or_default().1.to_owned(),
            machine: uname.machine().to_string_lossy().into_owned(),
            machine_id: Some(read("/etc/machine-id")).filter(|id| !id.is_empty()),
            kernel_version: uname.version().to_string_lossy().into_owned(),
            userspace_bits: usize::BITS.to_string(),
            virtualization_type: virtualization_type.to_owned(),
            virtualization_role: virtualization_role.to_owned(),
            product_name: machine::firmware("product_name"),
            product_uuid: machine::firmware("product_uuid"),
            product_serial: machine::firmware("product_serial"),
            system_vendor: machine::firmware("sys_vendor"),
            processor_count: sockets,
            processor_cores: cores,
            processor_threads_per_core: threads,
            processor_nproc: std::thread::available_parallelism().map_or(processors, usize::from),
            memfree_mb: machine::mebibytes(&meminfo, "MemFree"),
            swaptotal_mb: machine::mebibytes(&meminfo, "SwapTotal"),
            swapfree_mb: machine::mebibytes(&meminfo, "SwapFree"),
            uptime_seconds: read("/proc/uptime")
                .split('.')
                .next()
                .and_then(|it| it.parse().ok())
                .unwrap_or(0),
            by_interface: interfaces
                .iter()
                .map(|name| (name.replace('-', "_"), network.interface(name)))
                .collect(),
            dns: names::dns(&read("/etc/resolv.conf")),
            date_time: software::date_time(&jiff::Zoned::now()),
            env: std::env::vars_os().map(|(name, value)| (text(name), text(value))).collect(),
            user_gid: rustix::process::getegid().as_raw(),
            user_gecos: column(4),
            user_shell: column(6),
            python_version: software::python_version(context),
            fips: read("/proc/sys/crypto/fips_enabled") == "1",
            apparmor: AppArmor { status: if has_apparmor { "enabled" } else { "disabled" }.to_owned() },
            pkg_mgr: platform::package_manager(&distribution.family).to_owned(),
            service_mgr: platform::service_manager().to_owned(),
            is_atomic: platform::is_atomic(),
            distribution_major_version: distribution.major_version().to_owned(),
            distribution: distribution.name,
            distribution_version: distribution.version,
            distribution_release: distribution.release,
            os_family: distribution.family,
            hostname: nodename.split('.').next().unwrap_or_default().to_owned(),
            fqdn,
            nodename: nodename.into_owned(),
            architecture: uname.machine().to_string_lossy().into_owned(),
            system: uname.sysname().to_string_lossy().into_owned(),
            kernel: uname.release().to_string_lossy().into_owned(),
            default_ipv4: network.default_ipv4(&read("/proc/net/route")),
            default_ipv6: network.default_ipv6(&read("/proc/net/ipv6_route")),
            all_ipv4_addresses: network.addresses(IpAddr::is_ipv4),
            all_ipv6_addresses: network.addresses(IpAddr::is_ipv6),
            interfaces,
            processor_vcpus: processors,
            memtotal_mb: machine::mebibytes(&meminfo, "MemTotal"),
            mounts: mounts::measure(mounts::parse(&platform::mounts::table())),
            user_dir: accounts::home(context, user.as_deref()).unwrap_or_default(),
            user_id: user.unwrap_or_else(|| uid.to_string()),
            user_uid: uid,
            selinux: selinux(&read("/sys/fs/selinux/enforce"), &read("/etc/selinux/config")),
            local: store::read_all(&self.fact_path),
            ..Facts::default()
        }))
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
