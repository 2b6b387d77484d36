//! The real Ansible, which the lab installs in its cache.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use crate::harness::{Lab, Output};

static LAUNCHER: LazyLock<PathBuf> = LazyLock::new(|| {
    let prepare = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/lab.d/prepare");
    Path::new(Output::of(Command::new(prepare).arg("ansible")).exits(0).stdout.trim_end()).join("run")
});

/// A program such as `ansible-playbook`, outside any lab.
pub fn command(program: &str) -> Command {
    let mut command = Command::new(&*LAUNCHER);
    command.arg(program).stdin(Stdio::null());
    command
}

/// Makes it the `ansible` of the lab's controller.
pub fn install(lab: &Lab) {
    let script =
        lab.write("ansible.sh", format!("#!/bin/sh\nexec '{}' \"${{0##*/}}\" \"$@\"\n", LAUNCHER.display()));
    for program in ["ansible", "ansible-doc"] {
        Output::of(Command::new("install").arg(&script).arg(lab.directory().join("bin").join(program)))
            .exits(0);
    }
}

/// Runs a playbook on the lab's hosts. The output is one JSON document.
pub(super) fn play(lab: &Lab, playbook: &str) -> Output {
    let mut command = lab.command(&*LAUNCHER);
    command.args(["ansible-playbook", playbook, "-i"]).arg(lab.directory().join("inventory.ini"));
    Output::of(command.env("ANSIBLE_STDOUT_CALLBACK", "ansible.posix.json"))
}
