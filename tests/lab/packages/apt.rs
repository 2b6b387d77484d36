use super::{hold, on, waits_for};
use crate::converge::{Converge, assert_says, diff};
use crate::harness::{Family, Lab, wait_until};

const SLOW: &str =
    "test -e /run/hurry && exit; touch /run/holding; while test -e /run/holding; do sleep 0.05; done";

/// Adds a package without files to the host's repository. The host's index does not learn of it.
fn publish(it: &Converge, name: &str, version: &str, fields: &str, postinst: &str) {
    it.host.sh("mkdir -p /root/build/DEBIAN");
    let control = format!(
        "Package: {name}\nVersion: {version}\nArchitecture: all\nMaintainer: lab\n{fields}Description: Test\n"
    );
    it.host.write("/root/build/DEBIAN/control", control);
    it.host.write("/root/build/DEBIAN/postinst", format!("#!/bin/sh\n{postinst}\n"));
    it.host.sh(&format!(
        "cd /srv/repo; file={name}_{}.deb; chmod +x /root/build/DEBIAN/postinst; dpkg-deb --build /root/build $file
         {{ cat /root/build/DEBIAN/control; echo Filename: ./$file; echo Size: $(stat -c %s $file)
            echo SHA256: $(sha256sum <$file | cut -d' ' -f1); echo; }} >$file.index
         cat ./*.index >Packages",
        version.replace(':', "_")
    ));
}

#[test]
fn debian_forms_and_indexes() {
    let lab = Lab::of(1).family(Family::Debian).boot();
    let it = on(&lab, Family::Debian);
    let host = &it.host;
    // Unlike `file:`, this makes apt keep its own copies of the index and the packages.
    host.sh("sed -i s/file:/copy:/ /etc/apt/sources.list.d/lab.list; apt-get -qq update");

    publish(&it, "lab-c++", "2:1.4+dfsg-3", "Provides: lab-virtual, lab-beta\n", "");
    it.refuses(r#"package("lab-virtual")"#, "update_cache=true");
    let index = || host.sh("cat /var/lib/apt/lists/*Packages*| cksum");
    let stale = index();
    it.harmless(r#"package("lab-virtual", update_cache=true)"#, &["--check"], "changed");
    assert_eq!(index(), stale);
    assert_eq!(diff(&it.changes(r#"package("lab-virtual", update_cache=true)"#)), "=> lab-c++ 2:1.4+dfsg-3");
    assert_eq!(it.keeps(r#"package_info("lab-c++")"#)["version"], "1.4");
    it.keeps(&format!("package(['lab-c++=1.4', 'awk', 'lab-c++:{}'])", host.sh("dpkg --print-architecture")));
    assert_eq!(diff(&it.changes(r#"package("lab-beta=1.2*")"#)), "=> lab-beta 1.2.0-1");
    it.refuses(r#"package("lab-beta-")"#, "do not offer lab-beta-");
    it.refuses(r#"package("lab-alph.")"#, "do not offer lab-alph.");

    host.sh("apt-mark hold lab-beta");
    it.refuses(r#"package("lab-beta", state="latest")"#, "held packages will be changed");
    host.sh("apt-mark unhold lab-beta");
    it.changes(r#"package("lab-beta", state="absent")"#);
    assert!(host.succeeds("test -e /etc/lab-beta.conf"));
    it.changes(r#"package("lab-beta", state="absent", purge=true)"#);
    assert!(!host.succeeds("test -e /etc/lab-beta.conf"));

    it.harmless(r#"package("lab-alpha", download_only=true)"#, &["--check"], "ok");
    assert_eq!(it.step(r#"package("lab-alpha", download_only=true)"#, &[])["status"], "ok");
    assert!(host.succeeds("ls /var/cache/apt/archives/lab-alpha_2* && ! test -e /usr/bin/lab-alpha"));

    host.sh("sed -i 's/.trusted=yes.//' /etc/apt/sources.list.d/lab.list");
    it.refuses(r#"package("lab-gamma", update_cache=true)"#, "does not have a Release file");
    it.changes(r#"package("lab-gamma", update_cache=true, disable_gpg_check=true)"#);
    assert_says(&it.harmless(r#"package("lab-beta")"#, &[], "ignored"), "unauthenticated packages");
}

#[test]
fn policy_rc_d_holds_services_back_and_is_restored() {
    let lab = Lab::of(1).family(Family::Debian).etcd("3.4").plain().boot();
    let it = on(&lab, Family::Debian);
    let host = &it.host;
    let policies = || host.sh("cd /usr/sbin; grep -H . policy-rc.d* | tr '\\n' ' '");
    let own = "policy-rc.d:#!/bin/sh policy-rc.d:exit 0 ";
    host.sh("printf '#!/bin/sh\\nexit 0\\n' >/usr/sbin/policy-rc.d; chmod +x /usr/sbin/policy-rc.d");

    let invocation = host.invocation("etcd");
    it.changes(r#"package("etcd-server", version="3.5", policy_rc_d=101)"#);
    assert_eq!((host.invocation("etcd"), policies().as_str()), (invocation, own));

    publish(&it, "lab-failing", "1", "", "echo no licence key >&2; exit 1");
    publish(&it, "lab-slow", "1", "", SLOW);
    assert_says(
        &it.step(r#"package("lab-failing", policy_rc_d=101, update_cache=true)"#, &[]),
        "no licence key",
    );
    assert_eq!(policies(), own);
    assert_eq!(it.keeps(r#"package_info("lab-failing")"#)["installed"], false);
    it.changes(r#"package("lab-failing", state="absent")"#);

    let slow = r#"package("lab-slow", policy_rc_d=101)"#;
    let killed = it.play(&[slow]).arg("--reconnect-timeout=0").spawn();
    wait_until("the package's script runs", || host.succeeds("test -e /run/holding"));
    host.sh("apt=$(pgrep -x apt-get); kill -KILL $(ps -o ppid= $apt) $apt $(pgrep -x dpkg)
        touch /run/hurry; rm /run/holding");
    killed.wait().exits(1);
    assert!(policies().contains("exit 101"));
    assert_eq!(it.step(r#"package("etcd-server")"#, &[])["status"], "ok");
    assert_eq!(policies(), own);
    assert_eq!(diff(&it.changes(slow)), "=> lab-slow 1");
}

#[test]
fn dpkgs_lock_is_waited_for() {
    let lab = Lab::of(1).family(Family::Debian).boot();
    let it = on(&lab, Family::Debian);
    publish(&it, "lab-slow", "1", "", SLOW);
    let holder = hold(&it, "dpkg --install /srv/repo/lab-slow_1.deb");
    assert_eq!(diff(&waits_for(&it, holder, r#"package("lab-alpha")"#)), "=> lab-alpha 2.0.0-1");
}
