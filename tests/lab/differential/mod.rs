//! Playbooks that Ansible and rollplay must run alike. docs/testing.md says how to write one.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

pub mod ansible;
mod case;
mod control_flow;
mod tasks;

pub use case::Case;

use crate::harness::Family;

/// The test of `cases/NAME.yml`. Calls of [`Case`]'s methods may follow the name.
#[macro_export]
macro_rules! case {
    ($name:ident $(, $($settings:tt)*)?) => {
        #[test]
        fn $name() {
            $crate::differential::Case::named(stringify!($name))$($($settings)*)?.check();
        }
    };
}

case!(apt, .family(Family::Python).watch("/etc/apt/sources.list.d").watch("/etc/apt/keyrings").probe("dpkg -l 'lab-*'"));
case!(dnf, .probe("rpm -qa | sort"));
case!(facts, .family(Family::Python).watch("/etc/hostname"));
case!(jinja);
case!(pip, .family(Family::Python).probe("ls /usr/local/lib/python3*/dist-packages"));
case!(
    system,
    .family(Family::Python)
        .probe("sysctl net.ipv4.{tcp_fin_timeout,ip_forward,ip_local_port_range}; grep ' /srv' /proc/mounts")
        .probe("update-alternatives --query tool; iptables -S; iptables -t nat -S")
        .probe("systemctl is-enabled app cron; systemctl is-active app")
        .probe("cat /etc/{passwd,group,shadow} | cut -d: -f1,2,4-; find /home -printf '%p %m %u:%g\\n' | sort")
);
case!(commands);
case!(copies);
case!(edits);
case!(git, .probe("cd /srv; for each in behind edited shallow switched tag topic; do git -C $each status -sb; done"));
case!(http);
case!(ini);
case!(logins, .watch("/etc/cron.d").watch("/home/guarded/.ssh").probe("crontab -l; crontab -l -u app"));
case!(paths);
