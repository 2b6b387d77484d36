//! The shipped upgrade and backup playbooks, on real clusters.

mod backups;
mod kinds;
mod model;
mod new_etcd;
mod refusals;
mod reruns;
mod resumes;
mod settings;

use crate::harness::{Family, Host, Lab, Output, Rollplay};

const UNDO: &str = "/var/lib/rollplay-etcd-upgrade";

fn upgrade(lab: &Lab) -> Rollplay<'_> {
    lab.playbook("playbooks/upgrade_etcd.play")
}

fn upgrade_to(lab: &Lab, version: &str) -> Output {
    upgrade(lab).var("etcd_version", version).run()
}

fn invocations(lab: &Lab) -> Vec<String> {
    lab.hosts().map(|host| host.invocation("etcd")).collect()
}

fn pids(lab: &Lab) -> Vec<u32> {
    lab.hosts().map(|host| host.etcd_pid()).collect()
}

/// All that a run must leave alone when it has no business changing anything.
fn footprint(lab: &Lab) -> Vec<String> {
    let script = "etcd --version; cat /etc/etcd/etcd.conf /etc/default/etcd; ls /var/backups/etcd /etc/profile.d; \
                  systemctl show --property=InvocationID etcd";
    lab.hosts().map(|host| host.try_sh(script).stdout).collect()
}

fn leads(host: &Host) -> bool {
    let status = host.sh("lab-etcdctl endpoint status -w json");
    serde_json::from_str::<serde_json::Value>(&status)
        .is_ok_and(|status| status[0]["Status"]["leader"] == status[0]["Status"]["header"]["member_id"])
}

/// The members in the order in which an upgrade takes them.
fn in_turn(lab: &Lab) -> Vec<Host<'_>> {
    let mut hosts: Vec<_> = lab.hosts().collect();
    hosts.sort_by_cached_key(leads);
    hosts
}

#[track_caller]
fn assert_healthy_on(lab: &Lab, version: &str) {
    for host in lab.hosts() {
        assert_eq!(host.etcd_version(), version, "{}", host.name);
        host.sh("lab-etcdctl put probe 1");
        assert!(!host.succeeds(&format!("test -e {UNDO}")), "{} still has its rollback state", host.name);
    }
}

/// When the member went down and came up again, which it must have done once.
#[track_caller]
#[expect(clippy::unwrap_used, reason = "a test's helper fails by panicking")]
fn outage(host: &Host) -> [u64; 2] {
    assert_eq!(host.sh("journalctl -u etcd | grep -c 'Started etcd'"), "2", "{}", host.name);
    ["ActiveExit", "ActiveEnter"].map(|moment| {
        host.sh(&format!("systemctl show --value --property={moment}TimestampMonotonic etcd"))
            .parse()
            .unwrap()
    })
}

/// Has the script run before dnf installs etcd 3.5.
fn wrap_dnf(host: &Host, script: &str) {
    let downloading = "*--downloadonly* | *--assumeno* | *--quiet*";
    let wrapper = format!(
        "#!/bin/sh\ncase \"$*\" in {downloading}) ;; *etcd-3.5*) {script}; esac\nexec /usr/bin/dnf \"$@\"\n"
    );
    host.write("/usr/local/sbin/dnf", wrapper);
    host.sh("chmod +x /usr/local/sbin/dnf");
}

/// Calls the v2 API as a client with a certificate.
fn v2(host: &Host, path: &str, options: &str) -> String {
    let tls = "--cacert /etc/etcd/ca.crt --cert /etc/etcd/peer.crt --key /etc/etcd/peer.key";
    host.sh(&format!("curl -sSf {tls} https://{}:2379{path} {options}", host.address))
}

