#[cfg(feature = "host")]
mod run;

use std::path::PathBuf;

use crate::schema::{Mode, Pattern};
use crate::shared::{State, writing_module};

writing_module! {
    /// Makes sure that a line is in a file, or that it is not.
    ///
    /// Line ends and bytes that are not UTF-8 are kept, and a symbolic link stays a link.
    name: "lineinfile",
    transfer: None,
    rules: [
        AtLeastOne(&["line", "regexp", "search_string"]),
        AtMostOne(&["regexp", "search_string"]),
        AtMostOne(&["insertafter", "insertbefore"]),
        RequiredIf("state", "present", &["line"]),
    ],
    params: {
        /// The file.
        path | dest | destfile | name: PathBuf,
        /// The line.
        line | value: Option<String>,
        /// The last line that this matches is replaced. With `absent`, all that it matches are removed.
        regexp | regex: Option<Pattern>,
        /// Like `regexp`, but plain text that a line contains.
        search_string: Option<String>,
        /// Whether the line should be there.
        state: State = "present",
        /// Expand `\1` and `\g<name>` in `line` from `regexp`. If nothing matches, nothing is added.
        backrefs: bool = false,
        /// Add a new line after the last line that this matches. `EOF`, or no match, is the end.
        insertafter: Option<Pattern>,
        /// Add a new line before the last line that this matches. `BOF` is the start; no match is the end.
        insertbefore: Option<Pattern>,
        /// Go by the first line that matches, not the last.
        firstmatch: bool = false,
        /// Create the file, and its directories, if they are missing.
        create: bool = false,
        /// The file's mode, octal or symbolic.
        mode: Option<Mode>,
    },
    result: Edited {
        /// How many lines were removed.
        found: usize,
        /// What was done, in words. Empty if the text stayed as it was.
        msg: String,
        /// `backup_file`, or else an empty string.
        backup: PathBuf,
    },
}
