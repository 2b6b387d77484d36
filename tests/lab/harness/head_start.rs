//! Spares a test the upload of a debug agent, and Python the compiling of what Ansible sends.

use std::fs::{self, DirBuilder, File};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::PathBuf;
use std::sync::LazyLock;

use super::{Host, Lab};

const CACHE: &str = "root/.rollplay";

/// The name and content of the light agent and of the full one, as real uploads leave them.
static UPLOADED: LazyLock<Vec<(String, Vec<u8>)>> = LazyLock::new(|| {
    let lab = Lab::of(1).untouched().boot();
    for step in ["stat('/')", "etcdctl('unit') ignore_errors"] {
        lab.play(&format!("play 'Upload' {{\n  hosts 'all'\n  {step}\n}}\n")).run().exits(0);
    }
    let folder = root_of(&lab, &lab.host(1)).join(CACHE);
    let names = lab.host(1).sh("cd /root/.rollplay && ls agent-*");
    names.lines().map(|name| (name.into(), fs::read(folder.join(name)).unwrap())).collect()
});

fn root_of(lab: &Lab, host: &Host) -> PathBuf {
    format!("/proc/{}/root", lab.read(&format!("{}.pid", host.name)).trim()).into()
}

impl Lab {
    /// Leaves root's cache on every host as an earlier run would have.
    pub(super) fn give_head_start(&self) {
        for root in self.hosts().map(|host| root_of(self, &host)) {
            fs::create_dir(root.join("run/compiled")).unwrap();
            let folder = root.join(CACHE);
            DirBuilder::new().mode(0o700).create(&folder).unwrap();
            for (name, content) in &*UPLOADED {
                let file = File::options().write(true).create_new(true).mode(0o700).open(folder.join(name));
                file.unwrap().write_all(content).unwrap();
            }
        }
    }
}
