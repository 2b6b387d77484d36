#[cfg(feature = "host")]
mod account;
#[cfg(feature = "host")]
mod run;

use std::path::PathBuf;

use super::group::State;
use crate::schema::Secret;

crate::module! {
    /// Creates, changes or removes a local user. What is not given stays as it is.
    name: "user",
    effect: Changes,
    rules: [Needs("non_unique", "uid"), Needs("append", "groups")],
    params: Args {
        /// The user's name.
        name | user: String,
        /// Whether the user should exist.
        state: State = "present",
        /// The user's ID.
        uid: Option<u32>,
        /// Let `uid` be one that another user has.
        non_unique: bool = false,
        /// The primary group, by name or ID. A new user otherwise gets the group of the same name.
        group: Option<String>,
        /// The other groups, by name or ID. The user leaves those not listed, unless `append` is set.
        groups: Option<Vec<String>>,
        /// Only add to the user's groups.
        append: bool = false,
        /// The full name, or another description.
        comment: Option<String>,
        /// The home directory.
        home: Option<PathBuf>,
        /// Create the home directory if it is missing.
        create_home | createhome: bool = true,
        /// When `home` changes, move the old directory there.
        move_home: bool = false,
        /// The directory that a new user's home is copied from.
        skeleton: Option<PathBuf>,
        /// The login shell.
        shell: Option<String>,
        /// Give a new user an ID from the system's range.
        system: bool = false,
        /// The password's hash as crypt(3) makes it, or `!` or `*` for none. Never the password itself.
        password: Option<Secret>,
        /// Whether `password` also replaces that of a user who exists.
        update_password: Update = "always",
        /// Lock or unlock the password. Keys still work.
        password_lock: Option<bool>,
        /// When the account ends, in seconds since 1970, or -1 for never.
        expires: Option<f64>,
        /// With `absent`: also remove the home directory and the mail.
        remove: bool = false,
        /// With `absent`: even if the user has processes, or others share the home directory.
        force: bool = false,
    },
    result: User {
        /// The user's name.
        name: String,
        /// The user's ID. This and the rest are left out for a user who is absent.
        uid: Option<u32>,
        /// The ID of the primary group.
        group: Option<u32>,
        /// The names of the other groups.
        groups: Option<Vec<String>>,
        /// The description.
        comment: Option<String>,
        /// The home directory.
        home: Option<PathBuf>,
        /// The login shell.
        shell: Option<String>,
    },
}

crate::choice! {
    pub enum Update { Always = "always", OnCreate = "on_create" }
}
