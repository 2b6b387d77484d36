//! Repositories and their keys, judged by whether apt and rpm then accept what was signed.

use crate::converge::{Converge, assert_says};
use crate::harness::{Family, Host, Lab};

/// Leaves a new key in /srv/key.asc and /srv/key.gpg, and returns its fingerprint.
fn make_key(host: &Host) -> String {
    host.sh("set -e; gpg --quiet --batch --passphrase '' --quick-generate-key lab ed25519
        gpg --export --armor >/srv/key.asc; gpg --export >/srv/key.gpg
        gpg --list-keys --with-colons | awk -F: '/^fpr/ { print $10 }'")
}

#[test]
fn apt_takes_a_signed_repository_only_with_its_key() {
    let lab = Lab::of(1).family(Family::Debian).boot();
    let snapshot = "find /etc/apt -type f -size +0 | sort | xargs sha1sum";
    let it = Converge { lab: &lab, host: lab.host(1), snapshot };
    let fingerprint = make_key(&it.host);
    it.host.sh(r#"set -e; rm /etc/apt/sources.list.d/lab.list; cd /srv/repo
        printf 'Date: %s\nSHA256:\n %s %s Packages\n' "$(date -Ru)" $(sha256sum <Packages | cut -c-64) $(stat -c %s Packages) |
        gpg --clearsign >InRelease"#);

    let source = r#"apt_repository("deb file:///srv/repo ./")"#;
    assert_says(&it.harmless(source, &[], "ignored"), "the source was taken back");
    it.refuses(r#"apt_repository("a/b")"#, "is not a line of the form");
    it.refuses(r#"apt_repository("ppa:a/../b")"#, "cannot be a PPA's");
    it.refuses(r#"apt_key("file:///srv/key.asc", id="0123456789ABCDEF")"#, "does not hold the key");
    it.refuses(r#"apt_key(file="/etc/hostname")"#, "holds no OpenPGP public key");
    let added = it.changes(r#"apt_key("file:///srv/key.asc")"#);
    assert_eq!(added["result"]["key_id"], fingerprint[24..]);
    it.changes(source);
    it.changes(r#"apt("lab-alpha")"#);
    it.changes(&format!(r#"apt_key(id="0x{fingerprint}", state="absent")"#));
    it.changes(r#"apt_repository("deb  file:///srv/repo ./ # old", state="absent")"#);

    for key in [r#""file:///srv/key.gpg""#.to_owned(), format!("{:?}", it.host.sh("cat /srv/key.asc"))] {
        it.changes(&format!(
            r#"deb822_repository("Lab", uris="file:/srv/repo", suites="./", signed_by={key})"#
        ));
        it.host.sh("rm -f /var/lib/apt/lists/_*; apt-get -qq update --error-on=any; apt-cache show lab-beta");
    }
    it.refuses(
        r#"deb822_repository("Lab", uris="a\nTrusted: yes", suites="./")"#,
        "cannot hold a line break",
    );
    it.changes(r#"deb822_repository("Lab", state="absent")"#);
    assert_eq!(it.host.sh("find /etc/apt/{keyrings,sources.list.d} -type f"), "");

    it.changes(r#"apt(deb="file:///srv/repo/lab-gamma_1.2.0.deb")"#);
    it.changes(r#"dpkg_selections("lab-gamma", selection="hold")"#);
    it.refuses(r#"dnf("lab-beta")"#, "this host's package manager is apt");
}

#[test]
fn rpm_gets_only_the_expected_key_and_dnf_reads_the_repository() {
    let lab = Lab::of(1).boot();
    let it = Converge { lab: &lab, host: lab.host(1), snapshot: "rpm -qa; grep -r . /etc/yum.repos.d; true" };
    let fingerprint = make_key(&it.host);
    it.refuses(r#"rpm_key("/srv/key.asc", fingerprint="0123456789ABCDEF")"#, "is not in `fingerprint`");
    it.changes(&format!(r#"rpm_key("file:///srv/key.gpg", fingerprint="{fingerprint}")"#));
    it.keeps(r#"rpm_key("/srv/key.asc")"#);
    it.changes(&format!(r#"rpm_key("{}", state="absent")"#, &fingerprint[32..]));

    it.changes(r#"yum_repository("lab", state="absent")"#);
    it.refuses(r#"yum_repository("a]", description="A", baseurl="x")"#, "cannot be the ID");
    it.refuses(r#"yum_repository("a", description="A\n [b]", baseurl="x")"#, "may start with [");
    it.changes(r#"yum_repository("own", description="A\nB", baseurl="file:///srv/repo", gpgcheck=false)"#);
    assert_eq!(it.step(r#"yum("lab-alpha")"#, &[])["result"]["results"][0], "Installed: lab-alpha-2.0.0-1");
}
