use std::fs;

use super::{hold, on, waits_for};
use crate::converge::{Converge, assert_says, diff};
use crate::harness::{Family, Lab};

/// Adds a package without files to the host's second repository, `extra`, which is disabled and signs nothing.
fn publish(it: &Converge, name: &str, version: &str, tags: &str) {
    let spec = format!(
        "Name: {name}\nVersion: {version}\nRelease: 1\nSummary: Test\nLicense: None\nBuildArch: noarch\n{tags}\n%description\n%files\n"
    );
    it.lab.write("test.spec", spec);
    let build = r#"rpmbuild -bb test.spec -D "_topdir $PWD" -D "_dbpath $PWD/db" -D "_rpmfilename test.rpm""#;
    it.lab.try_sh(build).exits(0);
    it.host.sh("mkdir -p /srv/extra");
    let rpm = fs::read(it.lab.path("RPMS/test.rpm")).unwrap();
    it.host.write(&format!("/srv/extra/{name}-{version}.rpm"), rpm);
    it.host.write(
        "/etc/yum.repos.d/extra.repo",
        "[extra]\nname=Extra\nbaseurl=file:///srv/extra\nenabled=0\ngpgcheck=1\n",
    );
    it.host.sh("createrepo_c --quiet /srv/extra");
}

#[test]
fn rpm_forms_and_repositories() {
    let lab = Lab::of(1).boot();
    let it = on(&lab, Family::RedHat);
    let long = "lab-a-name-so-long-that-its-row-in-the-table-has-to-wrap";

    assert_eq!(diff(&it.changes(r#"package("lab-alpha-1.2*")"#)), "=> lab-alpha 1.2.0-1");
    assert_eq!(diff(&it.changes(r#"package("/usr/bin/lab-beta")"#)), "=> lab-beta 2.0.0-1");
    it.refuses(r#"package("lab-gamma", disablerepo="*")"#, "no enabled repositories");

    publish(&it, long, "1", "Epoch: 2\nProvides: lab-virtual\nObsoletes: lab-beta < 3");
    it.refuses(r#"package("lab-virtual")"#, "lab-virtual");
    assert_says(&it.harmless(r#"package("lab-virtual", enablerepo="extra")"#, &[], "ignored"), "GPG");
    let replaced =
        it.changes(r#"package("lab-virtual", enablerepo="extra", disablerepo="*", disable_gpg_check=true)"#);
    assert_eq!(diff(&replaced), format!("lab-beta 2.0.0-1 => {long} 2:1-1"));

    publish(&it, "lab-picky", "1", "Requires: lab-alpha = 1.0.0");
    let picky = r#"package("lab-picky", enablerepo="extra", disable_gpg_check=true, update_cache=true"#;
    it.refuses(&format!("{picky})"), "would downgrade lab-alpha");
    it.changes(&format!("{picky}, allow_downgrade=true)"));
    it.refuses(r#"package("lab-alpha", state="latest")"#, "lab-picky");
    assert_eq!(
        diff(&it.changes(r#"package("lab-alpha", state="absent")"#)),
        "lab-alpha 1.0.0-1, lab-picky 1-1 =>"
    );

    it.host.sh("cd /srv/repo; echo '<comps><group><id>tools</id><name>Lab Tools</name><packagelist>
        <packagereq type=\"mandatory\">lab-gamma</packagereq></packagelist></group></comps>' >comps.xml
        rm -r repodata; createrepo_c --quiet --groupfile comps.xml .");
    let group = it.changes(r#"package("@Lab Tools", update_cache=true)"#);
    assert_eq!(diff(&group), "=> lab-alpha 2.0.0-1, lab-gamma 2.0.0-1");
    it.changes(r#"package("@tools", state="absent")"#);
    it.changes(r#"package("file:///srv/repo/lab-gamma_1.2.0.rpm")"#);
}

#[test]
fn dnfs_and_rpms_locks_are_waited_for() {
    let lab = Lab::of(1).boot();
    let it = on(&lab, Family::RedHat);
    // Its script runs while its installer holds the lock.
    publish(
        &it,
        "lab-slow",
        "1",
        "%pre -p <lua>\nio.open('/run/holding', 'w'):close()\nwhile posix.access('/run/holding') do posix.sleep(1) end\n",
    );
    let holder = hold(&it, "dnf -y install /srv/extra/lab-slow-1.rpm");
    assert_eq!(diff(&waits_for(&it, holder, r#"package("lab-alpha")"#)), "=> lab-alpha 2.0.0-1");
    let holder = hold(&it, "rpm --reinstall /srv/extra/lab-slow-1.rpm");
    assert_eq!(diff(&waits_for(&it, holder, r#"package("lab-beta")"#)), "=> lab-beta 2.0.0-1");
}

/// The lab has no yum 3, but dnf 4 understands the commands that are sent to it.
#[test]
fn a_host_with_only_yum_gets_yums_commands() {
    let lab = Lab::of(1).boot();
    let it = on(&lab, Family::RedHat);
    it.host.sh("cp --remove-destination /usr/bin/dnf /usr/bin/yum; rm /usr/bin/dnf");
    let installed = it.changes(r#"package("lab-alpha", version="1", update_cache=true)"#);
    assert_eq!(
        [diff(&installed).as_str(), installed["result"]["manager"].as_str().unwrap()],
        ["=> lab-alpha 1.10.0-1", "yum"]
    );
    it.changes(r#"package("lab-alpha-1.2.0", allow_downgrade=true)"#);
    assert_eq!(it.keeps(r#"package_info("lab-nothing")"#)["installed"], false);
}
