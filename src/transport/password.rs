//! Logging in with a password, through OpenSSH's `SSH_ASKPASS`.
//!
//! ssh runs this very program with its question. That passes the question on to the controller, over a socket in
//! the watchdog's private directory which is there for one handshake. So the password is in no argument, file or
//! environment.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::os::unix::process::{CommandExt, parent_id};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fmt};

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{UnixListener, UnixStream};
use tokio::process::Command;

use super::SshTarget;

const SOCKET: &str = "ROLLPLAY_ASKPASS";
/// The user's own `SSH_ASKPASS`, which gets every other question.
const OTHER: &str = "ROLLPLAY_OTHER_ASKPASS";
const LONGEST_QUESTION: u64 = 64 << 10;

/// Ends what ssh said, if the server turned the password down.
pub const REFUSED: &str = "The SSH password was not accepted.";

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Password(pub String);

impl fmt::Debug for Password {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Password(..)")
    }
}

/// Answers one ssh, once. Without a password it does nothing.
pub struct Askpass<'a> {
    listening: Option<(UnixListener, PathBuf, &'a Password)>,
    has_answered: Cell<bool>,
    /// A second question is left open until ssh is ended, or ssh would try an empty password.
    waiting: RefCell<Option<UnixStream>>,
}

impl<'a> Askpass<'a> {
    /// Call it before the command gets its other options: the first value of each holds.
    pub fn prepare(target: &'a SshTarget, control_socket: &Path, ssh: &mut Command) -> Result<Self, String> {
        let mut open = |password| {
            let path = control_socket.with_extension("ask");
            ssh.args(["-o", "BatchMode=no", "-o", "NumberOfPasswordPrompts=1"]);
            ssh.env("SSH_ASKPASS", env::current_exe()?).env(SOCKET, &path);
            ssh.envs(env::var_os("SSH_ASKPASS").map(|own| (OTHER, own)));
            io::Result::Ok((UnixListener::bind(&path)?, path, password))
        };
        let listening = target.password.as_ref().map(&mut open).transpose();
        let listening =
            listening.map_err(|error| format!("cannot prepare to give ssh the password: {error}"))?;
        Ok(Self { listening, has_answered: Cell::new(false), waiting: RefCell::default() })
    }

    /// Ends only if that ssh asks for the password again, by another method.
    pub async fn serve(&self, ssh: Option<u32>) -> String {
        while let Some((listener, _, password)) = &self.listening
            && let Ok((mut stream, _)) = listener.accept().await
        {
            let mut question = Vec::new();
            let _ = (&mut stream).take(LONGEST_QUESTION).read_to_end(&mut question).await;
            if !wants_password(&String::from_utf8_lossy(&question), ssh) {
                continue;
            }
            if self.has_answered.replace(true) {
                self.waiting.replace(Some(stream));
                return REFUSED.into();
            }
            let _ = stream.write_all(format!("{}\n", password.0).as_bytes()).await;
        }
        std::future::pending().await
    }

    pub fn explain(&self, said: String) -> String {
        let is_denied = self.has_answered.get() && super::refusal::ssh_was_denied(&said);
        if is_denied { format!("{said}\n{REFUSED}") } else { said }
    }
}

impl Drop for Askpass<'_> {
    fn drop(&mut self) {
        if let Some((_, path, _)) = &self.listening {
            let _ = std::fs::remove_file(path);
        }
    }
}

/// The ssh of a jump host asks too, and so does this one about a host key or a key's passphrase.
fn wants_password(question: &str, ssh: Option<u32>) -> bool {
    let Some((askpass, text)) = question.split_once('\n') else { return false };
    let text = text.trim_end().to_lowercase();
    let is_other = ["enter passphrase", "the authenticity of"].iter().any(|start| text.starts_with(start));
    askpass.parse().ok() == ssh && text.ends_with(':') && text.contains("password") && !is_other
}

/// The logins whose password was turned down. Trying one again could lock the account.
#[derive(Default)]
pub struct Refusals(RefCell<HashMap<SshTarget, String>>);

impl Refusals {
    pub async fn unless_refused<T>(
        &self,
        target: &SshTarget,
        login: impl Future<Output = Result<T, String>>,
    ) -> Result<T, String> {
        if let Some(why) = self.0.borrow().get(target) {
            return Err(why.clone());
        }
        let outcome = login.await;
        if let Some(why) =
            outcome.as_ref().err().filter(|why| target.password.is_some() && why.contains(REFUSED))
        {
            self.0.borrow_mut().insert(target.clone(), why.clone());
        }
        outcome
    }
}

/// `None` unless ssh started this process to ask a question.
pub fn answer_ssh() -> Option<ExitCode> {
    let (socket, question) = (env::var_os(SOCKET)?, env::args_os().nth(1).unwrap_or_default());
    let ask = || {
        let mut stream = std::os::unix::net::UnixStream::connect(&socket)?;
        write!(stream, "{}\n{}", parent_id(), question.display())?;
        stream.shutdown(std::net::Shutdown::Write)?;
        let mut answer = Vec::new();
        stream.read_to_end(&mut answer)?;
        io::stdout().write_all(&answer).map(|()| !answer.is_empty())
    };
    if ask().unwrap_or(false) {
        return Some(ExitCode::SUCCESS);
    }
    if let Some(own) = env::var_os(OTHER) {
        let _ = std::process::Command::new(own).arg(&question).env_remove(SOCKET).exec();
    }
    Some(ExitCode::FAILURE)
}
