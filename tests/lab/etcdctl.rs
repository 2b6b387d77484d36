//! The `etcdctl` module against real members.

mod certificates;
mod snapshots;

use crate::harness::{Lab, Output, Rollplay, wait_until};

fn for_host1<'a>(lab: &'a Lab, steps: &str) -> Rollplay<'a> {
    lab.play(&format!("play \"Test\" {{\nhosts \"host1\"\n{steps}\n}}\n"))
}

fn on_host1(lab: &Lab, steps: &str) -> Output {
    for_host1(lab, steps).run()
}

fn every_action(version: &str) {
    let lab = Lab::of(3).etcd(version).boot();
    for name in ["keys", "members"] {
        lab.playbook(format!("tests/lab/etcdctl/{name}.play")).var("expected", version).run().exits(0);
    }
    a_dry_run_predicts(&lab);
    a_read_outlasts_an_election(&lab);
    an_alarm_is_ill_health_until_disarmed(&lab);
    a_password_opens_a_locked_cluster(&lab);
}

fn a_dry_run_predicts(lab: &Lab) {
    let host = lab.host(1);
    host.sh("lab-etcdctl put colour green");
    let old = host.etcd_header("revision");
    host.sh("lab-etcdctl put colour red");
    // A compaction would drop the old revision, and a defragmentation would make a new file.
    let state = || {
        host.sh(&format!(
            "lab-etcdctl get --prefix '' && lab-etcdctl member list && lab-etcdctl get colour --rev {old} && \
             ls /root && find /var/lib/etcd -name db -printf '%i\\n' | grep ."
        ))
    };
    let before = state();
    let playbook = r#"play "Test" {
      hosts "host1"
      etcdctl("put", key="colour", value="blue") as "put"
      etcdctl("delete", key="colour") as "delete"
      etcdctl("compact") as "compact"
      etcdctl("defrag")
      etcdctl("add", peer_urls="https://192.0.2.11:12380") as "add"
      etcdctl("remove", member="host3") as "remove"
      etcdctl("snapshot-save", path="/root/dry.db")
    }"#;
    let run = lab.play(playbook).args(["--check", "--diff"]).json().run().exits(0);
    for label in ["put", "delete", "compact", "remove"] {
        assert_eq!(run.step("host1", label)["status"], "changed", "{label}");
    }
    let diff = &run.step("host1", "put")["diffs"][0];
    assert_eq!((diff["before"].as_str(), diff["after"].as_str()), (Some("red\n"), Some("blue\n")));
    assert_eq!(state(), before);
}

