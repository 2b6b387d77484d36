#[cfg(feature = "host")]
mod place;
#[cfg(feature = "host")]
mod read;
#[cfg(feature = "host")]
mod run;

use std::path::PathBuf;

use crate::schema::Mode;

crate::module! {
    /// Unpacks a tar or zip archive, and writes only the files that differ.
    ///
    /// Nothing is written outside `dest`: an entry that leads out, by `..` or through a link, fails the step.
    name: "unarchive",
    effect: ChangesPaths,
    transfer: Upload,
    params: Args {
        /// The directory to unpack into, which must exist.
        dest: PathBuf,
        /// The archive, on the controller. bzip2, xz and zstd need that program on the host.
        src: PathBuf,
        /// `src` is on the host.
        remote_src: bool = false,
        /// Do nothing if this path exists.
        creates: Option<PathBuf>,
        /// Unpack only the entries that match one of these shell patterns, or lie below one that does.
        include: Option<Vec<String>>,
        /// Leave out the entries that match, or lie below one that does.
        exclude: Option<Vec<String>>,
        /// Drop this many leading directories from each name, after `include` and `exclude`.
        strip_components: usize = 0,
        /// Leave alone a file that is newer than the archive's.
        keep_newer: bool = false,
        /// Give `files`.
        list_files: bool = false,
        /// The mode of each file and directory. The default is the archive's.
        mode: Option<Mode>,
        /// Their owner. For root the default is the one in a tar archive.
        owner: Option<String>,
        /// Their group. For root the default is the one in a tar archive.
        group: Option<String>,
    },
    result: Unpacked {
        /// The directory.
        dest: PathBuf,
        /// With `list_files`: the entries, relative to `dest`.
        files: Option<Vec<String>>,
    },
}
