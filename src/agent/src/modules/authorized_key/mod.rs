#[cfg(feature = "host")]
mod key;
#[cfg(feature = "host")]
mod run;

use std::path::PathBuf;

use crate::shared::State;

crate::module! {
    /// Adds or removes the SSH keys with which a user may log in.
    ///
    /// A file that it changes is the user's own, with the mode 0600.
    name: "authorized_key",
    effect: Changes,
    params: Args {
        /// The user.
        user: String,
        /// Public keys, one a line, or an `http`, `https` or `file` URL of them that the host reads.
        key: String,
        /// Whether they should be there.
        state: State = "present",
        /// The keys' options, such as `no-pty,from="10.0.0.1"`, in place of those in `key`.
        key_options: Option<String>,
        /// Their comment, in place of that in `key`.
        comment: Option<String>,
        /// Remove all other keys, and all comments. Give every key in one step.
        exclusive: bool = false,
        /// The file. The default is `.ssh/authorized_keys` in the user's home.
        path: Option<PathBuf>,
        /// With a change, create the file's directory, and make it the user's alone.
        manage_dir: bool = true,
        /// If the file is a symbolic link, write the file that it points to. If false, replace the link.
        follow: bool = false,
        /// Check the certificate of the server in `key`.
        validate_certs: bool = true,
    },
    result: Authorized {
        /// The file.
        keyfile: PathBuf,
    },
}
