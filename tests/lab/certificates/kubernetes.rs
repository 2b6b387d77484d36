use super::{assert_no_leftovers, hand_over_ca, redeploy, verify_chain};
use crate::harness::{Lab, wait_until};

const PKI: &str = "/etc/kubernetes/pki";

/// A node's client, which reads its files for each request. As behind a load balancer, it tries both masters.
const CLIENT: &str = r#"
cd /etc/kubernetes/pki
write() {
  for master in 11 12 11 12 11 12; do
    curl -fsS --max-time 60 -o /dev/null --cacert ca.crt --cert node.crt --key node.key -X PATCH \
      -H 'Content-Type: application/merge-patch+json' -d "{\"metadata\": {\"labels\": {\"count\": \"$1\"}}}" \
      "https://192.0.2.$master:6443/api/v1/namespaces/default" 2>>/tmp/errors && return
  done
  echo "$1" >>/tmp/failed
}
: >/tmp/failed
until test -e /tmp/stop; do write $((++count)); sleep 1; done
echo $count >/tmp/written
"#;

#[test]
#[ignore = "too slow for every run: `scripts/test --thorough` has it"]
fn the_api_keeps_serving_while_both_authorities_are_replaced() {
    let lab = Lab::of(3).etcd("3.5").kubernetes(1).boot();
    hand_over_ca(&lab);
    lab.try_sh(include_str!("control_plane.sh")).exits(0);
    let (first, node) = (lab.host(1), lab.host(3));
    let authorities = || ["/etc/etcd/ca", PKI].map(|directory| first.sh(&format!("cat {directory}/ca.crt")));
    let cordoned =
        || first.sh("kubectl get nodes -o 'jsonpath={.items[?(@.spec.unschedulable)].metadata.name}'");
    let (old, kubelet) = (authorities(), node.invocation("kubelet"));
    node.write("/tmp/client", CLIENT);
    node.sh("systemd-run --quiet bash /tmp/client");

    let rotate = || redeploy(&lab).var("redeploy_ca", "true").arg("--diff");
    rotate().run().exits(1).says("declare no controller");
    assert_eq!(cordoned(), "host2");
    redeploy(&lab).run().exits(1).says("is half replaced");
    rotate()
        .var("drain_force", "true")
        .run()
        .exits(0)
        .never_says("PRIVATE KEY")
        .never_says("client-key-data:");

    node.sh("touch /tmp/stop");
    wait_until("the client has stopped", || node.succeeds("test -s /tmp/written"));
    assert_eq!(node.sh("cat /tmp/failed"), "", "{}", node.sh("cat /tmp/errors"));
    assert_eq!(
        first.sh("kubectl get namespace default -o 'jsonpath={.metadata.labels.count}'"),
        node.sh("cat /tmp/written")
    );
    assert_eq!((cordoned().as_str(), first.sh("kubectl get pods -o name").as_str()), ("host2", ""));
    assert_ne!(node.invocation("kubelet"), kubelet);

    let new = authorities();
    for master in [lab.host(1), lab.host(2)] {
        for (index, (leaf, bundle)) in
            [("apiserver-etcd-client", "etcd-ca"), ("apiserver", "ca")].into_iter().enumerate()
        {
            let leaf = format!("{PKI}/{leaf}.crt");
            assert!(
                verify_chain(&new[index], &master, &leaf) && !verify_chain(&old[index], &master, &leaf),
                "{leaf}"
            );
            assert_eq!(master.sh(&format!("cat {PKI}/{bundle}.crt")), new[index]);
        }
    }
    let other = std::fs::read_to_string(lab.path("other.crt")).unwrap();
    assert_eq!(node.sh(&format!("cat {PKI}/ca.crt")), format!("{}\n{}", new[1], other.trim_end()));
    assert!(!lab.host(2).succeeds(&format!("test -e {PKI}/ca.key -o -e /etc/etcd/ca")));
    assert_no_leftovers(&lab);

    pacemaker_is_asked_to_restart_the_master(&lab);
}

/// The stand-in for pcs runs the resource on the first master.
fn pacemaker_is_asked_to_restart_the_master(lab: &Lab) {
    lab.host(2).sh("systemctl stop kube-apiserver");
    let first = lab.host(1);
    first
        .write("/usr/local/bin/pcs", "#!/bin/sh\necho \"$@\" >>/tmp/pcs\nsystemctl restart kube-apiserver\n");
    let old = first.sh(&format!("chmod +x /usr/local/bin/pcs && cat {PKI}/apiserver.crt"));
    redeploy(lab).run().exits(1).says("The API server of host2 is not healthy");
    redeploy(lab).var("master_cluster_method", "pacemaker").run().exits(0);
    assert_eq!(first.sh("cat /tmp/pcs"), "resource restart master");
    assert!(!lab.host(2).succeeds("systemctl is-active kube-apiserver"));
    let new = first.sh(&format!("cat {PKI}/apiserver.crt"));
    assert_ne!(new, old);
    lab.try_sh("openssl s_client -connect 192.0.2.11:6443 </dev/null").says(&new);
}
