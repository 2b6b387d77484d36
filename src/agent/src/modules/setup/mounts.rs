//! The mounted file systems and their sizes.

use std::path::Path;
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use super::devices::names_by_device;
use super::storage_records::Mount;
use crate::host::platform::mounts::rows;

/// How long all the file systems together may take to tell their sizes.
const TIMEOUT: Duration = Duration::from_secs(1);

/// Kinds whose answer does not depend on a server or a daemon.
const LOCAL: [&str; 9] = ["btrfs", "ext2", "ext3", "ext4", "overlay", "squashfs", "vfat", "xfs", "zfs"];

/// Reads `/proc/self/mounts`. A mount hides earlier ones at the same place.
pub fn parse(table: &str) -> Vec<Mount> {
    let mut mounts: Vec<Mount> = Vec::new();
    for [device, mount, fstype, options] in rows(table) {
        let found = Mount { mount, device, fstype, options, ..Mount::default() };
        mounts.retain(|earlier| earlier.mount != found.mount);
        let stores = found.device.starts_with('/') || found.device.contains(":/") || found.fstype == "zfs";
        if found.mount == "/" || (stores && found.fstype != "autofs") {
            mounts.push(found);
        }
    }
    mounts
}

pub fn measure(mut mounts: Vec<Mount>) -> Vec<Mount> {
    let uuids = names_by_device("/dev/disk/by-uuid".as_ref());
    for mount in &mut mounts {
        let uuid = || {
            let device = Path::new(&mount.device);
            let device = device.starts_with("/dev").then(|| device.canonicalize().ok())??;
            uuids.get(device.file_name()?.to_str()?)?.first().cloned()
        };
        mount.uuid = uuid().unwrap_or("N/A".into());
    }
    measure_with(mounts, TIMEOUT, |path| {
        let stats = rustix::fs::statvfs(path).ok()?;
        Some([stats.f_frsize, stats.f_blocks, stats.f_bavail, stats.f_files, stats.f_favail])
    })
}

/// The bytes in a block, then all and the available blocks, then the same of inodes.
type Sizes = [u64; 5];

impl Mount {
    fn set_sizes(&mut self, [block, blocks, free_blocks, inodes, free_inodes]: Sizes) {
        self.size_total = Some(blocks.saturating_mul(block));
        self.size_available = Some(free_blocks.saturating_mul(block));
        (self.block_size, self.block_total, self.block_available) =
            (Some(block), Some(blocks), Some(free_blocks));
        self.block_used = Some(blocks.saturating_sub(free_blocks));
        (self.inode_total, self.inode_available) = (Some(inodes), Some(free_inodes));
        self.inode_used = Some(inodes.saturating_sub(free_inodes));
    }
}

/// A dead server blocks its caller for good, so each remote mount is asked by a thread that can be left behind.
fn measure_with(mut mounts: Vec<Mount>, timeout: Duration, sizes: fn(&str) -> Option<Sizes>) -> Vec<Mount> {
    let is_local = |mount: &Mount| LOCAL.contains(&mount.fstype.as_str());
    let remote: Vec<_> =
        mounts.iter().filter(|mount| !is_local(mount)).map(|mount| format!("{}/", mount.mount)).collect();
    let (sender, answers) = mpsc::channel();
    for (index, mount) in mounts.iter().enumerate() {
        let (sender, path) = (sender.clone(), mount.mount.clone());
        let ask = move || sender.send((index, sizes(&path))).unwrap_or_default();
        if is_local(mount) && !remote.iter().any(|parent| mount.mount.starts_with(parent)) {
            ask();
        } else {
            // Without a thread the sizes are merely absent.
            let _ = thread::Builder::new().spawn(ask);
        }
    }
    drop(sender);
    let deadline = Instant::now() + timeout;
    while let Ok((index, sizes)) = answers.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
        if let (Some(mount), Some(sizes)) = (mounts.get_mut(index), sizes) {
            mount.set_sizes(sizes);
        }
    }
    mounts
}

#[cfg(test)]
mod tests {
    use super::*;

    const TABLE: &str = "rootfs / rootfs rw 0 0\n\
        overlay / overlay rw 0 0\n\
        proc /proc proc rw 0 0\n\
        /dev/sdb /mnt/my\\040disk xfs rw,noatime 0 0\n\
        /dev/sdc /hidden ext4 rw 0 0\n\
        tmpfs /hidden tmpfs rw 0 0\n\
        /etc/auto.misc /misc autofs rw 0 0\n\
        filer:/export /dead nfs4 rw 0 0\n\
        /dev/sdd /dead/below ext4 rw 0 0\n";

    #[test]
    fn only_visible_storage_is_listed() {
        let found: Vec<_> = parse(TABLE).iter().map(|it| format!("{} {}", it.fstype, it.mount)).collect();
        assert_eq!(found, ["overlay /", "xfs /mnt/my disk", "nfs4 /dead", "ext4 /dead/below"]);
    }

    #[test]
    fn a_mount_that_never_answers_has_no_size() {
        let mounts = measure_with(parse(TABLE), Duration::from_millis(10), |path| {
            while path.starts_with("/dead") {
                thread::park();
            }
            Some([1, 9, 4, 0, 0])
        });
        let sizes: Vec<_> = mounts.iter().map(|mount| mount.size_total.zip(mount.size_available)).collect();
        assert_eq!(sizes, [Some((9, 4)), Some((9, 4)), None, None]);
    }
}
