//! The kernel's and the system's settings, and pip: their dry runs and refusals. The differential cases have the rest.

use crate::converge::{Converge, assert_says, diff};
use crate::harness::{Family, Lab};

const KERNEL_MODULES: &str = include_str!("differential/cases/kernel.sh");
const NETWORK_PARAMETERS: &str = include_str!("differential/cases/system.sh");
const WHEELS: &str = include_str!("differential/cases/pip.sh");

#[test]
fn parameters_mounts_and_modules_are_set_now_and_for_the_next_boot() {
    let lab = Lab::of(1).family(Family::Python).boot();
    let snapshot = "grep -rs . /etc/{sysctl.conf,fstab,mod*.d} /proc/sys/net/ipv4/ip_default_ttl /sys/module
        grep /srv /proc/mounts; ls /srv";
    let it = Converge { lab: &lab, host: lab.host(1), snapshot };
    let host = &it.host;
    host.sh(&format!("set -e; cd /srv\n{NETWORK_PARAMETERS}\n{KERNEL_MODULES}"));

    it.changes(r#"sysctl("net.ipv4.ip_default_ttl", value=70)"#);
    host.sh("echo 64 >/proc/sys/net/ipv4/ip_default_ttl");
    let drifted = it.changes(r#"sysctl("net.ipv4.ip_default_ttl", value=70)"#);
    assert_eq!(diff(&drifted), "net.ipv4.ip_default_ttl: 64 => net.ipv4.ip_default_ttl: 70");
    assert_says(
        &it.harmless(r#"sysctl("net.ipv4.ip_default_ttl", value=999)"#, &[], "ignored"),
        "cannot set",
    );
    it.refuses(r#"sysctl("net.ipv4.none", value=1)"#, "the kernel has no parameter");
    it.refuses(r#"sysctl("net.ipv4.ip_default_ttl", value="1\nnet.x=1")"#, "cannot hold a line break");

    let tmpfs = |rest: &str| format!(r#"mount("/srv/a b", fstype="tmpfs", state="mounted", {rest})"#);
    assert_says(&it.harmless(&tmpfs(r#"src="one", opts="nonsense""#), &[], "ignored"), "mount exited");
    it.changes(&tmpfs(r#"src="one", opts="size=1m,noexec""#));
    it.changes(&tmpfs(r#"src="one", opts="size=2m""#));
    assert_eq!(host.sh("findmnt -no SOURCE,SIZE,VFS-OPTIONS '/srv/a b' | xargs"), "one 2M rw,relatime");
    it.changes(&tmpfs(r#"src="two""#));
    host.sh("touch '/srv/a b/kept'; ln -s / /root/top; useradd --home-dir /srv --no-create-home lodger");
    for removal in [
        r#"file("/srv/a b", state="absent")"#,
        r#"file("/root/top/srv", state="absent")"#,
        r#"archive("/srv", dest="/root/srv.tgz", remove=true)"#,
        r#"user("lodger", state="absent", remove=true, force=true)"#,
    ] {
        it.harmless(removal, &[], "ignored");
    }
    it.refuses(r#"file("/srv", state="absent")"#, "/srv/a b is a mount point");
    host.sh("test -e '/srv/a b/kept'");
    assert_eq!(host.sh("umount '/srv/a b'; mount -a; findmnt -no SOURCE '/srv/a b'"), "two");
    it.refuses(
        r#"mount("/srv/a b", src="three", fstype="tmpfs", state="ephemeral")"#,
        "something other than",
    );
    it.changes(r#"mount("/srv/a b", state="absent")"#);
    assert!(!host.succeeds("test -e '/srv/a b' || grep srv /etc/fstab"));

    host.sh("echo 'options lab_one a=0' >/etc/modprobe.d/old.conf");
    it.changes(r#"modprobe("lab-one", params="a=1 b=2", persistent="present")"#);
    let files = "cat /etc/modules-load.d/lab-one.conf /etc/modprobe.d/{lab-one,old}.conf";
    assert_eq!(host.sh(files), "lab-one\noptions lab-one a=1 b=2\n#options lab_one a=0");
    assert_eq!(host.sh("grep lab_one /srv/loaded"), "lab_one a=1 b=2");
    it.changes(r#"modprobe("lab_one", state="absent", persistent="absent")"#);
    assert_eq!(host.sh(files), "#lab-one\n#options lab-one a=1 b=2\n#options lab_one a=0");
    it.refuses(r#"modprobe("missing", persistent="present")"#, "Module missing not found");
}

#[test]
fn the_name_the_zone_and_an_alternative_change_as_predicted() {
    let lab = Lab::of(1).family(Family::Debian).boot();
    let snapshot = "uname -n; cat /etc/hostname; readlink /etc/localtime /etc/alternatives/tool; true";
    let it = Converge { lab: &lab, host: lab.host(1), snapshot };
    it.refuses(r#"hostname("a b")"#, "cannot be a host's name");
    it.changes(r#"hostname("one.lab.test")"#);
    let calls =
        [r#"assert(host.facts.hostname == "one")"#, r#"hostname("two")"#, "debug(host.facts.hostname)"];
    assert_eq!(it.play(&calls).run().exits(0).step("host1", "2")["message"], "two");

    // With that capability, a new zone would move the clock of the machine that runs the tests.
    assert!(!it.host.succeeds("(( 0x$(awk '/CapBnd/ {print $2}' /proc/1/status) >> 25 & 1 ))"));
    it.changes(r#"timezone("Asia/Tokyo")"#);
    assert_eq!(it.host.sh("date +%z"), "+0900");
    it.refuses(r#"timezone("../../../etc/passwd")"#, "has no time zone");

    it.refuses(r#"alternatives("tool", path="/usr/bin/true")"#, "`link` is needed");
    it.changes(r#"alternatives("tool", path="/usr/bin/true", link="/usr/local/bin/tool")"#);
    it.changes(r#"alternatives("tool", path="/usr/bin/false", priority=60, state="auto")"#);
    assert!(!it.host.succeeds("tool"));
}

#[test]
fn pip_predicts_what_it_does_in_an_environment() {
    let lab = Lab::of(1).family(Family::Python).boot();
    let it = Converge { lab: &lab, host: lab.host(1), snapshot: "find /srv -name '*.dist-info'" };
    it.host.sh(&format!("set -e\n{WHEELS}"));
    // The host's pip serves, as giving the environment its own takes seconds.
    let pip = |rest: &str| {
        format!(
            r#"pip({rest}, virtualenv="/srv/env", virtualenv_command="python3 -m venv --without-pip", virtualenv_site_packages=true)"#
        )
    };
    it.harmless(&pip(r#""lab-one""#), &["--check"], "changed");
    assert_eq!(it.step(&pip(r#""lab-one", version="1.0", umask="0077""#), &[])["status"], "changed");
    assert_eq!(it.host.sh("stat -c %a /srv/env/lib/*/site-packages/lab_one.py"), "600");
    assert_eq!(diff(&it.changes(&pip(r#""lab_one", state="latest""#))), "lab-one: 1.0 => lab-one: 2.0");
    it.refuses(&pip(r#""--pre""#), "is an option");
}
