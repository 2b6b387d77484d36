//! Makes sure that no ssh process and no control socket outlives the controller.

use std::cell::{Cell, RefCell};
use std::io;
use std::path::PathBuf;
use std::process::Stdio;

use tokio::process::{Child, Command};

/// Its stdin ends when the controller does, even by SIGKILL. Process 0 is its own group.
const WATCH: &str = r#"trap '' HUP TERM TTIN TTOU; read -r _; kill -s TERM 0; rm -rf -- "$1""#;

/// A background group that touches the terminal is stopped as a whole, unless it ignores these
/// signals. One proxy command that asks a question would freeze every connection.
const SSH: &str = r#"trap '' TTIN TTOU; exec ssh "$@""#;

/// A socket's path may have about 100 bytes, and ssh adds 17 while it makes one.
const LONGEST_TEMP_DIRECTORY: usize = 50;

/// A shell that leads the process group of all masters, away from the terminal's Ctrl-C.
pub struct Watchdog {
    shell: RefCell<Option<Child>>,
    group: i32,
    directory: PathBuf,
    sockets: Cell<u64>,
}

impl Watchdog {
    pub fn start() -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        builder.prefix("rollplay-").permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let directory = builder.tempdir_in(short_temp_directory()).or_else(|_| builder.tempdir_in("/tmp"))?;
        let shell = Command::new("/bin/sh")
            .args(["-c", WATCH, "rollplay-guardian"])
            .arg(directory.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        let group = shell.id().and_then(|id| id.try_into().ok()).ok_or(io::ErrorKind::NotFound)?;
        Ok(Self {
            shell: RefCell::new(Some(shell)),
            group,
            directory: directory.keep(),
            sockets: Cell::new(0),
        })
    }

    pub fn new_socket_path(&self) -> PathBuf {
        self.directory.join(self.sockets.replace(self.sockets.get() + 1).to_string())
    }

    /// `ssh`, in the guarded group.
    pub fn ssh(&self) -> Command {
        let mut ssh = Command::new("/bin/sh");
        ssh.args(["-c", SSH, "sh"]).process_group(self.group);
        // BatchMode does not reach the ssh that connects to a jump host. This does.
        ssh.env("SSH_ASKPASS_REQUIRE", "force");
        if std::env::var_os("SSH_ASKPASS").is_none() {
            ssh.env("SSH_ASKPASS", "false");
        }
        ssh
    }

    /// Signals the group and removes the sockets.
    pub async fn shut_down(&self) {
        if let Some(mut shell) = self.shell.take() {
            // Waiting closes its stdin first.
            let _ = shell.wait().await;
        }
    }
}

/// ssh expands `%`, `$` and `~` in a socket's path.
fn short_temp_directory() -> PathBuf {
    let directory = std::env::temp_dir();
    let plain = |path: &str| path.len() <= LONGEST_TEMP_DIRECTORY && !path.contains(['%', '$', '~']);
    if directory.is_absolute() && directory.to_str().is_some_and(plain) { directory } else { "/tmp".into() }
}
