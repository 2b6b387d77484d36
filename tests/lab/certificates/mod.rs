//! `redeploy_certificates.play`. OpenSSL and etcd's own client judge what it leaves behind.
#![expect(clippy::unwrap_used, reason = "helpers of tests may fail loudly too")]

mod etcd;
mod kubernetes;

use crate::harness::{Host, Lab, Rollplay};

fn redeploy(lab: &Lab) -> Rollplay<'_> {
    lab.playbook("playbooks/redeploy_certificates.play")
}

/// Gives the lab's CA to the first member.
fn hand_over_ca(lab: &Lab) {
    lab.try_sh("tar -C $LAB/pki -c ca.crt ca.key | on host1 'mkdir /etc/etcd/ca && tar -C /etc/etcd/ca -x'")
        .exits(0);
}

/// Whether OpenSSL finds that the CAs, in PEM, vouch for the file.
fn verify_chain(authorities: &str, host: &Host, path: &str) -> bool {
    let (pem, certificate) = (shlex::try_quote(authorities).unwrap(), host.sh(&format!("cat {path}")));
    let script = format!("openssl verify -CAfile <(echo {pem}) <(echo '{certificate}')");
    std::process::Command::new("bash").args(["-c", &script]).output().unwrap().status.success()
}

fn assert_no_leftovers(lab: &Lab) {
    for host in lab.hosts() {
        assert_eq!(host.sh("find /etc -name '*.rollplay-*' -o -name ca-next"), "", "on {}", host.name);
    }
}
