//! etcd's release tarballs, on the controller.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Lab, Output, needs};

impl Lab {
    /// A tarball of each of the lab's versions, and their `SHA256SUMS`. All labs share it, so change nothing there.
    pub fn releases(&self) -> PathBuf {
        self.directory().join("releases")
    }

    /// A new directory with copies of only these releases, such as `3.4.23`, and their `SHA256SUMS`.
    /// The etcd of `broken:3.5.16` tells its version, and will not start.
    #[track_caller]
    pub fn release_dir(&self, releases: &[&str]) -> PathBuf {
        let directory =
            tempfile::Builder::new().prefix("releases-").tempdir_in(self.path("")).unwrap().keep();
        let mut chosen = String::new();
        for release in releases {
            let (pool, version) = release
                .strip_prefix("broken:")
                .map_or(("releases", *release), |rest| ("broken-releases", rest));
            needs::etcd(version);
            let sums = self.read(&format!("{pool}/SHA256SUMS"));
            let Some(line) = sums.lines().find(|line| line.contains(&format!("etcd-v{version}-"))) else {
                panic!("the lab has no release {version}, only\n{sums}")
            };
            let (_, file) = line.split_once("  ").unwrap();
            fs::copy(self.directory().join(pool).join(file), directory.join(file)).unwrap();
            chosen.extend([line, "\n"]);
        }
        fs::write(directory.join("SHA256SUMS"), chosen).unwrap();
        directory
    }

    /// Serves such a directory to the hosts, and gives the base URL: `BASE/vX.Y.Z/` holds that tarball and a `SHA256SUMS`.
    #[track_caller]
    pub fn serve_releases(&self, directory: impl AsRef<Path>) -> String {
        Output::of(self.command("serve-releases").arg(directory.as_ref())).exits(0).stdout.trim_end().into()
    }
}
