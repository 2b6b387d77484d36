#[cfg(feature = "host")]
mod options;
#[cfg(feature = "host")]
mod place;
#[cfg(feature = "host")]
mod read;
#[cfg(feature = "host")]
mod run;
#[cfg(feature = "host")]
mod sparse;

use std::path::PathBuf;

use crate::schema::Mode;
use crate::shared::attributing_module;

attributing_module! {
    /// Unpacks a tar or zip archive, and writes only the files that differ.
    ///
    /// Nothing is written outside `dest`: an entry that leads out, by `..` or through a link, fails the step.
    /// For root, the default owner and group are those in a tar archive.
    name: "unarchive",
    effect: ChangesPaths,
    transfer: Upload,
    rules: [],
    params: {
        /// The directory to unpack into, which must exist.
        dest: PathBuf,
        /// The archive, on the controller. bzip2, xz and zstd need that program on the host.
        src: PathBuf,
        /// `src` is on the host, or is a URL that the host downloads.
        remote_src: bool = false,
        /// If false, the same as `remote_src`.
        copy: bool = true,
        /// Check the certificate of the server in `src`.
        validate_certs: bool = true,
        /// Decrypt a `src` that Ansible Vault encrypted. The step is then secret.
        decrypt: bool = true,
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
        /// Options of tar and unzip, neither of which runs: `--strip-components`, `--exclude`, `--keep-newer-files`,
        /// `--no-same-owner`, and names to include. Some that change nothing here are accepted too.
        extra_opts: Vec<String> = [],
        /// Write a file in place if it cannot be replaced.
        unsafe_writes: bool = false,
        /// Has no effect.
        io_buffer_size: Option<u64>,
    },
    result: Unpacked {
        /// The directory.
        dest: PathBuf,
        /// Always `directory`.
        state: String,
        /// With `list_files`: the entries, relative to `dest`. A directory's ends in `/`.
        files: Option<Vec<String>>,
    },
}