#[test]
fn old_etcd_goes_from_3_1_to_3_5_under_load_and_loses_no_write() {
    let lab = Lab::of(3).etcd("3.1").boot();
    v2(&lab.host(1), "/v2/keys/legacy", "-X PUT -d value=kept");
    let load = lab.load();

    let before = footprint(&lab);
    let plan = upgrade(&lab).arg("--check").run().exits(0).says("Upgrade to etcd 3.5");
    let plan =
        plan.says("host1, host2, host3: install 3.2.21-1").says("install 3.3.15-1").says("install 3.5.16-1");
    plan.says("ca-file becomes trusted-ca-file").says("enable-v2=true is added");
    assert_eq!(footprint(&lab), before);

    upgrade_to(&lab, "3.5").exits(0);
    assert_healthy_on(&lab, "3.5.16");
    let report = load.finish();
    println!("{report:?}");
    assert!(report.acknowledged > 0 && report.lost == 0);

    for host in lab.hosts() {
        assert!(v2(&host, "/version", "").contains(r#""etcdcluster":"3.5.0""#));
        assert!(v2(&host, "/v2/keys/legacy", "").contains("kept"));
        assert!(
            !host.succeeds(&format!(
                "curl -s --cacert /etc/etcd/ca.crt https://{}:2379/version",
                host.address
            ))
        );
        assert_eq!(host.sh("journalctl -u etcd | grep -c 'Started etcd'"), "5");
        let backups =
            host.sh("cd /var/backups/etcd; ls -A | cut -d- -f2- | sort; grep -l kept */v2-keys.json | wc -l");
        assert_eq!(backups, "after-3.5.16\nbefore-3.2\nbefore-3.3\nbefore-3.4\nbefore-3.5\n5");
        let helpers =
            ". /etc/profile.d/etcdctl.sh; etcdctl2 get legacy; etcdctl3 get probe --print-value-only";
        assert_eq!(host.sh(helpers), "kept\n1");
    }

    let after = footprint(&lab);
    upgrade(&lab).run().exits(0).says("Nothing to upgrade");
    assert_eq!(footprint(&lab), after);
}

#[test]
fn five_members_on_apt_and_dnf_go_one_at_a_time_leader_last_for_a_sudo_user() {
    let lab = Lab::of(5).families(&[Family::Debian, Family::RedHat]).etcd("3.4").boot();
    if !leads(&lab.host(1)) {
        let id = lab.host(1).sh("lab-etcdctl member list | grep host1 | cut -d, -f1");
        in_turn(&lab)[4].sh(&format!("lab-etcdctl move-leader {id}"));
    }
    let load = lab.load();
    upgrade(&lab).var("ansible_user", "deploy").run().exits(0);
    assert_healthy_on(&lab, "3.5.16");
    assert_eq!(load.finish().lost, 0);

    let outages = [2, 3, 4, 5, 1].map(|number| outage(&lab.host(number)));
    assert!(outages.as_flattened().is_sorted(), "{outages:?}");
    assert!(lab.host(1).sh("etcdctl version").contains("3.5.16"));
}

#[test]
fn a_member_of_old_etcd_that_will_not_start_is_rolled_back() {
    let lab = Lab::of(3).families(&[Family::RedHat, Family::Debian]).etcd("3.3").boot();
    let load = lab.load();
    let hosts = in_turn(&lab);
    let settings = |host: &Host| host.try_sh("cat /etc/etcd/etcd.conf /etc/default/etcd").stdout;
    let rolls_back = |turn: usize| {
        let host = &hosts[turn];
        let waiting = || hosts[turn + 1..].iter().map(|later| later.invocation("etcd")).collect::<Vec<_>>();
        let before = (settings(host), waiting());
        // A resume takes the member that was rolled back from its top, as a fresh run does.
        let run =
            if turn == 1 { upgrade(&lab).arg("--resume").run() } else { upgrade_to(&lab, "3.4") }.exits(1);
        assert_eq!(host.etcd_version(), "3.3.15", "{run}");
        assert_eq!((settings(host), waiting()), before);
        host.sh("lab-etcdctl put probe 1");
        run.says(&format!("{} could not be upgraded to etcd 3.4.23", host.name))
    };

    // systemd reports the first as failed, and takes the second, of Type=simple, for started.
    hosts[1]
        .sh("mkdir /etc/systemd/system/etcd.service.d; cd $_; printf '[Service]\\nType=simple' >type.conf");
    for turn in [0, 1] {
        hosts[turn].break_etcd_package("3.4.23");
        rolls_back(turn).says("runs 3.3.15 from its package").says("this etcd is broken on purpose");
        hosts[turn].publish_package("etcd", "3.4.23");
    }

    // The last has no old package to go back to, and a setting that only 3.4 reads, and refuses.
    hosts[2].hide_package("etcd", "3.3");
    hosts[2].sh("echo ETCD_LOGGER=none | tee -a /etc/etcd/etcd.conf >>/etc/default/etcd");
    let process = hosts[2].etcd_pid();
    rolls_back(2).says("refuses its settings").says("runs 3.3.15 from a saved copy");
    assert_eq!(hosts[2].etcd_pid(), process);
    hosts[2].sh("sed -i /LOGGER/d /etc/etcd/etcd.conf /etc/default/etcd");

    upgrade_to(&lab, "3.4").exits(0);
    assert_healthy_on(&lab, "3.4.23");
    assert_eq!(load.finish().lost, 0);
}
