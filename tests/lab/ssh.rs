//! Reaching hosts: connection settings, refusals, delegation, and the agent's life there.
#![allow(clippy::panic, clippy::unwrap_used)]

mod fleet;
mod full_disk;
mod ownership;
mod passwords;
mod quirks;
mod sharing;
mod stopping;
mod su_and_doas;
mod sudo;
mod traffic;

use crate::harness::{Family, Lab, Output, wait_until};

const WHO: &str = r#"
play "Who" {
  hosts "all"
  shell("echo $(id -un)@$(hostname)") as "who"
}
"#;

#[track_caller]
fn stdout_of(run: &Output, host: &str, label: &str) -> String {
    let step = run.step(host, label);
    step["result"]["stdout"].as_str().unwrap_or_else(|| panic!("no stdout in {step}")).into()
}

/// The error that counted against `host`, as JSON text.
#[track_caller]
fn failure_of(run: &Output, host: &str) -> String {
    let failure = run.events("failure").into_iter().find(|event| event["host"] == host);
    failure.unwrap_or_else(|| panic!("{host} did not fail\n{run}"))["error"].to_string()
}

#[track_caller]
fn nothing_is_left_running(lab: &Lab) {
    wait_until("no ssh is left on the controller", || lab.controller_processes().is_empty());
    for host in lab.hosts() {
        wait_until("no agent or session is left", || {
            !host.succeeds("pgrep -f '[a]gent|^sshd: [a-z]*@|^sudo'")
        });
    }
}

/// Nor any temporary file: sockets on the controller, uploads and new content on the hosts.
#[track_caller]
fn nothing_is_left(lab: &Lab) {
    nothing_is_left_running(lab);
    assert_eq!(lab.try_sh("ls -A $TMPDIR").exits(0).stdout, "");
    let find =
        "find /tmp /var/tmp /dev/shm /root /home /srv -type f '(' -name '*rollplay*' -o -name 'upload-*' ')'";
    for host in lab.hosts() {
        assert_eq!(host.sh(find), "");
    }
}

#[test]
fn root_reaches_both_families_and_needs_no_python() {
    let lab = Lab::of(2).families(&[Family::RedHat, Family::Debian]).untouched().boot();
    assert_eq!(lab.host(2).sh("find /usr/bin /usr/local/bin -name 'python*'"), "");
    let playbook = r#"
play "Greet" {
  hosts "etcd"
  copy("/root/greeting", content="{{ host.name }} at {{ host.address }}")
  shell("echo $(id -un)@$(hostname)") as "who"
}
"#;
    let run = lab.play(playbook).json().run().exits(0);
    for host in lab.hosts() {
        assert_eq!(stdout_of(&run, &host.name, "who"), format!("root@{}", host.name));
        assert_eq!(host.sh("cat /root/greeting"), format!("{} at {}", host.name, host.address));
    }
    assert_eq!(lab.controller_processes(), [""; 0]);
    nothing_is_left_running(&lab);
}

#[test]
fn the_inventory_says_how_to_connect() {
    let lab = Lab::of(2).boot();
    let key = lab.path("a key");
    lab.try_sh("ssh-keygen -q -t ed25519 -N '' -f 'a key'").exits(0);
    lab.host(2).write("/home/app/.ssh/authorized_keys", std::fs::read(lab.path("a key.pub")).unwrap());
    lab.host(2).sh("echo 'Port 2222' >/etc/ssh/sshd_config.d/port.conf && systemctl restart ssh");
    let config = lab.directory().join("ssh_config");
    let (key, config) = (key.display(), config.display());
    let inventory = lab.write(
        "hosts.ini",
        format!(
            "host1 ansible_user=deploy ansible_ssh_common_args='-F {config}'\n\
             [far]\n\
             direct ansible_host=192.0.2.12 ansible_ssh_common_args='-F {config} -o HostKeyAlias=host2'\n\
             jumped ansible_host=host2 ansible_ssh_common_args='-F {config} -o HostKeyAlias=host2 -J host1'\n\
             [far:vars]\n\
             ansible_port=2222\n\
             ansible_user=app\n\
             ansible_ssh_private_key_file={key}\n"
        ),
    );
    let playbook = r#"
play "Where from" {
  hosts "all"
  shell('set -- $SSH_CONNECTION; echo "$1 to $(id -un)@$3:$4"') as "route"
}
"#;
    let run = lab.play(playbook).arg("-i").arg(inventory).json().run().exits(0);
    assert_eq!(stdout_of(&run, "host1", "route"), "192.0.2.1 to deploy@192.0.2.11:22");
    assert_eq!(stdout_of(&run, "direct", "route"), "192.0.2.1 to app@192.0.2.12:2222");
    assert_eq!(stdout_of(&run, "jumped", "route"), "192.0.2.11 to app@192.0.2.12:2222");
    nothing_is_left_running(&lab);
}

