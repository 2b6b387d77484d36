//! `selinux`, with scripts in place of `getenforce` and `setenforce`: no lab host has a policy.

use crate::converge::Converge;
use crate::harness::Lab;

#[test]
fn the_mode_is_set_now_and_for_the_next_boot() {
    let lab = Lab::of(1).boot();
    let it = Converge { lab: &lab, host: lab.host(1), snapshot: "cat /etc/selinux/config /run/mode; true" };
    let host = &it.host;
    host.write("/usr/local/bin/getenforce", "#!/bin/sh\ncat /run/mode\n");
    host.write(
        "/usr/local/bin/setenforce",
        "#!/bin/sh\n{ [ $1 = 1 ] && echo Enforcing || echo Permissive; } >/run/mode\n",
    );
    host.sh(
        "chmod +x /usr/local/bin/?etenforce; mkdir -p /etc/selinux/targeted/policy; echo Disabled >/run/mode",
    );
    it.refuses(r#"selinux("enforcing")"#, "install the host's SELinux policy");

    host.write("/etc/selinux/config", "# SELINUX=x\nSELINUX=disabled\nSELINUXTYPE=targeted\n");
    it.refuses(r#"selinux("enforcing", policy="mls")"#, "is not installed");
    assert_eq!(it.changes(r#"selinux("permissive")"#)["result"]["reboot_required"], true);
    host.sh("echo Permissive >/run/mode");
    assert_eq!(it.changes(r#"selinux("enforcing")"#)["result"]["reboot_required"], false);
    assert_eq!(host.sh(it.snapshot), "# SELINUX=x\nSELINUX=enforcing\nSELINUXTYPE=targeted\nEnforcing");
    assert_eq!(it.changes(r#"selinux("disabled")"#)["result"]["reboot_required"], true);
    assert_eq!(host.sh("getenforce"), "Permissive");
}
