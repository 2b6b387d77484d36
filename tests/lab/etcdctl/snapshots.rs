use super::on_host1;
use crate::harness::Lab;

#[test]
fn a_snapshot_streams_to_disk_and_a_full_disk_keeps_the_old_one() {
    let lab = Lab::of(1).etcd("3.5").plain().boot();
    let host = lab.host(1);
    // `$PPID` is the agent. Its first snapshot is of an empty store.
    let steps = r#"
      etcdctl("snapshot-save", path="/root/empty.db")
      let before = shell("grep VmHWM /proc/$PPID/status | tr -dc 0-9")
      shell("for key in $(seq 48); do head -c 1400000 /dev/zero | lab-etcdctl put $key; done")
      let saved = etcdctl("snapshot-save", path="/root/large.db")
      let after = shell("grep VmHWM /proc/$PPID/status | tr -dc 0-9")
      let grown = (after.stdout | int) - (before.stdout | int)
      assert(saved.size > 64000000 and grown < 20000, msg="{{ saved.size }} bytes took {{ grown }} KiB")"#;
    on_host1(&lab, steps).exits(0);

    host.sh("mount -t tmpfs -o size=1m small /srv && echo old >/srv/backup.db");
    let run = on_host1(&lab, r#"etcdctl("snapshot-save", path="/srv/backup.db")"#);
    run.exits(1).says("cannot write /srv/backup.db: No space left on device");
    assert_eq!(host.sh("ls -A /srv && cat /srv/backup.db"), "backup.db\nold");
}
