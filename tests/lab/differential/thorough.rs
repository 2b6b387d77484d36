//! The slowest cases, and those for the parameters that few playbooks use.

use crate::harness::Family;

macro_rules! thorough {
    ($($case:tt)*) => {
        crate::case!(#[ignore = "too slow for every run: `scripts/test --thorough` has it"] $($case)*);
    };
}

thorough!(accounts, .probe("cat /etc/{passwd,group,shadow} | cut -d: -f1,2,4-; id one; id two; crontab -l; ssh-keygen -y -P 'two words' -f /var/tmp/keys/one | cut -c-19"));
thorough!(apt, .family(Family::Python).watch("/etc/apt/sources.list.d").watch("/etc/apt/keyrings").probe("dpkg -l 'lab-*'"));
thorough!(apt_options, .family(Family::Python).watch("/etc/apt/sources.list.d").probe("dpkg -l 'lab-*'; ls /var/cache/apt/archives"));
thorough!(archives);
thorough!(attributes, .probe("lsattr /srv/*.txt"));
thorough!(checkouts);
thorough!(commands);
thorough!(controller);
thorough!(dnf, .probe("rpm -qa | sort"));
thorough!(dnf_options, .probe("rpm -qa | sort"));
thorough!(downloads, .family(Family::Python));
thorough!(firewalld, .family(Family::Python).watch("/etc/firewalld/zones").probe("firewall-cmd --list-all-zones"));
thorough!(git, .probe("cd /srv; for each in behind edited shallow switched tag topic; do git -C $each status -sb; done"));
thorough!(http);
thorough!(ini);
thorough!(kernel, .family(Family::Python).watch("/etc/modprobe.d").watch("/etc/modules-load.d").watch("/etc/selinux"));
thorough!(logins, .watch("/etc/cron.d").watch("/home/guarded/.ssh").probe("crontab -l; crontab -l -u app"));
thorough!(machine, .family(Family::Python).probe("readlink /etc/localtime; ls /etc/systemd/system"));
thorough!(pip, .family(Family::Python).probe("ls /usr/local/lib/python3*/dist-packages"));
thorough!(ppa, .family(Family::Python).watch("/etc/apt/sources.list.d").probe("gpg --show-keys /etc/apt/trusted.gpg 2>&1 | grep uid"));
thorough!(rules, .family(Family::Python).probe("for table in filter nat mangle; do iptables -t $table -S; done; ip6tables -S"));
thorough!(
    system,
    .family(Family::Python)
        .probe("sysctl net.ipv4.{tcp_fin_timeout,ip_forward,ip_local_port_range}; grep ' /srv' /proc/mounts")
        .probe("update-alternatives --query tool; iptables -S; iptables -t nat -S")
        .probe("systemctl is-enabled app cron; systemctl is-active app")
        .probe("cat /etc/{passwd,group,shadow} | cut -d: -f1,2,4-; find /home -printf '%p %m %u:%g\\n' | sort")
);
thorough!(virtualenvs, .family(Family::Python).probe("cd /opt/envs; grep system-site */pyvenv.cfg; stat -c '%n %a' */lib/*/site-packages/*lab*"));
