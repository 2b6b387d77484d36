#[cfg(feature = "host")]
mod links;
#[cfg(feature = "host")]
mod run;
#[cfg(feature = "host")]
mod times;

use std::path::PathBuf;

use crate::schema::Mode;

crate::module! {
    /// Creates or removes a file, directory or link, and sets its attributes.
    name: "file",
    effect: ChangesPaths,
    rules: [RequiredIf("state", "hard", &["src"])],
    params: Args {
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
        /// The owner, by name or ID.
        owner: Option<String>,
        /// The group, by name or ID.
        group: Option<String>,
        /// Set the attributes of all that a directory holds too. Symbolic links in it are not followed.
        recurse: bool = false,
        /// Make a link even if `src` is missing, or in place of a file or an empty directory.
        force: bool = false,
        /// If the path is a symbolic link, set the attributes of what it points to.
        follow: bool = true,
        /// `now`, `preserve`, or a local time as `YYYYmmddHHMM.SS`. It is `now` for `touch`, else `preserve`.
        modification_time: Option<String>,
        /// The same for the time of last access.
        access_time: Option<String>,
    },
    result: Managed {
        /// The path, with `~` expanded.
        path: PathBuf,
        /// What is there now: `absent`, `file`, `directory`, `link` or `hard`.
        state: String,
        /// Its mode, in octal.
        mode: Option<String>,
        /// Its owner's name, or else the ID.
        owner: Option<String>,
        /// Its group's name, or else the ID.
        group: Option<String>,
        /// Its owner's ID.
        uid: Option<u32>,
        /// Its group's ID.
        gid: Option<u32>,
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
