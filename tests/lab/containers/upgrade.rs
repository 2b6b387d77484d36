use crate::harness::{Family, Host, Lab, Rollplay};

const UNIT: &str = "/etc/systemd/system/etcd_container.service";

fn upgrade(lab: &Lab) -> Rollplay<'_> {
    lab.playbook("playbooks/upgrade_etcd.play")
}

fn serves(host: &Host) -> String {
    host.sh("lab-etcdctl put probe 1 >/dev/null && lab-etcdctl endpoint status | cut -d, -f3 | xargs")
}

#[expect(clippy::unwrap_used, reason = "a test's helper fails by panicking")]
fn remembered(host: &Host) -> serde_json::Value {
    let stored: serde_json::Value =
        serde_json::from_str(&host.sh("cat /etc/rollplay/facts.d/etcd.json")).unwrap();
    stored["values"]["image"].clone()
}

/// Offers etcd 3.4.23 from the pool `good` or `broken` only as `etcd3`, which obsoletes `etcd`.
fn publish_as_etcd3(host: &Host, pool: &str) {
    let spec = include_str!("../../../scripts/lab.d/recipes/repos/redhat/etcd.spec");
    host.write(
        "/root/etcd3.spec",
        spec.replace("Name: etcd", "Name: etcd3\nObsoletes: etcd < 3.4\nConflicts: etcd"),
    );
    host.sh(&format!(
        "set -e; cd $(mktemp -d); rpm2archive -n - </srv/pool/{pool}/etcd_3.4.23.rpm | tar -x
         rpmbuild -bb --quiet /root/etcd3.spec -D \"lab_root $PWD\" -D 'lab_version 3.4.23' -D '_rpmdir /srv/repo' \
           -D '_rpmfilename etcd3.rpm' -D '_binary_payload w0.ufdio' -D '__os_install_post %{{nil}}' -D '_build_id_links none'
         lab-repo hide etcd 3.4"
    ));
}

#[test]
fn containers_and_packages_go_together_and_a_bad_image_is_left_or_rolled_back() {
    let lab = Lab::of(3).families(&[Family::RedHat, Family::Debian]).etcd("3.4").registry().boot();
    let [renamed, atomic, packaged] = [1, 2, 3].map(|number| lab.host(number));
    renamed.containerize_etcd("registry:5000/renamed/etcd:3.4.23");
    atomic.containerize_etcd("registry:5000/etcd:3.4.23");
    atomic.sh("touch /run/ostree-booted");
    let load = lab.load();
    let both = |script: &str| [&renamed, &atomic].map(|host| host.sh(script));
    let definition = format!("cat {UNIT}; podman ps --format '{{{{.Image}}}}'");
    let (starts, images) = ("systemctl show --property=InvocationID etcd_container", "podman images --quiet");
    let before = [&definition, starts, images].map(both);

    let plan = upgrade(&lab).arg("--check").run().exits(0).says("host3: install 3.5.16-1");
    plan.says("host1: install registry:5000/renamed/etcd3:v3.5.16")
        .says("host2: install registry:5000/etcd:3.5.16");
    assert_eq!([&definition, starts, images].map(both), before);

    let from = |repository| upgrade(&lab).var("etcd_image_repository", repository).run().exits(1);
    from("registry:5000/none").says("cannot list the tags of registry:5000/none");
    from("registry:5000/mislabelled/etcd").says("mislabelled/etcd:3.5.16 holds etcd 3.4.23");
    assert_eq!([&definition, starts].map(both), before[..2]);
    from("registry:5000/broken/etcd")
        .says("runs 3.4.23 from registry:5000/")
        .says("this image is broken on purpose");
    assert_eq!(both(&definition), before[0]);
    assert_eq!([&renamed, &atomic].map(serves), ["3.4.23"; 2]);

    upgrade(&lab).run().exits(0);
    assert_eq!([&renamed, &atomic, &packaged].map(serves), ["3.5.16"; 3]);
    assert_eq!(load.finish().lost, 0);
    let expected = ["registry:5000/renamed/etcd3:v3.5.16", "registry:5000/etcd:3.5.16"];
    assert_eq!([&renamed, &atomic].map(Host::etcd_image), expected);
    assert_eq!([&renamed, &atomic].map(remembered), expected);
    let client = "etcdctl version | sed -n 's/^etcdctl version: //p'";
    assert_eq!(both(client), ["3.5.16", "3.4.23"]);

    atomic.sh("rm /run/ostree-booted");
    let started = both(starts);
    upgrade(&lab).run().exits(0).says("Nothing to upgrade");
    assert_eq!(both(client), ["3.5.16"; 2]);
    assert_eq!(both(starts), started);
    assert_eq!(both("systemctl show --value --property=ActiveState etcd"), ["inactive"; 2]);

    renamed.sh("systemctl enable etcd");
    upgrade(&lab).run().exits(1).says("host1 runs the unit etcd_container, but also has etcd");
}

