#[cfg(feature = "host")]
mod line;
#[cfg(feature = "host")]
mod run;

use std::path::PathBuf;

use crate::schema::{Mode, Text};
use crate::shared::{State, writing_module};

writing_module! {
    /// Sets or removes an option or a section of an INI file, and leaves its other lines as they are.
    name: "ini_file",
    transfer: None,
    rules: [AtMostOne(&["value", "values"])],
    params: {
        /// The file.
        path | dest: PathBuf,
        /// The section, which is added if it is missing. Without it, the part before the first section.
        section: Option<String>,
        /// Of the sections with that name, take the first that has all of these.
        section_has_values: Vec<Condition> = [],
        /// The option. Without it, the step is about the whole section.
        option: Option<String>,
        /// Its value.
        value: Option<Text>,
        /// Its values, each on a line of its own.
        values: Option<Vec<Text>>,
        /// Whether it should be there.
        state: State = "present",
        /// The option's other values are removed. If false, only those given are added or removed.
        exclusive: bool = true,
        /// Write `option=value`, not `option = value`.
        no_extra_spaces: bool = false,
        /// Leave a line that differs only in the spaces around `=`.
        ignore_spaces: bool = false,
        /// Without a value, write the option alone.
        allow_no_value: bool = false,
        /// A line in which the option is commented out may be replaced.
        modify_inactive_option: bool = true,
        /// Create the file, and its directories, if they are missing.
        create: bool = true,
        /// If `path` is a symbolic link, write the file that it points to. If false, replace the link.
        follow: bool = false,
        /// The file's mode, octal or symbolic.
        mode: Option<Mode>,
    },
    result: Edited {
        /// The file, with `~` expanded.
        path: PathBuf,
        /// What was done, in words, or `OK`.
        msg: String,
    },
}

crate::record! {
    pub struct Condition {
        /// An option that the section has.
        option: String,
        /// Its value. Without one, any will do.
        value: Option<Text>,
        /// Values, of which it has one.
        values: Option<Vec<Text>>,
    }
}
