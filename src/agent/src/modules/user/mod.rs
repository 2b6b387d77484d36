#[cfg(feature = "host")]
mod account;
#[cfg(feature = "host")]
mod key;
#[cfg(feature = "host")]
mod password;
#[cfg(feature = "host")]
mod run;

use std::path::PathBuf;

use crate::schema::Secret;
use crate::shared::State;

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
        /// With `generate_ssh_key`: replace the key, every time.
        force: bool = false,
        /// The lowest ID that a new user may be given.
        uid_min: Option<u32>,
        /// The highest.
        uid_max: Option<u32>,
        /// The umask for a new user's home directory, such as `0077`.
        umask: Option<String>,
        /// The `SELinux` user for a new user's logins.
        seuser: Option<String>,
        /// How many days must pass between changes of the password, or -1 for no limit.
        password_expire_min: Option<i32>,
        /// How many may pass.
        password_expire_max: Option<i32>,
        /// How many days ahead the user is warned.
        password_expire_warn: Option<i32>,
        /// How many days after that the account is disabled.
        password_expire_account_disable: Option<i32>,
        /// Make the user an SSH key, unless its file exists.
        generate_ssh_key: bool = false,
        /// Such as `ed25519`.
        ssh_key_type: String = "rsa",
        /// Its size. The default is ssh-keygen's.
        ssh_key_bits: Option<u32>,
        /// Its file, from the home directory. The default is `.ssh/id_TYPE`.
        ssh_key_file: Option<PathBuf>,
        /// Its comment. The default names the host.
        ssh_key_comment: Option<String>,
        /// Its passphrase.
        ssh_key_passphrase: Option<Secret>,
        /// Look for the user only in /etc/passwd, and not in a directory service.
        local: bool = false,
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
        /// `present` or `absent`.
        state: String,
        /// With `generate_ssh_key`, the private key's file.
        ssh_key_file: Option<PathBuf>,
        /// The public key.
        ssh_public_key: Option<String>,
        /// The key's size, fingerprint and comment.
        ssh_fingerprint: Option<String>,
        /// As it was given.
        append: bool,
        /// Likewise.
        create_home: bool,
        /// Likewise.
        move_home: bool,
        /// Likewise.
        system: bool,
        /// Likewise.
        force: bool,
        /// Likewise.
        remove: bool,
    },
}

crate::choice! {
    pub enum Update { Always = "always", OnCreate = "on_create" }
}
