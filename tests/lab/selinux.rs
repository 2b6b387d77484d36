//! `selinux` and `seboolean`, with scripts in place of the programs that they call: no lab host has a policy.

use crate::converge::{Converge, diff};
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

    host.write("/usr/local/bin/getsebool", "#!/bin/sh\necho \"$1 --> $(cat /run/now)\"\n");
    host.write(
        "/usr/local/bin/semanage",
        "#!/bin/sh\necho \"nfs  ($(cat /run/now) , $(cat /run/boot))  Allow, (a)\"\n",
    );
    host.write(
        "/usr/local/bin/setsebool",
        "#!/bin/sh\n[ $1 != -P ] || { shift; echo $2 >/run/boot; }\necho $2 >/run/now\n",
    );
    host.sh("chmod +x /usr/local/bin/*; echo off | tee /run/now /run/boot");
    let it = Converge { snapshot: "cat /run/now /run/boot", ..it };
    assert_eq!(diff(&it.changes(r#"seboolean("nfs", state=true)"#)), "now: off => now: on");
    assert_eq!(
        diff(&it.changes(r#"seboolean("nfs", state=true, persistent=true)"#)),
        "at boot: off => at boot: on"
    );
}