#[test]
#[ignore = "too slow for every run: `scripts/test --thorough` has it"]
fn old_etcd_on_fedora_under_docker_and_renamed_to_etcd3() {
    let lab = Lab::of(3).etcd("3.3").registry().boot();
    let [fedora, docker, renamed] = [1, 2, 3].map(|number| lab.host(number));
    fedora.sh("printf 'NAME=\"Fedora Linux\"\\nID=fedora\\nVERSION_ID=40\\n' >/usr/lib/os-release
        echo 'Fedora release 40' >/etc/redhat-release; rm /srv/repo/etcd_3.[1-3].*; lab-repo hide etcd 3.4");

    // podman answers to docker's name, under the library's own unit.
    docker.write("/etc/systemd/system/docker.service", "[Service]\nExecStart=sleep infinity\n");
    docker.sh("ln -s podman /usr/bin/docker");
    let install = r#"use "std/etcd/kinds/container"
play "Move" {
  hosts "host2"
  let image = container_image("registry:5000/etcd:3.3.15", runtime="docker")
  container.write_unit("registry:5000/etcd:3.3.15", image.runtime)
  service("etcd", state="stopped", enabled=false)
  service("etcd_container", state="started", enabled=true, daemon_reload=true)
  etcdctl("health", wait=2m) failed_when not result.healthy
}"#;
    lab.play(install).run().exits(0);
    upgrade(&lab).run().exits(1).says("host2 cannot list the tags").says("etcd_image_tags");
    let run = || upgrade(&lab).args(["-e", r#"{"etcd_image_tags": ["3.4.23", "3.5.16", "latest"]}"#]).run();
    run().exits(1).says("host1: etcd 3.4 is not available, and no minor").says("from an earlier Fedora");

    fedora.sh("lab-repo offer etcd 3.4.23; lab-repo hide etcd 3.5");
    let state = "rpm -qa 'etcd*' --qf '%{NAME} %{VERSION} '; systemctl is-enabled etcd";
    publish_as_etcd3(&renamed, "broken");
    run().exits(1).says("host3: install etcd3 3.4.23-1").says("runs 3.3.15 from its package");
    assert_eq!([renamed.sh(state), serves(&renamed)], ["etcd 3.3.15 enabled", "3.3.15"]);

    publish_as_etcd3(&renamed, "good");
    run().exits(0);
    assert_eq!([&fedora, &docker, &renamed].map(serves), ["3.4.23"; 3]);
    assert_eq!(renamed.sh(state), "etcd3 3.4.23 enabled");
    docker.sh("docker inspect etcd_container | grep ETCD_PEER_TRUSTED_CA_FILE=");
    assert_eq!(remembered(&docker), "registry:5000/etcd:3.4.23");

    // The name goes back, too.
    fedora.publish_package("etcd", "3.5");
    run().exits(0);
    assert_eq!([renamed.sh(state), serves(&renamed)], ["etcd 3.5.16 enabled", "3.5.16"]);
}
