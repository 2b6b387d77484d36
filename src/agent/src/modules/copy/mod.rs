#[cfg(feature = "host")]
mod files;
#[cfg(feature = "host")]
pub(super) mod run;
#[cfg(feature = "host")]
mod tree;

use std::path::PathBuf;

use crate::schema::{Mode, Text};
use crate::shared::writing_module;

writing_module! {
    /// Puts text, a file or a directory on the host. Only content that differs is sent.
    name: "copy",
    transfer: Upload,
    rules: [AtLeastOne(&["src", "content"]), AtMostOne(&["src", "content"])],
    params: {
        /// Where it goes. Into a directory, it goes under the name of `src`. Missing directories are
        /// created if this ends in `/` or `src` is a directory.
        dest: PathBuf,
        /// A file or directory on the controller. With a trailing `/`, only what a directory holds is copied.
        src: Option<PathBuf>,
        /// The file's text, instead of `src`.
        content: Option<Text>,
        /// `src` is on the host.
        remote_src: bool = false,
        /// Decrypt files of the controller's that Ansible Vault encrypted. The step is then secret.
        decrypt: bool = true,
        /// Replace a file that differs. If false, a file that exists is left alone.
        force: bool = true,
        /// If `dest` is a symbolic link, write the file that it points to. If false, replace the link.
        follow: bool = false,
        /// Copy what the symbolic links in a `src` directory point to. The default is to do so on the controller,
        /// where there is no other way, and to copy the links themselves with `remote_src`.
        local_follow: Option<bool>,
        /// The SHA-1 that a single file's content must have.
        checksum: Option<String>,
        /// The mode of each file: octal, symbolic, or `preserve` for that of its source.
        mode: Option<Mode>,
        /// The mode of each directory that is created.
        directory_mode: Option<Mode>,
    },
    result: Copied {
        /// The file or directory that was written.
        dest: PathBuf,
        /// `file` or `directory`.
        state: String,
        /// The SHA-1 of a single file's content, unless `force` kept it out.
        checksum: Option<String>,
        /// Its SHA-256.
        sha256: Option<String>,
        /// Its size in bytes.
        size: Option<u64>,
    },
}
