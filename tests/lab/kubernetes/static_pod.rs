use crate::harness::{Host, Lab, wait_until};

const MANIFEST: &str = "/etc/kubernetes/manifests/etcd.yaml";

fn process(host: &Host) -> String {
    host.try_sh("pgrep -x etcd").stdout.trim().into()
}

#[test]
#[ignore = "too slow for every run: `scripts/test --thorough` has it"]
fn etcd_comes_up_from_a_manifest_that_the_api_server_accepts() {
    let lab = Lab::of(3).etcd("3.5").kubernetes(1).kubelets().boot();
    let image = "registry:5000/etcd:3.5.16";
    let run = |image: &str| lab.playbook("playbooks/etcd_static_pod.play").var("etcd_image", image);
    let first = lab.host(1);
    first.sh("systemctl stop kube-controller-manager kube-apiserver");
    run(image).run().exits(1).says("Stop and disable it first");
    run("registry:5000/etcd").run().exits(1).says("with a tag or a digest");

    // Of the lab's own cluster, only the certificates stay. The members can meet only if their ports are opened.
    for host in lab.hosts() {
        host.sh("systemctl kill -s KILL etcd; systemctl disable --now etcd; rm -r /etc/etcd/etcd.conf /var/lib/etcd");
        host.sh(crate::firewall::CLOSE);
    }
    let route = lab.host(2).sh("ip route show default; ip route delete default");
    run(image).run().exits(1).says("host2 has no default route to take its address from");
    lab.host(2).sh(&format!("ip route add {route}"));
    let behind_a_dead_proxy = || run(image).var("pull_proxy", "http://127.0.0.1:9");
    behind_a_dead_proxy().run().exits(1).says("proxyconnect");
    run(image).arg("--check").run().exits(0).says("Write the manifest");
    assert!(!first.succeeds(&format!("test -e {MANIFEST} -o -e /etc/etcd/etcd.conf")));

    behind_a_dead_proxy().var("pull_no_proxy", "registry").run().exits(0);
    first.sh("lab-etcdctl endpoint health --cluster && lab-etcdctl put kept yes");
    let modes = format!("stat -c %a /var/lib/etcd /etc/etcd /etc/kubernetes/manifests {MANIFEST} | xargs");
    assert_eq!(first.sh(&modes), "700 700 700 600");
    let processes = || lab.hosts().map(|host| process(&host)).collect::<Vec<_>>();
    let before = processes();
    let again = run(image).json().run().exits(0);
    assert!(again.events("step_finished").iter().all(|step| step["status"] != "changed"), "{again}");

    run("registry:5000/etcd:3.4.23").run().exits(1).says("holds etcd 3.4.23, but the cluster runs 3.5.16");

    first.sh(&format!("echo '# by hand' >>{MANIFEST}"));
    lab.run_with_kills(|| run(image).args(["-e", r#"{"etcd_settings": {"snapshot-count": 5000}}"#]), 150)
        .exits(0);
    for (host, old) in lab.hosts().zip(before) {
        assert_ne!(process(&host), old);
        host.sh(
            "grep -qz ETCD_SNAPSHOT_COUNT=5000 /proc/$(pgrep -x etcd)/environ && ls /etc/etcd/etcd.conf.*",
        );
        assert_eq!(host.sh("ls -A /etc/kubernetes/manifests"), "etcd.yaml");
    }
    first.sh(&format!("grep -q '# by hand' {MANIFEST}"));

    let files = || {
        lab.hosts().map(|host| host.sh(&format!("cat {MANIFEST} /etc/etcd/etcd.conf"))).collect::<Vec<_>>()
    };
    let (sound, before) = (files(), processes());
    let broken = run(image).args(["-e", r#"{"etcd_settings": {"snapshot-count": "many"}}"#]);
    broken.var("etcd_start_timeout", "2s").run().exits(1).says("is back on its old manifest");
    assert_eq!(files(), sound);
    assert!(processes().iter().zip(&before).filter(|(now, old)| now != old).count() <= 1);
    wait_until("the cluster is whole", || first.succeeds("lab-etcdctl endpoint health --cluster"));
    assert_eq!(first.sh("lab-etcdctl --command-timeout=60s get kept --print-value-only"), "yes");

    first.sh("systemctl start kube-apiserver");
    wait_until("the API server has its namespaces", || first.succeeds("kubectl get namespace kube-system"));
    wait_until("it has its priority classes", || {
        first.succeeds("kubectl get priorityclass system-node-critical")
    });
    first.sh(&format!("kubectl create --validate=strict --filename={MANIFEST}"));
}
