#[cfg(feature = "host")]
mod fstab;
#[cfg(feature = "host")]
mod run;

use std::path::PathBuf;

crate::module! {
    /// Mounts or unmounts a file system, and keeps its line in /etc/fstab.
    ///
    /// The line is written only once the mount has worked, so a typo does not stop the next boot.
    name: "mount",
    effect: Changes,
    rules: [
        RequiredIf("state", "mounted", &["src", "fstype"]),
        RequiredIf("state", "present", &["src", "fstype"]),
        RequiredIf("state", "ephemeral", &["src", "fstype"]),
    ],
    params: Args {
        /// The mount point. Swap has `none` or `swap`, and its lines are told apart by `src`.
        path | name: PathBuf,
        /// `mounted` is the line, the directory and the mount. `present` is only the line, and `absent_from_fstab`
        /// its removal. If there is a line, `absent` also unmounts and removes the directory. `unmounted`,
        /// `remounted` and `ephemeral`, which mounts or else remounts, leave the file alone.
        state: State,
        /// What to mount: a device, `UUID=…`, `server:/path` or a directory to bind.
        src: Option<String>,
        /// The kind of file system.
        fstype: Option<String>,
        /// The mount options, between commas.
        opts: String = "defaults",
        /// Whether it is mounted at boot. False adds `noauto`.
        boot: bool = true,
        /// The fifth column of the line.
        dump: String = "0",
        /// The sixth: when it is checked at boot.
        passno: String = "0",
        /// The file.
        fstab: PathBuf = "/etc/fstab",
        /// Before changing the file, copy it to one whose name has the date and time.
        backup: bool = false,
    },
    result: Mounted {
        /// The mount point.
        name: String,
        /// The options, with any `noauto` that `boot` added.
        opts: String,
        /// The backup's path, if one was made.
        backup_file: Option<PathBuf>,
    },
}

crate::choice! {
    pub enum State {
        Mounted = "mounted",
        Present = "present",
        Unmounted = "unmounted",
        Remounted = "remounted",
        Ephemeral = "ephemeral",
        Absent = "absent",
        AbsentFromFstab = "absent_from_fstab",
    }
}
