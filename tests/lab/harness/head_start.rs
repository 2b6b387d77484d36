//! Spares a test the upload of a debug agent, and Python the compiling of what Ansible sends.

use std::fs::{self, DirBuilder, File};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::PathBuf;
use std::sync::LazyLock;

use super::{Host, Lab};

const CACHE: &str = "root/.rollplay";

/// The agent's name and content, as a real upload leaves them.
static UPLOADED: LazyLock<(String, Vec<u8>)> = LazyLock::new(|| {
    let lab = Lab::of(1).untouched().boot();
    lab.play("play 'Upload' {\n  hosts 'all'\n  ping()\n}\n").run().exits(0);
    let name = lab.host(1).sh("cd /root/.rollplay && ls agent-*");
    let content = fs::read(root_of(&lab, &lab.host(1)).join(CACHE).join(&name)).unwrap();
    (name, content)
});

fn root_of(lab: &Lab, host: &Host) -> PathBuf {
    format!("/proc/{}/root", lab.read(&format!("{}.pid", host.name)).trim()).into()
}

impl Lab {
    /// Leaves root's cache on every host as an earlier run would have.
    pub(super) fn give_head_start(&self) {
        for root in self.hosts().map(|host| root_of(self, &host)) {
            fs::create_dir(root.join("run/compiled")).unwrap();
            let directory = root.join(CACHE);
            DirBuilder::new().mode(0o700).create(&directory).unwrap();
            let (name, content) = &*UPLOADED;
            let file = File::options().write(true).create_new(true).mode(0o700).open(directory.join(name));
            file.unwrap().write_all(content).unwrap();
        }
    }
}
