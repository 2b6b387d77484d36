//! Playbooks that Ansible and rollplay must run alike. docs/develop/testing.md says how to write one.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

pub mod ansible;
mod case;
mod control_flow;
mod tasks;
mod thorough;

pub use case::Case;

use crate::harness::Family;

/// The test of `cases/NAME.yml`. Calls of [`Case`]'s methods may follow the name.
#[macro_export]
macro_rules! case {
    ($(#[$attribute:meta])* $name:ident $(, $($settings:tt)*)?) => {
        #[test]
        $(#[$attribute])*
        fn $name() {
            $crate::differential::Case::named(stringify!($name))$($($settings)*)?.check();
        }
    };
}

case!(apt, .family(Family::Python).watch("/etc/apt/sources.list.d").watch("/etc/apt/keyrings").probe("dpkg -l 'lab-*'"));
case!(facts, .family(Family::Python).watch("/etc/hostname"));
case!(jinja);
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
case!(http);
case!(logins, .watch("/etc/cron.d").watch("/home/guarded/.ssh").probe("crontab -l; crontab -l -u app"));
case!(paths);
