#[cfg(feature = "host")]
mod run;

use std::path::PathBuf;

use crate::schema::{Mode, Pattern};
use crate::shared::{State, writing_module};

writing_module! {
    /// Keeps several lines in a file, between two marker lines.
    ///
    /// Line ends and bytes that are not UTF-8 are kept, and a symbolic link stays a link.
    name: "blockinfile",
    transfer: None,
    rules: [AtMostOne(&["insertafter", "insertbefore"])],
    params: {
        /// The file.
        path | dest | destfile | name: PathBuf,
        /// The lines. Without any, the block is removed.
        block | content: String = "",
        /// Whether the block should be there.
        state: State = "present",
        /// The line before and after the block. Each block of a file needs its own.
        marker: String = "# {mark} ANSIBLE MANAGED BLOCK",
        /// What `{mark}` stands for in the first marker.
        marker_begin: String = "BEGIN",
        /// The same for the second.
        marker_end: String = "END",
        /// Add a new block after the last line that this matches. `EOF`, or no match, is the end. With `(?m)`
        /// it goes by the first match in the whole text.
        insertafter: Option<Pattern>,
        /// The same for before a line. `BOF` is the start.
        insertbefore: Option<Pattern>,
        /// Have an empty line before the block, unless it starts the file.
        prepend_newline: bool = false,
        /// Have an empty line after the block, unless it ends the file.
        append_newline: bool = false,
        /// Create the file, and its directories, if they are missing.
        create: bool = false,
        /// The file's mode, octal or symbolic.
        mode: Option<Mode>,
    },
    result: Edited {
        /// What was done, in words. Empty if the text stayed as it was.
        msg: String,
    },
}
