//! The pipes of one process, on the controller or at the far end of an SSH connection.

use std::any::Any;
use std::borrow::Cow;
use std::error::Error;
use std::os::fd::AsRawFd;
use std::process::Stdio;
use std::rc::Rc;
use std::time::Duration;

use openssh::Session;
use openssh_mux_client::{Connection, NonZeroByteSlice};
use tokio::io::{AsyncRead, AsyncWrite, BufReader};
use tokio::net::unix::pipe::pipe;
use tokio::process::{Child, Command};

use super::master::Master;
use super::refusal::last_lines;
use super::stderr_tail::StderrTail;

const SHARED_MASTER_TIMEOUT: Duration = Duration::from_secs(10);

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
    /// The channel is open for as long as `_session` lives.
    Remote {
        master: Rc<Master>,
        _session: Box<dyn Any>,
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
        let command = format!("exec /bin/sh -c '{script}'");
        let opening = async {
            if master.forwards_agent {
                Self::forwarding_agent(&master, &command).await
            } else {
                Self::plain(&master, &command).await
            }
        };
        // Our own master gives up on a silent host by itself. The operator's may wait for ever.
        let opened = if master.is_shared() {
            let opened = tokio::time::timeout(SHARED_MASTER_TIMEOUT, opening).await;
            opened.inspect_err(|_| master.abandon()).unwrap_or_else(|elapsed| Err(elapsed.into()))
        } else {
            opening.await
        };
        match opened {
            Ok(channel) => Ok(channel),
            Err(error) => {
                let cause = error.source().map_or_else(|| error.to_string(), ToString::to_string);
                let said = last_lines(&master.final_output().await.0);
                let remedy = master.is_alive().then_some("Check `MaxSessions` in the host's sshd_config.");
                let problem = format!("ssh logged in, but cannot open a session: {cause}\n{said}");
                Err([problem.trim_end()].into_iter().chain(remedy).collect::<Vec<_>>().join("\n"))
            }
        }
    }

    async fn plain(master: &Rc<Master>, command: &str) -> Result<Self, Box<dyn Error>> {
        let session = Rc::new(Session::resume_mux(master.socket.as_path().into(), None));
        let mut command = Session::to_raw_command(session, command);
        let pipe = openssh::Stdio::piped;
        let mut child = command.stdin(pipe()).stdout(pipe()).stderr(pipe()).spawn().await?;
        let pipes = (child.stdin().take(), child.stdout().take(), child.stderr().take());
        Ok(Self::of(pipes, Process::Remote { master: Rc::clone(master), _session: Box::new(child) })?)
    }

    async fn forwarding_agent(master: &Rc<Master>, command: &str) -> Result<Self, Box<dyn Error>> {
        let command = NonZeroByteSlice::new(command.as_bytes()).ok_or("the command has a NUL")?;
        let request = openssh_mux_client::Session::builder().cmd(Cow::Borrowed(command)).agent(true).build();
        let ((input, stdin), (stdout, output), (stderr, errors)) = (pipe()?, pipe()?, pipe()?);
        let theirs = [stdin.into_blocking_fd()?, stdout.into_blocking_fd()?, stderr.into_blocking_fd()?];
        let connection = Connection::connect(&master.socket).await?;
        let session =
            connection.open_new_session(&request, &theirs.each_ref().map(AsRawFd::as_raw_fd)).await?;
        let process = Process::Remote { master: Rc::clone(master), _session: Box::new(session) };
        Ok(Self::of((Some(input), Some(output), Some(errors)), process)?)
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
        let (said, ended) = master.final_output().await;
        (ended || !master.is_alive()).then(|| match last_lines(&said).lines().last() {
            Some(reason) => format!("the SSH connection was lost: {reason}"),
            None => "the SSH connection was lost".into(),
        })
    }

    /// Why the agent's output ended.
    pub async fn cause_of_end(&self) -> String {
        match (self.disconnection().await, last_lines(&self.stderr.final_output().await.0)) {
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
