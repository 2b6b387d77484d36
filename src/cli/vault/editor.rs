//! Lets the operator edit a decrypted text, and leaves none of it behind.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use tempfile::TempDir;
use tokio::signal::unix::{SignalKind, signal};

/// The copy has the name of `original`, so that the editor knows its format.
pub fn edit(original: &Path, plain: &[u8]) -> Result<Vec<u8>, String> {
    let editor = ["VISUAL", "EDITOR"].iter().find_map(|name| env::var(name).ok().filter(|it| !it.is_empty()));
    let editor = editor.unwrap_or_else(|| "vi".into());
    let work = || {
        outlive_signals()?;
        let directory = private_directory()?;
        let copy = directory.path().join(original.file_name().unwrap_or("vault".as_ref()));
        fs::write(&copy, plain)?;
        // The setting may have arguments, as in `code --wait`.
        let status =
            Command::new("/bin/sh").args(["-c", &format!("{editor} \"$1\""), "sh"]).arg(&copy).status()?;
        if status.success() {
            fs::read(&copy)
        } else {
            Err(io::Error::other(format!("`{editor}` failed ({status})")))
        }
    };
    work().map_err(|error| format!("{} is unchanged: {error}", original.display()))
}

/// In memory where the system has such a place. The editor's swap files go with it.
fn private_directory() -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    builder.prefix("rollplay-vault-").permissions(fs::Permissions::from_mode(0o700));
    let mut places = env::var_os("XDG_RUNTIME_DIR").map(PathBuf::from).into_iter().chain(["/dev/shm".into()]);
    let in_memory = places.find_map(|place| builder.tempdir_in(place.is_absolute().then_some(&place)?).ok());
    in_memory.map_or_else(|| builder.tempdir(), Ok)
}

/// Ctrl-C and a hangup are the editor's to act on. We must stay, to delete the copy.
fn outlive_signals() -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let _inside = runtime.enter();
    // A handler stays for the life of the process.
    let kinds = [SignalKind::interrupt(), SignalKind::quit(), SignalKind::hangup(), SignalKind::terminate()];
    kinds.into_iter().try_for_each(|kind| signal(kind).map(drop))
}
