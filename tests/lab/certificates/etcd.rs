use super::{assert_no_leftovers, hand_over_ca, redeploy, verify_chain};
use crate::harness::{HOLD, Host, Lab, wait_until};

const FILES: [&str; 4] = ["server.crt", "server.key", "peer.crt", "peer.key"];

#[test]
fn members_get_new_certificates_whatever_state_they_are_in() {
    let lab = Lab::of(3).etcd("3.5").boot();
    lab.host(3).sh("systemctl disable --quiet --now etcd && systemctl cat etcd >/etc/systemd/system/etcd_container.service \
         && systemctl enable --quiet --now etcd_container && lab-etcdctl put kept yes");
    nothing_changes_while_a_check_fails(&lab);
    a_reissue_loses_no_write(&lab);
    a_member_that_fails_gets_its_old_files_back(&lab);
    a_fresh_run_finishes_a_killed_one(&lab);
    expired_certificates_are_recovered(&lab);
    an_expired_ca_is_replaced(&lab);
}

fn unit(host: &Host) -> &'static str {
    if host.name == "host3" { "etcd_container" } else { "etcd" }
}

fn files(host: &Host) -> [String; 4] {
    copies(host, "", "")
}

/// The files as they are kept under another root, or with a suffix.
fn copies(host: &Host, root: &str, suffix: &str) -> [String; 4] {
    FILES.map(|name| host.sh(&format!("cat {root}/etc/etcd/{name}{suffix}")))
}

fn add_to_unit(host: &Host, settings: &str) {
    let directory = format!("/run/systemd/system/{}.service.d", unit(host));
    host.sh(&format!("mkdir {directory}"));
    host.write(&format!("{directory}/test.conf"), format!("[Service]\n{settings}\n"));
}

fn restore_unit(host: &Host) {
    host.sh(&format!("rm -r /run/systemd/system/{}.service.d", unit(host)));
}

fn state(lab: &Lab) -> Vec<([String; 4], String)> {
    lab.hosts().map(|host| (files(&host), host.invocation(unit(&host)))).collect()
}

fn assert_serving(lab: &Lab) {
    let ca = lab.host(1).sh("cat /etc/etcd/ca/ca.crt");
    for host in lab.hosts() {
        assert_eq!(host.sh("lab-etcdctl --command-timeout=60s get --print-value-only kept"), "yes");
        assert_eq!(host.sh("cat /etc/etcd/ca.crt"), ca);
        assert!(
            verify_chain(&ca, &host, "/etc/etcd/server.crt")
                && verify_chain(&ca, &host, "/etc/etcd/peer.crt")
        );
        assert_eq!(host.sh("stat --format=%U:%a /etc/etcd/{server,peer}.key | uniq"), "etcd:600");
    }
    assert_no_leftovers(lab);
}

fn nothing_changes_while_a_check_fails(lab: &Lab) {
    lab.host(2).sh("systemctl stop etcd");
    let before = state(lab);
    redeploy(lab).run().exits(1).says("No member has etcd's CA");
    hand_over_ca(lab);
    redeploy(lab).run().exits(1).says("host2 is not healthy");
    assert_eq!(state(lab), before);

    lab.host(2).sh("systemctl start etcd");
    let before = state(lab);
    let plan = redeploy(lab).arg("--check").var("redeploy_ca", "true").run().exits(0);
    plan.says("reissue /etc/etcd/peer.crt")
        .says("update the CA in /etc/etcd/ca.crt")
        .says("restart etcd_container");
    assert_eq!(state(lab), before);
    assert!(!lab.host(1).succeeds("test -e /var/backups/certificates"));
    assert_no_leftovers(lab);
}

