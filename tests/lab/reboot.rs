//! `reboot`. A lab host that reboots stays off until the test starts it, which sets the moment.

use crate::harness::{Family, Host, Lab, wait_until};

fn playbook(arguments: &str) -> String {
    format!(
        r#"play "Reboot" {{
  hosts "all"
  become "root"
  lock("test")
  shell("echo before >>/root/trace")
  let done = reboot({arguments}) as "Reboot" notify "Note"
  shell("echo after {{{{ done.rebooted }}}} >>/root/trace")
  handler "Note" {{ shell("echo handled >>/root/trace") }}
}}
"#
    )
}

#[track_caller]
fn assert_went_through(host: &Host) {
    assert_eq!(host.sh("cat /root/trace; rm /root/trace").to_lowercase(), "before\nafter true\nhandled");
}

#[test]
fn the_run_survives_a_reboot_and_a_resume_does_not_repeat_it() {
    let lab = Lab::of(1).family(Family::Debian).boot();
    let host = lab.host(1);
    let play = |arguments: &str| lab.play(&playbook(arguments)).var("ansible_user", "deploy").json();
    let predicted = play("").arg("--check").run().exits(0);
    assert_eq!(predicted.step("host1", "Reboot")["status"], "changed");
    play(r#"reboot_command="echo {{ 'not;now' }} >&2; exit 1""#).run().exits(1).says("failed: not;now");
    play(r#"reboot_command="true", reboot_timeout=1s"#).run().exits(1).never_says("after");
    host.sh("rm /root/trace");

    let mut running = play(r#"test_command="touch /run/asked; test -e /run/ready""#).spawn();
    wait_until("the host goes down", || running.has_ended() || host.is_off());
    assert!(!running.has_ended(), "{}", running.output());
    host.power_cycle();
    wait_until("the test is tried", || host.succeeds("test -e /run/asked"));
    assert_eq!(host.sh("cat /root/trace; touch /run/ready"), "before");
    running.wait().exits(0);
    assert_went_through(&host);

    let running = play("").spawn();
    wait_until("the host goes down", || host.is_off());
    running.signal(rustix::process::Signal::KILL);
    running.wait();
    host.power_cycle();
    let mut resumed = play("").arg("--resume").spawn();
    wait_until("the resume ends", || resumed.has_ended() || host.is_off());
    assert!(!host.is_off(), "it was rebooted again");
    resumed.wait().exits(0);
    assert_went_through(&host);
}

#[test]
fn a_host_that_is_late_is_awaited_by_the_resume() {
    let lab = Lab::of(1).family(Family::Debian).boot();
    let host = lab.host(1);
    // Stopping no services, it is down well within the time.
    let play = || lab.play(&playbook(r#"reboot_command="systemctl reboot --force", reboot_timeout=6s"#));
    play().run().exits(1).says("did not come back from its reboot");
    wait_until("the host is down", || host.is_off());
    host.power_cycle();
    play().arg("--resume").run().exits(0);
    assert_went_through(&host);
}
