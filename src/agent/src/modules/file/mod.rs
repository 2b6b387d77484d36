#[cfg(feature = "host")]
mod links;
#[cfg(feature = "host")]
mod run;
#[cfg(feature = "host")]
mod times;

use std::path::PathBuf;

use crate::schema::Mode;
use crate::shared::attributing_module;

attributing_module! {
    /// Creates or removes a file, directory or link, and sets its attributes.
    name: "file",
    effect: ChangesPaths,
    transfer: None,
    rules: [RequiredIf("state", "hard", &["src"])],
    params: {
        /// The path.
        path | dest | name: PathBuf,
        /// `file` only sets attributes, `touch` also creates the file and sets its times, `directory` creates
        /// parents too, and `absent` removes a directory with all that it holds. By default, whatever is
        /// at the path stays what it is.
        state: Option<State>,
        /// What a link points to. A symbolic link's relative `src` is relative to the link.
        src: Option<PathBuf>,
        /// The mode, octal or symbolic.
        mode: Option<Mode>,
        /// Set the attributes of all that a directory holds too. Symbolic links in it are not followed.
        recurse: bool = false,
        /// Make a link even if `src` is missing, or in place of a file or an empty directory.
        force: bool = false,
        /// If the path is a symbolic link, set the attributes of what it points to.
        follow: bool = true,
        /// `now`, `preserve`, or a local time. It is `now` for `touch`, else `preserve`.
        modification_time: Option<String>,
        /// The same for the time of last access.
        access_time: Option<String>,
        /// How `modification_time` is written, as for `strptime`.
        modification_time_format: String = "%Y%m%d%H%M.%S",
        /// The same for `access_time`.
        access_time_format: String = "%Y%m%d%H%M.%S",
        /// Has no effect: this module writes no content.
        unsafe_writes: bool = false,
    },
    result: Managed {
        /// The path, with `~` expanded.
        path: PathBuf,
        /// What is there now: `absent`, `file`, `directory`, `link` or `hard`.
        state: String,
        /// The same as `path`.
        dest: PathBuf,
        /// The `src` of a link.
        src: Option<PathBuf>,
        /// Its size in bytes.
        size: Option<u64>,
    },
}

crate::choice! {
    pub enum State {
        File = "file",
        Directory = "directory",
        Absent = "absent",
        Touch = "touch",
        Link = "link",
        Hard = "hard",
    }
}
