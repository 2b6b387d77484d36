//! What breaks in the middle of a run: the controller, its disk, the link, the agent and the host.

use crate::harness::{Family, Host, Lab, Output, Running, wait_until};

const CONTROLLER: &str = "192.0.2.1";

/// Each host is held in the step that its variable `held` names, until the test lets it go.
const HELD: &str = r#"
input held: string
let hold = 'echo "$1" >>/root/trace; touch /run/held; until test -e /root/go; do sleep 0.1; done; echo "$1 said"'

play "Hold" {
  hosts "all"
  lock("test")
  shell("echo first >>/root/trace")
  let step = if held == "read" {
    command(["sh", "-c", hold, "sh", held]) as "Held" readonly
  } else {
    command(["sh", "-c", hold, "sh", held], creates="/root/made" if held == "guarded" else omit) as "Held"
  }
  shell("echo next >>/root/trace")
  shell("echo {{ step.stdout }} >>/root/trace")
}
"#;

/// host1 is held in a read, host2 in a plain command, and host3 in one with `creates`.
fn hold(lab: &Lab, flags: &[&str]) -> Running {
    let kinds = lab.write("held.ini", "host1 held=read\nhost2 held=change\nhost3 held=guarded\n");
    lab.hosts().for_each(|host| _ = host.sh("rm -f /root/trace /root/go /run/held"));
    let run = lab.play(HELD).arg("-i").arg(lab.directory().join("inventory.ini")).arg("-i").arg(kinds);
    let mut running = run.args(flags).spawn();
    wait_until("all are held", || {
        running.has_ended() || lab.hosts().all(|host| host.succeeds("test -e /run/held"))
    });
    assert!(!running.has_ended(), "{}", running.output());
    running
}

fn release(lab: &Lab) {
    lab.hosts().for_each(|host| _ = host.sh("touch /root/go"));
}

fn resume(lab: &Lab, flags: &[&str]) -> Output {
    lab.play(HELD).arg("--resume").args(flags).run()
}

/// How often each host began its held step, all else having run once and in order.
#[track_caller]
fn assert_tries(lab: &Lab, tries: [usize; 3]) {
    for ((host, held), tries) in lab.hosts().zip(["read", "change", "guarded"]).zip(tries) {
        let expected = format!("first\n{}next\n{held} said", format!("{held}\n").repeat(tries));
        assert_eq!(host.sh("cat /root/trace"), expected, "{}", host.name);
    }
}

#[track_caller]
fn await_reconnection(running: &mut Running) {
    wait_until("every loss is noticed", || {
        running.has_ended() || running.output().stderr.matches("connecting again").count() >= 3
    });
}

fn kill_agent(host: &Host) {
    host.sh("agent=$(pgrep '^agent-'); kill -KILL $agent $(pgrep --parent $agent)");
}

#[test]
fn a_link_that_is_cut_or_goes_silent_is_made_again_and_no_change_runs_twice() {
    let lab = Lab::of(3).family(Family::Debian).boot();

    let mut running = hold(&lab, &[]);
    lab.hosts().for_each(|host| _ = host.sh("kill -KILL $(pgrep -f '^sshd(-session)?: root')"));
    await_reconnection(&mut running);
    release(&lab);
    running.wait().exits(0).says("the SSH connection was lost");
    assert_tries(&lab, [1, 1, 1]);

    let mut running = hold(&lab, &[]);
    lab.hosts().for_each(|host| host.cut_off(CONTROLLER));
    release(&lab);
    await_reconnection(&mut running);
    lab.hosts().for_each(|host| host.reconnect());
    running.wait().exits(0).says("the host was silent for 10 s");
    assert_tries(&lab, [1, 1, 1]);

    // Past the deadline the run fails, and a resume learns the outcome instead.
    let running = hold(&lab, &["--reconnect-timeout=1"]);
    lab.host(2).sh("systemctl stop ssh; kill -KILL $(pgrep -f '^sshd(-session)?: root')");
    release(&lab);
    running.wait().exits(1).says("could not be made again").says("To continue: rollplay run ");
    resume(&lab, &[]).exits(1).says("it was in the middle of `Held`");
    lab.host(2).sh("systemctl start ssh");
    resume(&lab, &[]).exits(0);
    assert_tries(&lab, [1, 1, 1]);
}

