use rustix::process::Signal;

use super::{failure_of, nothing_is_left};
use crate::harness::{Lab, Running, wait_until};

/// The first step lasts until the test makes /tmp/go, and a second more: an interrupt has to travel to the
/// host to withdraw the step that was sent ahead.
const HELD: &str = r#"
play "Hold" {
  hosts "all"
  serial 1
  become "root"
  do {
    shell("echo started >>/tmp/trace; until [ -e /tmp/go ]; do sleep 0.1; done; sleep 1; echo finished >>/tmp/trace")
    shell("echo next >>/tmp/trace")
  } always {
    shell("echo always >>/tmp/trace")
  }
}
"#;

fn hold(lab: &Lab) -> Running {
    lab.host(1).sh("rm -f /tmp/trace /tmp/go");
    let mut running = lab.play(HELD).args(["-u", "deploy"]).spawn();
    wait_until("the step starts", || running.has_ended() || lab.host(1).succeeds("test -s /tmp/trace"));
    assert!(!running.has_ended(), "{}", running.output());
    lab.try_sh("test -S $TMPDIR/rollplay-*/0").exits(0);
    running
}

#[test]
fn the_first_interrupt_lets_the_step_finish_and_runs_always() {
    let lab = Lab::of(2).boot();
    let interrupts: [fn(&Running); 2] = [Running::ctrl_c, |running| running.signal(Signal::TERM)];
    for interrupt in interrupts {
        let mut running = hold(&lab);
        interrupt(&running);
        running.wait_for_text("Interrupted");
        lab.host(1).sh("touch /tmp/go");
        running.wait().exits(130);

        assert_eq!(lab.host(1).sh("cat /tmp/trace"), "started\nfinished\nalways");
        assert!(!lab.host(2).succeeds("test -e /tmp/trace"));
        nothing_is_left(&lab);
    }
}

#[test]
fn the_second_interrupt_ends_the_step() {
    let lab = Lab::of(1).boot();
    let mut running = hold(&lab);
    running.ctrl_c();
    running.wait_for_text("Interrupted");
    running.ctrl_c();
    running.wait().exits(130);

    nothing_is_left(&lab);
    wait_until("the step is gone", || !lab.host(1).succeeds("pgrep -f '/tmp/[g]o|^sleep'"));
    assert_eq!(lab.host(1).sh("cat /tmp/trace"), "started");
}

#[test]
fn a_killed_controller_starts_nothing_more() {
    let lab = Lab::of(1).boot();
    let running = hold(&lab);
    running.signal(Signal::KILL);
    running.wait();
    wait_until("the session is closed", || !lab.host(1).succeeds("pgrep -f '^sshd: deploy'"));
    lab.host(1).sh("touch /tmp/go");

    nothing_is_left(&lab);
    assert!(!lab.host(1).succeeds("grep next /tmp/trace"));
}

#[test]
fn a_timeout_ends_the_whole_process_group() {
    let lab = Lab::of(1).boot();
    let playbook = r#"
play "Hang" {
  hosts "all"
  become "root"
  command("true")
  do {
    shell("trap '' TERM; sleep 600 & touch /tmp/started; sleep 600") timeout 3s
  } always {
    shell("ps -e -o stat=,comm= | grep -v ^Z >/tmp/processes")
  }
}
"#;
    let run = lab.play(playbook).args(["-u", "deploy"]).json().run().exits(1);
    assert!(failure_of(&run, "host1").contains("3s"), "{run}");
    let processes = lab.host(1).sh("test -e /tmp/started && cat /tmp/processes");
    assert!(processes.contains("systemd") && !processes.contains("sleep"), "{processes}");
}
