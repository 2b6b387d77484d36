//! One OpenSSH connection, over which a host's channels are multiplexed.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::ffi::OsString;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::rc::Rc;
use std::time::Duration;

use tokio::process::{Child, ChildStdout};
use tokio::sync::Semaphore;

use super::password::Askpass;
use super::ssh_config::SshConfig;
use super::stderr_tail::StderrTail;
use super::watchdog::Watchdog;
use super::{SshTarget, refusal};

/// For `-o`, ssh takes the first value. These come before the user's arguments, and so always hold.
const REQUIRED: [&str; 2] = ["ControlMaster=yes", "ControlPersist=no"];
/// A master that forked would leave the watchdog's group and outlive us. ssh before 8.7 refuses the option.
const NO_FORK: &str = "ForkAfterAuthentication=no";
/// These come after them.
const DEFAULTS: [&str; 4] =
    ["BatchMode=yes", "ConnectTimeout=10", "ServerAliveInterval=10", "ServerAliveCountMax=3"];

const HANDSHAKES: u32 = 32;
/// sshd begins to drop connections at ten unauthenticated ones (`MaxStartups`).
const REDUCED_HANDSHAKES: u32 = 8;
const RETRIES_WHEN_DROPPED: u32 = 6;

/// The sockets of those of the operator's masters that have gone silent.
type Abandoned = Rc<RefCell<HashSet<PathBuf>>>;

/// Limits simultaneous handshakes. Which addresses share an sshd or a jump host cannot be known
/// beforehand, so the limit starts wide and narrows for good when a connection is dropped.
pub struct Handshakes {
    slots: Semaphore,
    is_reduced: Cell<bool>,
    /// Until ssh says that it does not know [`NO_FORK`].
    can_fork: Cell<bool>,
    abandoned: Abandoned,
}

impl Handshakes {
    pub fn new() -> Self {
        Self {
            slots: Semaphore::new(HANDSHAKES as usize),
            is_reduced: Cell::new(false),
            can_fork: Cell::new(true),
            abandoned: Abandoned::default(),
        }
    }

    async fn turn(&self) -> impl Sized {
        loop {
            let is_reduced = self.is_reduced.get();
            let slots = self.slots.acquire_many(if is_reduced { HANDSHAKES / REDUCED_HANDSHAKES } else { 1 });
            let slots = slots.await;
            if is_reduced == self.is_reduced.get() {
                return slots;
            }
        }
    }
}

pub struct Master {
    owner: Owner,
    pub socket: PathBuf,
    pub forwards_agent: bool,
}

enum Owner {
    Rollplay {
        process: RefCell<Option<Child>>,
        stderr: StderrTail,
    },
    /// It was there before the run, and is never ended by it.
    Operator(Abandoned),
}

impl Master {
    /// With `may_share`, a live master of the operator's is used in place of a new login.
    pub async fn connect(
        target: &SshTarget,
        watchdog: &Watchdog,
        limit: &Handshakes,
        may_share: bool,
    ) -> Result<Self, String> {
        let SshConfig { control_path, forwards_agent } = {
            let _permit = limit.turn().await;
            SshConfig::of(target, watchdog).await
        };
        let shared = control_path.filter(|_| may_share).map(|socket| Self {
            owner: Owner::Operator(Rc::clone(&limit.abandoned)),
            socket,
            forwards_agent,
        });
        if let Some(shared) = shared.filter(Self::is_alive) {
            return Ok(shared);
        }
        let mut retries = 0;
        loop {
            let turn = limit.turn().await;
            let can_fork = limit.can_fork.get();
            match Self::start(target, watchdog, can_fork).await {
                Ok(master) => return Ok(Self { forwards_agent, ..master }),
                // `IgnoreUnknown` would replace the user's own list, as ssh takes only the first.
                Err(said)
                    if can_fork && said.contains("Bad configuration option: forkafterauthentication") =>
                {
                    limit.can_fork.set(false);
                    continue;
                }
                Err(said) if retries == RETRIES_WHEN_DROPPED || !refusal::ssh_was_dropped(&said) => {
                    return Err(refusal::of_ssh(&said, target));
                }
                Err(_) => limit.is_reduced.set(true),
            }
            drop(turn);
            tokio::time::sleep(Duration::from_millis(50 << retries)).await;
            retries += 1;
        }
    }