/// etcd ends such a read with "leader changed", and before 3.3 lets it time out.
fn a_read_outlasts_an_election(lab: &Lab) {
    let host = lab.host(1);
    // Unlike a health check, this leaves no read waiting that would take the error instead.
    let metric = |pattern: &str| {
        let curl = "cd /etc/etcd; curl -sf --cacert ca.crt --cert peer.crt --key peer.key";
        host.sh(&format!("{curl} https://{}:2379/metrics | grep '^{pattern}'", host.address))
    };
    host.cut_off(&lab.host(2).address);
    host.cut_off(&lab.host(3).address);
    wait_until("the member has no leader", || metric("etcd_server_has_leader").ends_with(" 0"));

    let reads = || metric(r#"grpc_server_started_total.*"Range""#);
    let before = reads();
    let steps = r#"
      let read = etcdctl("get", key="colour", timeout=1m)
      let well = etcdctl("health", cluster=true, wait=1m)
      assert(read.value == "red" and well.healthy)
    "#;
    let mut run = for_host1(lab, steps).spawn();
    wait_until("the read is waiting", || run.has_ended() || reads() != before);
    host.reconnect();
    run.wait().exits(0);
}

fn an_alarm_is_ill_health_until_disarmed(lab: &Lab) {
    let host = lab.host(1);
    host.sh("echo ETCD_QUOTA_BACKEND_BYTES=1 >>/etc/etcd/etcd.conf && systemctl restart etcd");
    let steps = r#"
      etcdctl("health", wait=30s)
      etcdctl("put", key="too", value="much") ignore_errors
      let raised = etcdctl("alarms") until raised.alarms != [] retries 50 delay 100ms
      let ill = etcdctl("health") on "host2"
      assert(raised.alarms[0].alarm == "NOSPACE" and not ill.healthy and "NOSPACE" in ill.reason)
      lineinfile("/etc/etcd/etcd.conf", regexp="QUOTA", state="absent")
      service("etcd", state="restarted")
      let disarmed = etcdctl("disarm") retries 5 delay 1s
      let quiet = etcdctl("disarm")
      let well = etcdctl("health", cluster=true, wait=30s)
      assert(disarmed.changed and not quiet.changed and well.healthy)
    "#;
    on_host1(lab, steps).exits(0);
}

fn a_password_opens_a_locked_cluster(lab: &Lab) {
    on_host1(lab, r#"etcdctl("put", key="open", value="yes", user="root", password="unused")"#).exits(0);
    lab.host(1).sh("lab-etcdctl user add root:sesame && lab-etcdctl role add root && \
         lab-etcdctl user grant-role root root && lab-etcdctl auth enable");
    let steps = r#"
      let anonymous = etcdctl("get", key="open") ignore_errors
      let wrong = etcdctl("get", key="open", user="root", password="barley") ignore_errors
      assert("give the `user` and `password`" in anonymous.msg and "authentication failed" in wrong.msg)
      let right = etcdctl("get", key="open", user="root", password="sesame")
      let status = etcdctl("status", user="root", password="sesame")
      let health = etcdctl("health", cluster=true, wait=30s, user="root", password="sesame")
      assert(right.value == "yes" and status.auth_enabled and health.healthy)
      etcdctl("snapshot-save", path="/root/locked.db", user="root", password="sesame")
    "#;
    on_host1(lab, steps).exits(0).never_says("sesame");
}

#[test]
fn every_action_on_old_etcd_3_1() {
    every_action("3.1.16");
}

#[test]
#[ignore = "too slow for every run: `scripts/test --thorough` has it"]
fn every_action_on_old_etcd_3_2() {
    every_action("3.2.21");
}

#[test]
fn every_action_on_old_etcd_3_3() {
    every_action("3.3.15");
}

#[test]
fn every_action_on_3_4() {
    every_action("3.4.23");
}

#[test]
fn every_action_on_3_5() {
    every_action("3.5.16");
}

#[test]
fn a_member_that_is_hung_down_or_alone_is_unhealthy_and_gives_no_snapshot() {
    let lab = Lab::of(2).etcd("3.5").plain().boot();
    let unhealthy = |arguments: &str, reason: &str| {
        let steps = format!(
            "let health = etcdctl(\"health\", timeout=1s{arguments})\n\
             assert(not health.healthy and health.reason is search('{reason}'), msg=health.reason)\n\
             etcdctl(\"snapshot-save\", path=\"/srv/none.db\", timeout=1s)"
        );
        on_host1(&lab, &steps).exits(1).says("etcd at http://192.0.2.11:2379: ");
        assert_eq!(lab.host(1).sh("ls -A /srv"), "pool\nrepo");
    };
    lab.host(2).sh("systemctl stop etcd");
    unhealthy(", cluster=true", "host2 .http://192.0.2.12:2379: cannot connect");
    unhealthy("", "no leader|no answer");
    lab.host(1).sh("systemctl kill --signal=STOP etcd");
    unhealthy("", "no answer within 1s");
    lab.host(1).sh("systemctl kill --signal=KILL etcd; systemctl stop etcd");
    unhealthy("", "Connection refused");
}

/// No build of etcd 2.x is to be had. A real 3.1 in proxy mode stands in: it serves the v2 API alone.
#[test]
fn a_v2_only_endpoint_of_old_etcd_reports_its_health() {
    let lab = Lab::of(1).etcd("3.1").plain().boot();
    let host = lab.host(1);
    host.sh("systemd-run --unit=proxy --property=Type=notify etcd --proxy on --data-dir /root/proxy \
         --listen-client-urls http://127.0.0.1:4001 --initial-cluster host1=http://192.0.2.11:2380");
    host.sh("curl -sf -X PUT http://192.0.2.11:2379/v2/keys/a/b -d value=1");
    let steps = r#"
      let member = etcdctl("status")
      let health = etcdctl("health", endpoint="http://localhost:4001", wait=30s)
      assert(health.healthy and health.api == 2 and health.leader == member.id, msg=health | to_json)
      let status = etcdctl("status", unit="proxy")
      let listed = etcdctl("members", unit="proxy")
      assert(status.api == 2 and status.has_v2_keys and status.cluster_id == member.cluster_id)
      assert(listed.members[0].id == member.id)
      let saved = etcdctl("v2-save", unit="proxy", path="/root/v2.json")
      let same = etcdctl("v2-save", unit="proxy", path="/root/v2.json")
      assert(saved.changed and saved.count == 1 and not same.changed)
      service("etcd", state="stopped")
      let ill = etcdctl("health", unit="proxy")
      assert(not ill.healthy)
    "#;
    on_host1(&lab, steps).exits(0);
}