#[test]
fn the_command_line_gives_the_user_and_key_unless_the_inventory_does() {
    let lab = Lab::of(2).boot();
    lab.try_sh("ssh-keygen -q -t ed25519 -N '' -f key && sed '/^host2 /s/$/ ansible_user=deploy/' $LAB/inventory.ini >hosts.ini")
        .exits(0);
    lab.host(1).write("/home/app/.ssh/authorized_keys", std::fs::read(lab.path("key.pub")).unwrap());
    let as_app = || lab.play(WHO).args(["-i", "hosts.ini", "-u", "app"]);

    as_app().run().exits(1).says("Permission denied").says("--private-key");
    let run = as_app().args(["--private-key", "key"]).json().run().exits(0);
    assert_eq!(stdout_of(&run, "host1", "who"), "app@host1");
    assert_eq!(stdout_of(&run, "host2", "who"), "deploy@host2");
}

#[test]
fn an_unreachable_host_is_named_with_the_reason() {
    let lab = Lab::of(4).boot();
    lab.host(2).sh("systemctl stop ssh");
    lab.host(3).sh("ip link set eth0 down");
    lab.try_sh("sed -i /^host4,/d $LAB/known_hosts").exits(0);
    let playbook = WHO.replace("  hosts \"all\"\n", "  hosts \"all\"\n  max_fail 3\n");

    let run = lab.play(&playbook).json().run().exits(1);
    assert_eq!(stdout_of(&run, "host1", "who"), "root@host1");
    for (host, remedy) in [("host2", "sshd runs"), ("host3", "host is up"), ("host4", "key is not known")] {
        assert!(failure_of(&run, host).contains(remedy), "{run}");
        assert_eq!(run.events("run_finished")[0]["recap"][host]["unreachable"], 1, "{run}");
    }
    lab.play(WHO).args(["-l", "host2"]).run().exits(1).says("host2").says("Connection refused");
}

#[test]
fn on_runs_a_step_elsewhere_with_the_callers_names() {
    let lab = Lab::of(3).boot();
    lab.host(3).sh("systemctl stop ssh");
    let playbook = r#"
play "Delegate" {
  hosts "host1"
  copy("/root/visitor", content=host.name) on "host2"
  command("ip -brief address show lab") as "controller" on "localhost"
  do {
    command("true") on "host3"
  } rescue {
    command("hostname") as "rescued"
  }
}
"#;
    let run = lab.play(playbook).args(["-l", "host1"]).json().run().exits(0);
    assert_eq!(lab.host(2).sh("cat /root/visitor"), "host1");
    assert!(!lab.host(1).succeeds("test -e /root/visitor"));
    assert!(stdout_of(&run, "host1", "controller").contains("192.0.2.1/24"));
    assert_eq!(stdout_of(&run, "host1", "rescued"), "host1");
}

#[test]
fn the_agent_is_uploaded_once_and_only_its_user_can_change_it() {
    let lab = Lab::of(1).boot();
    let host = lab.host(1);
    let agents = || host.sh("find / -xdev -user app -type f -executable -printf '%p %i %C@\n'");
    let run = || lab.play(WHO).args(["-u", "app"]).run().exits(0);

    run();
    let (first, before) = (agents(), host.bytes_received());
    assert_eq!(first.lines().count(), 1, "{first}");
    let path = first.split(' ').next().unwrap();
    assert_eq!(host.sh(&format!("find $(dirname {path}) -perm /022")), "");

    run();
    assert_eq!(agents(), first);
    assert!(host.bytes_received() - before < 100_000);
}