#[test]
fn after_a_killed_agent_or_a_reboot_only_a_plain_command_waits_for_the_operator() {
    let lab = Lab::of(3).family(Family::Debian).boot();
    let faults: [fn(&Host); 2] = [kill_agent, |host| host.power_cycle()];
    for fault in faults {
        let mut running = hold(&lab, &[]);
        std::thread::scope(|scope| lab.hosts().for_each(|host| _ = scope.spawn(move || fault(&host))));
        for host in [lab.host(1), lab.host(3)] {
            wait_until("the step runs again", || running.has_ended() || host.sh("wc -l </root/trace") == "3");
        }
        let rival =
            lab.write("rival.play", "play \"Rival\" {\n  hosts \"host1\"\n  lock(\"test\", wait=0s)\n}");
        lab.playbook(rival).run().exits(1).says("the lock `test` is held by");
        release(&lab);
        running.wait().exits(1).says("the agent on host2 ended during this step");
        resume(&lab, &[]).exits(2).says("the outcome of `Held` on host2 is unknown");
        resume(&lab, &["--unknown", "retry"]).exits(0);
        assert_tries(&lab, [2, 2, 2]);
    }
}

const COUNT: &str = r#"
play "Count" {
  hosts "all"
  for round in range(8) {
    let before = shell("cat /root/count | wc -l") readonly
    shell("sleep 0.02; echo a{{ round }} >>/root/count")
    shell("echo b{{ round }} >>/root/count")
    shell("echo c{{ round }}-{{ before.stdout }} >>/root/count")
  }
}
"#;

#[test]
fn every_command_runs_once_and_in_order_whatever_becomes_of_the_controller() {
    let lab = Lab::of(2).families(&[Family::RedHat, Family::Debian]).boot();
    let expected: Vec<_> =
        (0..8).map(|round| format!("a{round}\nb{round}\nc{round}-{}", 3 * round)).collect();
    let assert_counted = || {
        for host in lab.hosts() {
            assert_eq!(host.sh("cat /root/count; rm /root/count"), expected.join("\n"), "{}", host.name);
        }
    };

    let mut rng = fastrand::Rng::with_seed(5);
    let (mut run, mut kills) = (lab.play(COUNT).spawn().kill_after(&lab, rng.usize(5..20)), 0);
    while run.code.is_none() {
        kills += 1;
        run = lab.play(COUNT).arg("--resume").spawn().kill_after(&lab, rng.usize(1..30));
    }
    // The last kill may come after the run's last record.
    assert!(kills >= 3 && (run.code == Some(0) || run.contains("has finished")), "{kills} kills\n{run}");
    assert_counted();

    lab.try_sh("rm -r $XDG_STATE_HOME/*; mount -t tmpfs -o size=16k full $XDG_STATE_HOME").exits(0);
    lab.play(COUNT).run().exits(1).says("cannot write the journal: No space left");
    let journal = lab.try_sh("cat $XDG_STATE_HOME/rollplay/runs/*").stdout;
    let made: usize =
        lab.hosts().map(|host| host.sh("cat /root/count | wc -l").parse::<usize>().unwrap()).sum();
    assert!(made > 0 && made <= journal.matches(r#""change":true"#).count(), "{made} changes\n{journal}");
    lab.play(COUNT).run().exits(2).says("no change is made without a journal");
    lab.try_sh("mount -o remount,size=8m $XDG_STATE_HOME").exits(0);
    lab.play(COUNT).arg("--resume").run().exits(0);
    assert_counted();
    lab.try_sh("umount $XDG_STATE_HOME").exits(0);
}
