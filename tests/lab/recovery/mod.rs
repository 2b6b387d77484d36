//! The shipped backup and restore playbooks, on real clusters.
#![expect(clippy::unwrap_used, reason = "helpers of tests may fail loudly too")]

mod backups;
mod restores;

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::harness::{Host, Lab, Rollplay};

/// A backup of etcd 3.4 in the first format, which every later rollplay must read.
const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/backup-format-1");

fn back_up<'lab>(lab: &'lab Lab, tag: &str) -> Rollplay<'lab> {
    lab.playbook("playbooks/backup_etcd.play").var("etcd_backup_tag", tag)
}

/// Takes a backup, and gives the path of its snapshot from the controller's working directory.
fn fetched_snapshot(lab: &Lab) -> String {
    back_up(lab, "test").var("etcd_backup_fetch", "kept here").run().exits(0);
    lab.try_sh("printf %s 'kept here'/*-test-snapshot.db").stdout
}

fn restore<'lab>(lab: &'lab Lab, snapshot: &str) -> Rollplay<'lab> {
    lab.playbook("playbooks/restore_etcd.play").var("etcd_snapshot", snapshot)
}

fn confirmed<'lab>(lab: &'lab Lab, snapshot: &str) -> Rollplay<'lab> {
    restore(lab, snapshot).var("confirm", "true")
}

fn read_json(path: impl AsRef<Path>) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

fn test_data(host: &Host) -> String {
    host.sh("lab-etcdctl get treasure --print-value-only")
}
