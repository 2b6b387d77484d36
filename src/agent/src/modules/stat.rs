use std::path::PathBuf;

use crate::shared::Algorithm;

crate::module! {
    /// Reads the status of a path. When nothing is there, the result has only `exists`.
    name: "stat",
    effect: Read,
    params: Args {
        /// The path to look at.
        path | dest | name: PathBuf,
        /// Describe what a symbolic link points to, not the link.
        follow: bool = false,
        /// Hash a regular file's content.
        get_checksum: bool = true,
        /// The hash for `checksum`.
        checksum_algorithm | checksum | checksum_algo: Algorithm = "sha1",
        /// Ask the host's `file` program for `mimetype` and `charset`.
        get_mime | mime | mime_type: bool = false,
        /// Give the flags that `lsattr` shows.
        get_attributes | attr | attributes: bool = true,
    },
    result: Status {
        /// Whether anything is at the path.
        exists: bool,
        /// The path, with `~` expanded.
        path: Option<PathBuf>,
        /// It is a directory.
        isdir: Option<bool>,
        /// It is a regular file.
        isreg: Option<bool>,
        /// It is a symbolic link.
        islnk: Option<bool>,
        /// It is a block device.
        isblk: Option<bool>,
        /// It is a character device.
        ischr: Option<bool>,
        /// It is a named pipe.
        isfifo: Option<bool>,
        /// It is a socket.
        issock: Option<bool>,
        /// Permission bits in octal, such as `0644`.
        mode: Option<String>,
        /// The set-user-ID bit is set.
        isuid: Option<bool>,
        /// The set-group-ID bit is set.
        isgid: Option<bool>,
        /// Its owner may read it.
        rusr: Option<bool>,
        /// Its owner may write it.
        wusr: Option<bool>,
        /// Its owner may execute it.
        xusr: Option<bool>,
        /// Its group may read it.
        rgrp: Option<bool>,
        /// Its group may write it.
        wgrp: Option<bool>,
        /// Its group may execute it.
        xgrp: Option<bool>,
        /// Others may read it.
        roth: Option<bool>,
        /// Others may write it.
        woth: Option<bool>,
        /// Others may execute it.
        xoth: Option<bool>,
        /// The step's user may read it.
        readable: Option<bool>,
        /// The step's user may write it.
        writeable: Option<bool>,
        /// The step's user may execute it.
        executable: Option<bool>,
        /// Its size in bytes.
        size: Option<u64>,
        /// Its owner's ID.
        uid: Option<u32>,
        /// Its group's ID.
        gid: Option<u32>,
        /// Its owner's name, if the ID has one.
        pw_name: Option<String>,
        /// Its group's name, if the ID has one.
        gr_name: Option<String>,
        /// Its inode number.
        inode: Option<u64>,
        /// The device that holds it.
        dev: Option<u64>,
        /// How many hard links it has.
        nlink: Option<u64>,
        /// When it was last read, in seconds since 1970.
        atime: Option<f64>,
        /// When its content last changed, in seconds since 1970.
        mtime: Option<f64>,
        /// When its status last changed, in seconds since 1970.
        ctime: Option<f64>,
        /// A symbolic link's target, as it is written.
        lnk_target: Option<String>,
        /// A symbolic link's target, absolute and with every link resolved.
        lnk_source: Option<String>,
        /// The hash of a readable regular file, in hexadecimal.
        checksum: Option<String>,
        /// With `get_mime`, a type such as `text/plain`, or `unknown`.
        mimetype: Option<String>,
        /// With `get_mime`, an encoding such as `us-ascii`, or `unknown`.
        charset: Option<String>,
        /// The names of its `chattr` flags, such as `immutable`.
        attributes: Option<Vec<String>>,
        /// Their letters.
        attr_flags: Option<String>,
    },
}

#[cfg(feature = "host")]
mod run {
    use std::fs::{self, Metadata};
    use std::os::unix::fs::{FileTypeExt, MetadataExt};
    use std::path::Path;

    use rustix::fs::Access;

    use super::{Args, Status};
    use crate::host::files::{Flags, paths};
    use crate::host::{Context, Done, OrFail, Result, Run, accounts};

    impl Run for Args {
        fn run(self, context: &Context) -> Result<Done<Status>> {
            let Some(metadata) = paths::inspect(&self.path, self.follow)? else {
                return Ok(Done::unchanged(Status::default()));
            };
            let mut status = describe(context, &self.path, &metadata);
            if metadata.is_symlink() {
                let target = fs::read_link(&self.path).or_cannot("read the link", &self.path)?;
                status.lnk_target = Some(target.display().to_string());
                status.lnk_source = paths::resolve(&self.path).ok().map(|path| path.display().to_string());
            }
            if self.get_checksum && metadata.is_file() && status.readable == Some(true) {
                status.checksum = Some(self.checksum_algorithm.of_file(context, &self.path)?);
            }
            if self.get_attributes {
                let flags = Flags::of(&self.path, &metadata);
                status.attributes = Some(flags.map(Flags::names).unwrap_or_default());
                status.attr_flags = Some(flags.map(Flags::letters).unwrap_or_default());
            }
            if self.get_mime {
                let file =
                    context.process("file").args(["--brief", "--mime"]).args(self.follow.then_some("-L"));
                let said = file
                    .arg("--")
                    .arg(&self.path)
                    .succeed()
                    .map(|output| output.stdout.text())
                    .unwrap_or_default();
                let (kind, charset) = said.trim().split_once("; charset=").unwrap_or(("unknown", "unknown"));
                (status.mimetype, status.charset) = (Some(kind.into()), Some(charset.into()));
            }
            Ok(Done::unchanged(status))
        }
    }

    fn describe(context: &Context, path: &Path, metadata: &Metadata) -> Status {
        let kind = metadata.file_type();
        let bit = |mask| Some(metadata.mode() & mask != 0);
        let may = |access| Some(rustix::fs::access(path, access).is_ok());
        let [atime, mtime, ctime] = paths::times(metadata).map(Some);
        Status {
            exists: true,
            path: Some(path.to_owned()),
            isdir: Some(kind.is_dir()),
            isreg: Some(kind.is_file()),
            islnk: Some(kind.is_symlink()),
            isblk: Some(kind.is_block_device()),
            ischr: Some(kind.is_char_device()),
            isfifo: Some(kind.is_fifo()),
            issock: Some(kind.is_socket()),
            mode: Some(format!("{:04o}", metadata.mode() & 0o7777)),
            isuid: bit(0o4000),
            isgid: bit(0o2000),
            rusr: bit(0o400),
            wusr: bit(0o200),
            xusr: bit(0o100),
            rgrp: bit(0o040),
            wgrp: bit(0o020),
            xgrp: bit(0o010),
            roth: bit(0o004),
            woth: bit(0o002),
            xoth: bit(0o001),
            readable: may(Access::READ_OK),
            writeable: may(Access::WRITE_OK),
            executable: may(Access::EXEC_OK),
            size: Some(metadata.len()),
            uid: Some(metadata.uid()),
            gid: Some(metadata.gid()),
            pw_name: accounts::user_name(context, metadata.uid()),
            gr_name: accounts::group_name(context, metadata.gid()),
            inode: Some(metadata.ino()),
            dev: Some(metadata.dev()),
            nlink: Some(metadata.nlink()),
            atime,
            mtime,
            ctime,
            ..Status::default()
        }
    }
}
