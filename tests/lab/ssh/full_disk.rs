//! A full disk, on the host or on the controller, gives a clear error and leaves the old file whole.

use super::{WHO, nothing_is_left};
use crate::harness::Lab;

const FULL: &str = "No space left on device";

#[test]
fn a_full_disk_leaves_no_half_written_file() {
    let lab = Lab::of(1).boot();
    changes_on_the_host(&lab);
    a_fetch_to_the_controller(&lab);
    the_agents_upload(&lab);
    nothing_is_left(&lab);
}

/// A script that mounts a disk of 1 MiB at `directory`.
fn small_disk(directory: &str) -> String {
    format!("mkdir -p {directory} && mount -t tmpfs -o size=1m,mode=1777 small {directory}")
}

fn changes_on_the_host(lab: &Lab) {
    let host = lab.host(1);
    // 64 KiB stay free, so each write gets some way before it fails.
    host.sh(&format!(
        "{} && cd /srv/full && {{ echo 'key: old'; seq -f '# %g' 20000; }} >conf && echo old >small &&
         touch /srv/mounted && mount --bind small /srv/mounted &&
         head -c $(( ($(df -k --output=avail . | tail -1) - 64) * 1024 )) /dev/zero >filler",
        small_disk("/srv/full")
    ));
    lab.try_sh("seq 400000 >conf && head -n 30000 conf >conf.j2 && tar -czf packed.tgz conf").exits(0);
    let steps = [
        (r#"copy("/srv/full/conf", src="conf")"#, "write /srv/full/conf"),
        (r#"copy("/srv/full/new", src="conf")"#, "write /srv/full/new"),
        (r#"copy("/srv/full/conf", content="fits", backup=true)"#, "back up /srv/full/conf"),
        (r#"copy("/srv/mounted", src="conf", unsafe_writes=true)"#, "overwrite /srv/mounted"),
        (r#"template("/srv/full/conf", src="conf.j2")"#, "write /srv/full/conf"),
        (r#"lineinfile("/srv/full/conf", line="more")"#, "write /srv/full/conf"),
        (r#"replace("/srv/full/conf", regexp="old", replace="new")"#, "write /srv/full/conf"),
        (r#"yedit("/srv/full/conf", key="key", value="new")"#, "write /srv/full/conf"),
        (r#"unarchive("/srv/full", src="packed.tgz")"#, "write /srv/full/conf"),
        (r#"unarchive("/srv", src="packed.tgz") env {TMPDIR: "/srv/full"}"#, "write /srv/full/rollplay."),
    ];
    let state = || host.sh("find /srv -path /srv/pool -prune -o -type f -exec sha256sum {} + | sort");
    let before = state();
    let lines = steps.map(|(step, _)| format!("{step} ignore_errors")).join("\n");
    let run = lab.play(&format!("play \"Fill\" {{\nhosts \"all\"\n{lines}\n}}")).json().run().exits(0);

    let finished = run.events("step_finished");
    assert_eq!(finished.len(), steps.len());
    for (event, (_, attempt)) in finished.iter().zip(steps) {
        let message = event["message"].as_str().unwrap_or_default();
        assert!(message.starts_with(&format!("cannot {attempt}")) && message.ends_with(FULL), "{event}");
    }
    assert_eq!(state(), before);
}

/// The file is so large that the test would time out if the transfer went on to its end.
fn a_fetch_to_the_controller(lab: &Lab) {
    lab.host(1).sh("truncate -s 60G /root/huge");
    lab.try_sh(&format!("{} && echo old >full/other", small_disk("full"))).exits(0);
    let playbook = r#"
play "Fetch" {
  hosts "all"
  fetch("/root/huge", dest="full/", flat=true) timeout 1m
  command("touch /root/after")
}
"#;
    lab.play(playbook).run().exits(1).says(&format!("full/huge on the controller: {FULL}"));
    assert_eq!(lab.try_sh("ls -A full && umount full").exits(0).stdout, "other\n");
    assert!(!lab.host(1).succeeds("test -e /root/after"));
}

fn the_agents_upload(lab: &Lab) {
    let host = lab.host(1);
    for directory in ["/home/app/.rollplay", "/var/tmp", "/tmp", "/dev/shm"] {
        host.sh(&small_disk(directory));
    }
    host.sh("chown app /home/app/.rollplay && chmod 700 /home/app/.rollplay");
    let as_app = || lab.play(WHO).args(["-u", "app"]).run();
    as_app().exits(1).says("/home/app/.rollplay: full").says("/dev/shm/rollplay-");
    assert_eq!(host.sh("find /home/app/.rollplay /var/tmp /tmp /dev/shm -type f"), "");

    host.sh("umount /var/tmp");
    as_app().exits(0);
}
