use std::net::IpAddr;

use super::network::{self, Network};
use super::{Args, Facts, Selinux, mounts};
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
        Ok(Done::unchanged(Facts {
            pkg_mgr: platform::package_manager(&distribution.family).to_owned(),
            service_mgr: platform::service_manager().to_owned(),
            is_atomic: platform::is_atomic(),
            distribution_major_version: distribution.major_version().to_owned(),
            distribution: distribution.name,
            distribution_version: distribution.version,
            distribution_release: distribution.release,
            os_family: distribution.family,
            hostname: nodename.split('.').next().unwrap_or_default().to_owned(),
            fqdn: network::full_name(&nodename, &read("/etc/hosts")).to_owned(),
            nodename: nodename.into_owned(),
            architecture: uname.machine().to_string_lossy().into_owned(),
            system: uname.sysname().to_string_lossy().into_owned(),
            kernel: uname.release().to_string_lossy().into_owned(),
            default_ipv4: network.default_ipv4(&read("/proc/net/route")),
            default_ipv6: network.default_ipv6(&read("/proc/net/ipv6_route")),
            all_ipv4_addresses: network.addresses(IpAddr::is_ipv4),
            all_ipv6_addresses: network.addresses(IpAddr::is_ipv6),
            interfaces: network::interface_names(&read("/proc/net/dev")),
            processor_vcpus: count_processors(&read("/proc/stat")),
            memtotal_mb: total_memory_kib(&read("/proc/meminfo")).unwrap_or(0) / 1024,
            mounts: mounts::measure(mounts::parse(&read("/proc/self/mounts"))),
            user_dir: accounts::home(context, user.as_deref()).unwrap_or_default(),
            user_id: user.unwrap_or_else(|| uid.to_string()),
            user_uid: uid,
            selinux: selinux(&read("/sys/fs/selinux/enforce"), &read("/etc/selinux/config")),
            local: store::read_all(&self.fact_path),
        }))
    }
}

fn count_processors(stat: &str) -> usize {
    stat.lines().filter(|line| line.starts_with("cpu") && !line.starts_with("cpu ")).count().max(1)
}

fn total_memory_kib(meminfo: &str) -> Option<u64> {
    meminfo.lines().find_map(|line| line.strip_prefix("MemTotal:"))?.split_whitespace().next()?.parse().ok()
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

    #[test]
    fn the_sum_of_processors_is_not_one_of_them() {
        assert_eq!(count_processors("cpu  9 9\ncpu0 4 4\ncpu1 5 5\nctxt 7"), 2);
    }

    #[test]
    fn selinux_reports_the_running_and_the_configured_mode() {
        let config = "# SELINUX= takes one of three values\nSELINUX=enforcing\nSELINUXTYPE=targeted\n";
        assert_eq!(json!(selinux("", config)), json!({"status": "disabled"}));
        assert_eq!(
            json!(selinux("0", config)),
            json!({"status": "enabled", "mode": "permissive", "config_mode": "enforcing", "type": "targeted"})
        );
    }
}
