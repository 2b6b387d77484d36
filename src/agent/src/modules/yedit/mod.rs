#[cfg(feature = "host")]
mod change;
#[cfg(feature = "host")]
mod key;
#[cfg(feature = "host")]
mod render;
#[cfg(feature = "host")]
mod run;
#[cfg(feature = "host")]
mod splice;

use std::path::PathBuf;

use serde_json::Value;

use crate::schema::Mode;
use crate::shared::writing_module;

writing_module! {
    /// Edits a YAML or JSON file by key. Comments, order and layout stay as they are elsewhere.
    ///
    /// The new text is read back before it is written, and must hold exactly the data that was asked for.
    name: "yedit",
    transfer: None,
    rules: [AtLeastOne(&["key", "edits"]), AtMostOne(&["key", "edits"]), Needs("value", "key")],
    params: {
        /// The file.
        path | src | dest: PathBuf,
        /// Where, such as `spec.containers[0].image`, `env[name=HOME].value` or `labels["example.com/tier"]`.
        key: Option<String>,
        /// The value, of any type.
        value: Option<Value>,
        /// What to do there.
        state: State = "present",
        /// Several edits, made in order and written together.
        edits: Option<Vec<Edit>>,
        /// Which document of a file that has several, counted from 0.
        document: Option<usize>,
        /// Create the file if it is missing. It is JSON if its name ends in `.json`.
        create: bool = false,
        /// The file's mode, octal or symbolic.
        mode: Option<Mode>,
    },
    result: Edited {},
}

crate::choice! {
    pub enum State {
        /// The key has this value. Missing maps above it are made.
        Present = "present",
        /// The key is gone, or with a value, that item of its list.
        Absent = "absent",
        /// The list at the key has this item.
        Appended = "appended",
        /// The map at the key has these entries, at any depth, beside its others.
        Merged = "merged",
    }
}

crate::record! {
    pub struct Edit {
        /// Where.
        key: String,
        /// The value.
        value: Option<Value>,
        /// What to do there.
        state: State = "present",
    }
}
