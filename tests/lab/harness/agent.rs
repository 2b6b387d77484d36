//! Spares a test about etcd the upload of the debug agent.

use std::fs::{self, DirBuilder, File};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::PathBuf;
use std::sync::LazyLock;

use super::{Host, Lab};

/// The full agent's name and content, as a real upload leaves them.
static UPLOADED: LazyLock<(String, Vec<u8>)> = LazyLock::new(|| {
    let lab = Lab::of(1).boot();
    lab.play("play \"Upload\" {\n  hosts \"all\"\n  etcdctl(\"unit\") ignore_errors\n}\n").run().exits(0);
    let name = lab.host(1).sh("cd /root/.rollplay && echo agent-*");
    let content = fs::read(cache(&lab, &lab.host(1)).join(&name)).unwrap();
    (name, content)
});

fn cache(lab: &Lab, host: &Host) -> PathBuf {
    format!("/proc/{}/root/root/.rollplay", lab.read(&format!("{}.pid", host.name)).trim()).into()
}

impl Lab {
    /// Leaves root's cache on every host as an earlier run would have.
    pub(super) fn hand_out_agent(&self) {
        let (name, content) = &*UPLOADED;
        for folder in self.hosts().map(|host| cache(self, &host)) {
            DirBuilder::new().mode(0o700).create(&folder).unwrap();
            let file = File::options().write(true).create_new(true).mode(0o700).open(folder.join(name));
            file.unwrap().write_all(content).unwrap();
        }
    }
}
