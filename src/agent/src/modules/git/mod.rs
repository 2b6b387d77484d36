#[cfg(feature = "host")]
mod checkout;
#[cfg(feature = "host")]
mod program;
#[cfg(feature = "host")]
mod run;
#[cfg(feature = "host")]
mod target;

use std::path::PathBuf;

use serde_json::Value;

crate::module! {
    /// Checks out a version of a Git repository, with the host's `git`.
    ///
    /// Without `force`, it fails rather than lose an edit or a commit that was made in `dest`.
    name: "git",
    effect: Changes,
    rules: [
        AtMostOne(&["accept_hostkey", "accept_newhostkey"]),
        Needs("archive_prefix", "archive"),
    ],
    params: Args {
        /// The repository's URL or path.
        repo | name: String,
        /// The directory of the checkout. Only `clone=false` needs none.
        dest: Option<PathBuf>,
        /// A branch, a tag or a commit. `HEAD` is the branch that `dest` is on, or else the repository's default.
        version: String = "HEAD",
        /// The name of the remote.
        remote: String = "origin",
        /// Another ref to fetch, for a commit that no branch or tag leads to.
        refspec: Option<String>,
        /// Discard edits of tracked files, untracked files that are in the way, and commits that the remote lacks.
        force: bool = false,
        /// Clone if `dest` has no repository. If false, only ask the remote for `after`.
        clone: bool = true,
        /// Bring a repository that exists to `version`.
        update: bool = true,
        /// Fetch only this many commits of history.
        depth: Option<u32>,
        /// Fetch only the history of `version`.
        single_branch: bool = false,
        /// Make a repository without a working tree.
        bare: bool = false,
        /// Check out submodules too.
        recursive: bool = true,
        /// Take the newest commit of each submodule's branch, not the one that is recorded.
        track_submodules: bool = false,
        /// A repository on the host to borrow objects from.
        reference: Option<String>,
        /// Keep the repository here, and only a pointer to it in `dest`.
        separate_git_dir: Option<PathBuf>,
        /// The umask for the files, in octal.
        umask: Option<String>,
        /// Check the signature of the commit or tag before checking it out.
        verify_commit: bool = false,
        /// The fingerprints of the keys that may have signed it. The default is any that GnuPG knows.
        gpg_allowlist | gpg_whitelist: Vec<String> = [],
        /// Also write the files to this `.tar`, `.tar.gz`, `.tgz` or `.zip`.
        archive: Option<PathBuf>,
        /// What each name in the archive starts with.
        archive_prefix: Option<String>,
        /// The SSH key, on the host.
        key_file: Option<PathBuf>,
        /// More options for ssh.
        ssh_opts: Option<String>,
        /// Accept any SSH host key, even one that has changed.
        accept_hostkey: Option<bool>,
        /// Accept the SSH host key of a server that is new.
        accept_newhostkey: Option<bool>,
        /// The program.
        executable: PathBuf = "git",
    },
    result: CheckedOut {
        /// The commit that `dest` was at, or `none` if it had no repository.
        before: Value,
        /// The commit that it is at now.
        after: String,
        /// The remote had another URL.
        remote_url_changed: bool,
        /// Where the repository was, if `separate_git_dir` moved it.
        git_dir_before: Option<PathBuf>,
        /// Where it went.
        git_dir_now: Option<PathBuf>,
    },
}
