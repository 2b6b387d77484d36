//! The pipes of one process, on the controller or at the far end of an SSH connection.

use std::error::Error;
use std::process::Stdio;
use std::rc::Rc;

use openssh::Session;
use tokio::io::{AsyncRead, AsyncWrite, BufReader};
use tokio::process::{Child, Command};

use super::master::Master;
use super::refusal::last_lines;
use super::stderr_tail::StderrTail;

pub type Input = Box<dyn AsyncWrite + Unpin>;
pub type Output = BufReader<Box<dyn AsyncRead + Unpin>>;

pub struct Channel {
    pub input: Input,
    pub output: Output,
    pub peer: Peer,
}

pub struct Peer {
    pub stderr: StderrTail,
    pub process: Process,
}

pub enum Process {
    Local(Child),
    /// The channel is open for as long as `_child` lives.
    Remote {
        master: Rc<Master>,
        _child: openssh::Child<Rc<Session>>,
    },
}

impl Channel {
    pub fn shell(script: &str) -> Command {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", script]);
        shell
    }

    /// In a process group of its own, which the terminal's Ctrl-C does not reach.
    pub fn local(mut command: Command) -> Result<Self, String> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
        let mut child = command.spawn().map_err(|error| format!("cannot start a shell: {error}"))?;
        Self::of((child.stdin.take(), child.stdout.take(), child.stderr.take()), Process::Local(child))
    }

    /// The login shell may be csh or fish, so `script` holds no `'`, `\`, `!` or newline.
    pub async fn remote(master: Rc<Master>, script: &str) -> Result<Self, String> {
        let session = Rc::new(Session::resume_mux(master.socket.as_path().into(), None));
        let mut command = Session::to_raw_command(session, format!("exec /bin/sh -c '{script}'"));
        let pipe = openssh::Stdio::piped;
        match command.stdin(pipe()).stdout(pipe()).stderr(pipe()).spawn().await {
            Ok(mut child) => {
                let ends = (child.stdin().take(), child.stdout().take(), child.stderr().take());
                Self::of(ends, Process::Remote { master, _child: child })
            }
            Err(error) => {
                let cause = error.source().map_or_else(|| error.to_string(), ToString::to_string);
                let said = last_lines(&master.stderr.last_words().await.0);
                let remedy = master.is_alive().then_some("Check `MaxSessions` in the host's sshd_config.");
                let problem = format!("ssh logged in, but cannot open a session: {cause}\n{said}");
                Err([problem.trim_end()].into_iter().chain(remedy).collect::<Vec<_>>().join("\n"))
            }
        }
    }

    fn of<I, O, E>(pipes: (Option<I>, Option<O>, Option<E>), process: Process) -> Result<Self, String>
    where
        I: AsyncWrite + Unpin + 'static,
        O: AsyncRead + Unpin + 'static,
        E: AsyncRead + Unpin + 'static,
    {
        let (Some(input), Some(output), Some(stderr)) = pipes else { return Err("a pipe is missing".into()) };
        let peer = Peer { stderr: StderrTail::follow(stderr), process };
        Ok(Self { input: Box::new(input), output: BufReader::new(Box::new(output)), peer })
    }
}

impl Peer {
    /// A new channel on the same machine.
    pub async fn another(&self, script: &str) -> Result<Channel, String> {
        match &self.process {
            Process::Local(_) => Channel::local(Channel::shell(script)),
            Process::Remote { master, .. } => Channel::remote(Rc::clone(master), script).await,
        }
    }

    /// Why the SSH connection broke, if it did.
    pub async fn disconnection(&self) -> Option<String> {
        let Process::Remote { master, .. } = &self.process else { return None };
        let (said, ended) = master.stderr.last_words().await;
        (ended || !master.is_alive()).then(|| match last_lines(&said).lines().last() {
            Some(reason) => format!("the SSH connection was lost: {reason}"),
            None => "the SSH connection was lost".into(),
        })
    }

    /// Why the agent's output ended.
    pub async fn cause_of_end(&self) -> String {
        match (self.disconnection().await, last_lines(&self.stderr.last_words().await.0)) {
            (Some(reason), _) => reason,
            (None, said) if said.is_empty() => "the agent ended unexpectedly".into(),
            (None, said) => format!("the agent ended unexpectedly: {said}"),
        }
    }

    pub fn abandon(self) {
        if let Process::Remote { master, .. } = self.process {
            master.abandon();
        }
    }

    /// Waits until a local process is gone.
    pub async fn reap(self) {
        if let Process::Local(mut child) = self.process {
            let _ = child.wait().await;
        }
    }
}
