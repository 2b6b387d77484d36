//! What holds for every manager.

use serde_json::json;

use super::on;
use crate::converge::{assert_says, diff};
use crate::harness::{Family, Lab};

#[test]
fn versions_with_dnf() {
    versions(Family::RedHat);
}

#[test]
fn versions_with_apt() {
    versions(Family::Debian);
}

#[test]
fn lists_with_dnf() {
    lists(Family::RedHat);
}

#[test]
fn lists_with_apt() {
    lists(Family::Debian);
}

fn versions(family: Family) {
    let lab = Lab::of(1).family(family).boot();
    let it = on(&lab, family);
    let host = &it.host;

    assert_eq!(diff(&it.changes(r#"package("lab-alpha", version="1.0")"#)), "=> lab-alpha 1.0.0-1");
    host.sh("echo edited >/etc/lab-alpha.conf");
    it.keeps(r#"package("lab-alpha", version="1")"#);
    it.refuses(r#"package("lab-alpha", version="1.1")"#, "they offer 1.0.0-1, 1.2.0-1, 1.10.0-1, 2.0.0-1");
    let upgrade = it.changes(r#"package("lab-alpha", version="1", state="latest")"#);
    assert_eq!(
        upgrade["result"]["upgraded"],
        json!([{"name": "lab-alpha", "before": "1.0.0-1", "after": "1.10.0-1"}])
    );
    assert_eq!(host.sh("lab-alpha; cat /etc/lab-alpha.conf"), "1.10.0\nedited");

    let info = it.keeps(r#"package_info("lab-alpha")"#);
    assert_eq!(
        json!([info["installed"], info["version"], info["full_version"]]),
        json!([true, "1.10.0", "1.10.0-1"])
    );
    let versions = ["1.0.0", "1.2.0", "1.10.0", "2.0.0"]
        .map(|it| json!({"version": it, "full_version": format!("{it}-1")}));
    assert_eq!(info["available"], json!(versions));
    let unknown = it.keeps(r#"package_info("lab-alph.", also=["lab-beta", "lab-alpha"], update_cache=true)"#);
    let [beta, alpha] = [&unknown["also"][0], &unknown["also"][1]];
    assert_eq!(json!([beta["installed"], alpha["version"]]), json!([false, "1.10.0"]));
    assert_eq!([&beta["available"], &alpha["available"]], [&info["available"]; 2]);
    assert_eq!(
        json!([unknown["installed"], unknown["version"], unknown["available"]]),
        json!([false, null, []])
    );

    it.refuses(r#"package("lab-alpha=1.2.0-1")"#, "would downgrade lab-alpha from 1.10.0-1 to 1.2.0-1");
    let downgrade = it.changes(r#"package("lab-alpha", version="0:1.2.0-1", allow_downgrade=true)"#);
    assert_eq!(downgrade["result"]["downgraded"][0]["after"], "1.2.0-1");
    it.refuses(r#"package("lab-alpha", version="1.2.0-2", allow_downgrade=true)"#, "they offer 1.0.0-1");
    it.keeps(r#"package("lab-alpha", version="2", state="absent")"#);
    assert_eq!(diff(&it.changes(r#"package("lab-alpha >= 1.3")"#)), "lab-alpha 1.2.0-1 => lab-alpha 2.0.0-1");

    let file = format!("/srv/repo/lab-beta_1.2.0.{}", if family == Family::RedHat { "rpm" } else { "deb" });
    let odd_path = file.replace("/srv/repo/", "/root/-my [1] ");
    host.sh(&format!("cp {file} '{odd_path}'"));
    assert_eq!(diff(&it.changes(&format!("package('{odd_path}')"))), "=> lab-beta 1.2.0-1");
    it.refuses(&format!("package('{}')", file.replace("1.2.0", "1.0.0")), "allow_downgrade");
    it.refuses(&format!("package('{}')", file.replace("1.2.0", "9")), "No such file");

    // A request that is met needs neither the repository nor root.
    host.sh("mv /srv/repo /srv/away; rm -rf /var/cache/dnf/* /var/lib/apt/lists/*_*");
    let user = ["-e", "ansible_user=app"];
    it.harmless(r#"package(["lab-alpha=2", "lab-beta"])"#, &user, "ok");
    assert_says(&it.harmless(r#"package("lab-beta", state="absent")"#, &user, "ignored"), "become");
    host.sh("test ! -d /etc/yum.repos.d || echo skip_if_unavailable=True >>/etc/yum.repos.d/lab.repo");
    let unreadable = if family == Family::RedHat { "repo 'lab'" } else { "/srv/repo" };
    assert_says(&it.step(r#"package_info("lab-alpha")"#, &[]), unreadable);
    assert_says(&it.step(r#"package_info("lab-alpha", update_cache=true)"#, &[]), unreadable);
    host.sh("mv /srv/away /srv/repo");
    assert_eq!(it.step(r#"package_info("lab-alpha")"#, &user)["result"]["available"], json!(versions));
}

fn lists(family: Family) {
    let lab = Lab::of(1).family(family).boot();
    let it = on(&lab, family);
    let host = &it.host;

    it.keeps("package([])");
    it.refuses(r#"package(["lab-beta", "lab-nothing"])"#, "lab-nothing");
    it.refuses(r#"package("--version")"#, "is not a package name");
    it.refuses(r#"package("*", state="absent")"#, "only with state=\"latest\"");
    it.refuses(r#"package("lab-gamma", exclude="lab-al*")"#, "lab-alpha");
    let ready = it.keeps(r#"package("lab-gamma", download_only=true)"#);
    assert_eq!(
        [&ready["downloaded"][0]["name"], &ready["downloaded"][1]["name"]],
        ["lab-alpha", "lab-gamma"]
    );

    let both = it.changes(r#"package("lab-gamma,lab-beta", version="1.2", state="installed")"#);
    assert_eq!(diff(&both), "=> lab-alpha 2.0.0-1, lab-beta 1.2.0-1, lab-gamma 1.2.0-1");
    let all = it.changes(r#"package("*", state="latest", exclude=["lab-gamma"])"#);
    assert_eq!(diff(&all), "lab-beta 1.2.0-1 => lab-beta 2.0.0-1");
    it.refuses(r#"package("lab-alpha", state="absent", exclude="lab-gamma")"#, "lab-gamma");
    assert_eq!(diff(&it.changes(r#"package("lab-b*", state="removed")"#)), "lab-beta 2.0.0-1 =>");
    let mixed = it.changes(r#"package("lab-*", state="latest")"#);
    assert_eq!(diff(&mixed), "lab-gamma 1.2.0-1 => lab-beta 2.0.0-1, lab-gamma 2.0.0-1");
    assert_eq!(diff(&it.changes(r#"package("lab-gamma", state="absent")"#)), "lab-gamma 2.0.0-1 =>");
    assert_eq!(host.sh("cd /usr/bin; echo lab-*"), "lab-alpha lab-beta");

    assert_eq!(it.step("package(update_cache=true)", &[])["result"]["cache_updated"], true);
    assert_eq!(it.keeps("package(cache_valid_time=1h)")["cache_updated"], false);
    host.sh("touch -c -d '2 hours ago' /var/lib/apt/lists /var/cache/dnf/rollplay-refreshed");
    assert_eq!(it.keeps("package(cache_valid_time=3600)")["cache_updated"], true);

    host.sh("touch /run/ostree-booted");
    it.refuses(r#"package("lab-gamma")"#, "this host is atomic");
    host.sh("rm /run/ostree-booted; rm -f /usr/bin/{apt-get,dnf,yum}; touch /usr/bin/zypper");
    it.refuses(r#"package("lab-gamma")"#, "this host uses zypper");
}