    /// The error is what ssh said.
    async fn start(target: &SshTarget, watchdog: &Watchdog, can_fork: bool) -> Result<Self, String> {
        let socket = watchdog.new_socket_path();
        let mut ssh = watchdog.ssh();
        let askpass = Askpass::prepare(target, &socket, &mut ssh)?;
        ssh.args(can_fork.then_some(["-o", NO_FORK]).into_iter().flatten())
            .args(arguments(target, &socket))
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut process =
            ssh.kill_on_drop(true).spawn().map_err(|error| format!("cannot start ssh: {error}"))?;
        let (Some(stdout), Some(stderr)) = (process.stdout.take(), process.stderr.take()) else {
            return Err("cannot read from ssh".into());
        };
        let stderr = StderrTail::follow(stderr);
        let id = process.id();
        tokio::select! {
            refusal = askpass.serve(id) => Err(refusal),
            () = listening(stdout, &socket) => {
                let owner = Owner::Rollplay { process: RefCell::new(Some(process)), stderr };
                Ok(Self { owner, socket, forwards_agent: false })
            }
            status = process.wait() => Err(match (stderr.final_output().await.0, status) {
                (said, Ok(status)) if said.is_empty() => format!("ssh ended without a reason ({status})"),
                (said, _) => askpass.explain(said),
            }),
        }
    }

    pub fn is_shared(&self) -> bool {
        matches!(self.owner, Owner::Operator(_))
    }

    pub fn is_alive(&self) -> bool {
        match &self.owner {
            Owner::Rollplay { process, .. } => {
                process.borrow_mut().as_mut().is_some_and(|process| matches!(process.try_wait(), Ok(None)))
            }
            Owner::Operator(abandoned) => {
                !abandoned.borrow().contains(&self.socket) && UnixStream::connect(&self.socket).is_ok()
            }
        }
    }

    /// What ssh said last, and whether it has closed its stderr.
    pub async fn final_output(&self) -> (String, bool) {
        match &self.owner {
            Owner::Rollplay { stderr, .. } => stderr.final_output().await,
            Owner::Operator(_) => (String::new(), false),
        }
    }

    /// For a connection that has gone silent, so that the next one is made anew.
    pub fn abandon(&self) {
        match &self.owner {
            // It is killed as it is dropped.
            Owner::Rollplay { process, .. } => _ = process.take(),
            Owner::Operator(abandoned) => _ = abandoned.borrow_mut().insert(self.socket.clone()),
        }
    }

    /// Waits for the end that the watchdog asked for. Dropping the future kills the process.
    pub async fn ended(&self) {
        if let Owner::Rollplay { process, .. } = &self.owner
            && let Some(mut process) = process.take()
        {
            let _ = process.wait().await;
        }
    }
}

/// ssh closes its stdout as soon as the socket listens. The timer is for wrappers that keep it open.
async fn listening(mut stdout: ChildStdout, socket: &Path) {
    let (mut nowhere, mut open) = (tokio::io::sink(), true);
    while !socket.exists() {
        tokio::select! {
            _ = tokio::io::copy(&mut stdout, &mut nowhere), if open => open = false,
            () = tokio::time::sleep(Duration::from_millis(100)) => {}
        }
    }
}

pub fn arguments(target: &SshTarget, socket: &Path) -> Vec<OsString> {
    let option = |option: &&str| ["-o".into(), OsString::from(option)];
    let mut words: Vec<OsString> = REQUIRED.iter().flat_map(option).collect();
    words.extend(users_arguments(target));
    words.extend(DEFAULTS.iter().flat_map(option));
    words.extend(["-N".into(), "-S".into(), socket.into(), "--".into(), target.address.clone().into()]);
    words
}

pub fn users_arguments(target: &SshTarget) -> Vec<OsString> {
    let mut words: Vec<OsString> = Vec::new();
    words.extend(target.port.iter().flat_map(|port| ["-p".into(), port.to_string().into()]));
    words.extend(target.user.iter().flat_map(|user| ["-l".into(), user.into()]));
    words.extend(target.private_key.iter().flat_map(|key| ["-i".into(), key.into()]));
    words.extend(target.arguments.iter().map(OsString::from));
    words.extend(target.default_options.iter().flat_map(|option| ["-o".into(), option.into()]));
    words
}