fn a_reissue_loses_no_write(lab: &Lab) {
    let (before, load) = (state(lab), lab.load());
    let run =
        redeploy(lab).arg("--diff").json().args(["-e", r#"{"etcd_extra_names": ["etcd.example"]}"#]).run();
    run.exits(0).never_says("PRIVATE KEY");
    assert_eq!(load.finish().lost, 0);
    assert_serving(lab);
    for (host, (old, invocation)) in lab.hosts().zip(before) {
        assert_ne!(host.invocation(unit(&host)), invocation);
        assert!(files(&host).iter().zip(&old).all(|(new, old)| new != old));
        assert_eq!(copies(&host, "/var/backups/certificates/*", ""), old);
        let text =
            lab.try_sh(&format!("on {} cat /etc/etcd/peer.crt | openssl x509 -noout -text", host.name));
        text.says(&format!("CN = {}-peer", host.name))
            .says(&format!("DNS:{}", host.name))
            .says("DNS:etcd.example");
    }
    lab.host(1).sh("cmp /etc/etcd/ca/ca.key /var/backups/certificates/*/etc/etcd/ca/ca.key");
}

fn a_member_that_fails_gets_its_old_files_back(lab: &Lab) {
    for host in lab.hosts() {
        host.sh("cp /etc/etcd/peer.crt /etc/only.crt");
        add_to_unit(&host, "Restart=no\nExecStartPre=cmp /etc/etcd/peer.crt /etc/only.crt");
    }
    let before = state(lab);
    redeploy(lab).run().exits(1).says("It runs with the old ones again");
    let after = state(lab);
    assert!(before.iter().zip(&after).all(|(old, new)| old.0 == new.0));
    assert_eq!(before.iter().zip(&after).filter(|(old, new)| old.1 != new.1).count(), 1);
    assert_serving(lab);
    for host in lab.hosts() {
        restore_unit(&host);
    }
}

fn a_fresh_run_finishes_a_killed_one(lab: &Lab) {
    for host in lab.hosts() {
        host.sh("rm -r /var/backups/certificates");
        add_to_unit(&host, &format!("ExecStartPre=+sh -c '{HOLD}'"));
    }
    let before = state(lab);
    let holds = |host: &Host| host.succeeds("test -e /run/held");
    redeploy(lab).spawn().kill_when("a member restarts", || lab.hosts().any(|host| holds(&host)));
    for (host, (old, _)) in lab.hosts().zip(&before) {
        let suffix = if holds(&host) { ".rollplay-old" } else { "" };
        assert_eq!(&copies(&host, "", suffix), old);
        host.sh("touch /run/go");
        restore_unit(&host);
        host.sh(&format!("systemctl start {}", unit(&host)));
    }

    redeploy(lab).run().exits(0);
    assert_serving(lab);
    for (host, (old, _)) in lab.hosts().zip(&before) {
        let first = host.sh("ls -d /var/backups/certificates/* | head -1");
        assert_eq!(&copies(&host, &first, ""), old);
    }
}

/// Gives each host the output of `make` in place of these files, and restarts the cluster, which then cannot form.
fn expire(lab: &Lab, names: &str, make: &str) {
    for host in lab.hosts() {
        let name = &host.name;
        let script = format!(
            "for file in {names}; do host={name}; {make} >expired; on {name} \"cat >/etc/etcd/$file.crt\" <expired; done"
        );
        lab.try_sh(&format!("set -eo pipefail; {script}")).exits(0);
        host.sh(&format!("systemctl daemon-reload && systemctl stop {}", unit(&host)));
    }
    for host in lab.hosts() {
        host.sh(&format!("systemctl start --no-block {}", unit(&host)));
    }
    let complains = "journalctl --quiet _SYSTEMD_INVOCATION_ID=$(systemctl show --value -p InvocationID etcd) | grep 'certificate has expired'";
    wait_until("a member refuses its peers", || lab.host(1).succeeds(complains));
}

fn expired_certificates_are_recovered(lab: &Lab) {
    let make = "on $host cat /etc/etcd/$file.key >key; on $host cat /etc/etcd/$file.crt \
        | openssl x509 -x509toreq -copy_extensions copy -signkey key \
        | openssl x509 -req -copy_extensions copy -days -1 -CA $LAB/pki/ca.crt -CAkey $LAB/pki/ca.key";
    expire(lab, "server peer", make);
    redeploy(lab).run().exits(0).says("which has expired").says("Restart the members that are cut off");
    assert_serving(lab);
}

fn an_expired_ca_is_replaced(lab: &Lab) {
    lab.try_sh("openssl x509 -in $LAB/pki/ca.crt -days -1 -signkey $LAB/pki/ca.key -out lapsed.crt").exits(0);
    expire(lab, "ca", "cat lapsed.crt");
    // This time an operator has stopped two of them, which also ends their costly handshakes.
    for host in [lab.host(2), lab.host(3)] {
        host.sh(&format!("systemctl stop {}", unit(&host)));
    }
    let expired = lab.host(1).sh("tee /etc/etcd/ca/ca.crt </etc/etcd/ca.crt");
    redeploy(lab).run().exits(1).says("Run with -e redeploy_ca=true");
    redeploy(lab).var("redeploy_ca", "true").run().exits(0);
    assert_serving(lab);
    assert_ne!(lab.host(1).sh("cat /etc/etcd/ca/ca.crt"), expired);
}

#[test]
#[ignore = "too slow for every run: `scripts/test --thorough` has it"]
fn old_etcd_that_common_names_have_broken_on_its_way_to_3_5_is_repaired() {
    let peers = "host1=https://host1:2380,host2=https://host2:2380,host3=https://host3:2380";
    let lab = Lab::of(3)
        .etcd("3.4.16")
        .setting("initial-advertise-peer-urls", "https://{host}:2380")
        .setting("initial-cluster", peers)
        .boot();
    hand_over_ca(&lab);
    for host in lab.hosts() {
        let bare = format!(
            "cd $LAB/pki; openssl req -x509 -new -key {0}-peer.key -subj /CN={0} -CA ca.crt -CAkey ca.key \
             -addext basicConstraints=critical,CA:FALSE",
            host.name
        );
        host.write("/etc/etcd/peer.crt", lab.try_sh(&bare).exits(0).stdout);
    }
    for host in lab.hosts() {
        host.sh("dnf -qy install 'etcd-3.5*' && sed -i s/_CA_FILE/_TRUSTED_CA_FILE/\\;s/TRUSTED_TRUSTED/TRUSTED/ /etc/etcd/etcd.conf");
    }
    for host in lab.hosts() {
        host.sh("systemctl daemon-reload && systemctl restart --no-block etcd");
    }
    wait_until("the quorum is lost", || {
        !lab.host(3).succeeds("lab-etcdctl --command-timeout=1s put probe 1")
    });
    redeploy(&lab).run().exits(0).says("to be repaired first");
    for host in lab.hosts() {
        host.sh("lab-etcdctl put probe 1");
    }
}
