//! Turns a shell into a running agent: through sudo if asked, and with an upload if needed.
//!
//! Scripts travel on the shell's stdin, so the login shell and sudo's log see only [`LOADER`].
//! With the agent cached and no password to give, nothing waits for an answer.

use std::sync::Arc;
use std::time::Duration;

use rollplay_agent::protocol::{GREETING, NUDGE};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt};

use super::agent_binary::{AgentBinary, Packing};
use super::channel::Channel;
use super::stderr_tail::{keep_last, tidy};
use super::{Become, ConnectError, Password, refusal};

/// Announces itself and runs one line of stdin. `read` takes no byte beyond that line.
pub const LOADER: &str = r#"echo; echo rollplay-setup shell; IFS= read -r rollplay_script && eval "$(printf %b "$rollplay_script")""#;

const PASSWORD_PROMPT: &str = "[rollplay-password]";

/// How long the host may take over one thing that it has to say or read.
const PATIENCE: Duration = Duration::from_mins(1);

const LONGEST_LINE: u64 = 4096;

/// One for each folder that bootstrap.sh tries.
const MOST_UPLOADS: usize = 5;

/// Enough for the lines of a login, and too few to fill a pipe that nobody reads.
const MOST_NUDGES: usize = 16;

enum Heard {
    Shell,
    PasswordPrompt,
    Platform(String),
    /// With the best that the host can unpack.
    Send(Packing),
    Homeless,
    Greeting,
    End,
}

/// Leaves `channel`, which runs [`LOADER`], at the agent's first frame.
pub async fn start_agent(
    channel: &mut Channel,
    binary: &Arc<AgentBinary>,
    run_as: Option<&Become>,
) -> Result<(), ConnectError> {
    match set_up(channel, binary, run_as, Terminal::None).await {
        Err(ConnectError::Become(reason)) if refusal::sudo_wants_terminal(&reason) => {
            *channel = channel.peer.another(LOADER).await.map_err(ConnectError::Unreachable)?;
            set_up(channel, binary, run_as, Terminal::Idle).await
        }
        started => started,
    }
}

/// What sudo gets as its controlling terminal.
#[derive(Clone, Copy)]
enum Terminal {
    None,
    /// For `requiretty`. The one that `ssh -t` gives would carry the frames, and mix stderr into them.
    Idle,
}

async fn set_up(
    channel: &mut Channel,
    binary: &Arc<AgentBinary>,
    run_as: Option<&Become>,
    terminal: Terminal,
) -> Result<(), ConnectError> {
    let mut setup = Setup { channel, line: vec![], noise: vec![], nudges: 0 };
    let platform = quote(&AgentBinary::embedded_platform());
    // The shell reads it a byte at a time.
    let lines = include_str!("bootstrap.sh").lines().map(str::trim_start);
    let script =
        lines.filter(|line| !line.is_empty() && !line.starts_with('#')).collect::<Vec<_>>().join("\n");
    let script = one_line(&format!("set -- {platform} {} {}\n{script}", binary.name(), binary.size));
    match run_as {
        None => {
            setup.nudges = MOST_NUDGES;
            setup.log_in(&script).await?;
        }
        Some(Become { user, password: None }) => {
            setup.nudges = MOST_NUDGES;
            setup.log_in(&(sudo(user, "-n", terminal) + &script)).await?;
            setup.pass_sudo(user, None).await?;
        }
        // sudo would take a script that was sent ahead for the password.
        Some(Become { user, password: Some(Password(password)) }) => {
            setup.log_in(&sudo(user, &format!("-S -p {}", quote(PASSWORD_PROMPT)), terminal)).await?;
            setup.pass_sudo(user, Some(password)).await?;
            setup.write(script.as_bytes()).await;
        }
    }
    setup.launch(Arc::clone(binary)).await.map_err(ConnectError::Unreachable)
}

fn sudo(user: &str, options: &str, terminal: Terminal) -> String {
    let user = quote(user);
    let sudo = format!("sudo -H {options} -u {user} -- /bin/sh -c '{LOADER}'");
    one_line(&match terminal {
        Terminal::None => format!("[ \"$(id -un 2>/dev/null)\" = {user} ] || exec {sudo}\n{LOADER}"),
        // The session's pipes go around `script`. Its shell stays, and so keeps the terminal open.
        Terminal::Idle => format!(
            "command -v script >/dev/null || {{ echo '{}' >&2; exit 1; }}\n\
             export SHELL=/bin/sh\n\
             exec script -qec {} /dev/null 3<&0 4>&1 5>&2 </dev/null >/dev/null",
            refusal::NO_TERMINAL,
            quote(&format!("{sudo} <&3 >&4 2>&5 3<&- 4>&- 5>&-; exit"))
        ),
    })
}

fn quote(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''").replace('\0', "?"))
}

/// What `printf %b` turns back into `script`.
fn one_line(script: &str) -> String {
    script.replace('\\', r"\\").replace('\n', r"\n") + "\n"
}

struct Setup<'a> {
    channel: &'a mut Channel,
    line: Vec<u8>,
    /// What the host printed that is not ours: banners, profiles, or why there is no shell.
    noise: Vec<u8>,
    /// How many more may be sent. None while the host has yet to read a script or a password.
    nudges: usize,
}

impl Setup<'_> {
    async fn log_in(&mut self, scripts: &str) -> Result<(), ConnectError> {
        self.write(scripts.as_bytes()).await;
        let problem = match self.hear(None).await {
            Some(Heard::Shell) => return Ok(()),
            Some(_) => "the login did not lead to a shell",
            None => "the login shell did not start /bin/sh within a minute; does its profile wait for input?",
        };
        Err(ConnectError::Unreachable(self.explain(problem).await))
    }

    async fn pass_sudo(&mut self, user: &str, password: Option<&str>) -> Result<(), ConnectError> {
        let refused = |said: &str| Err(ConnectError::Become(refusal::of_sudo(said, user)));
        let mut prompts = 0;
        loop {
            match (self.hear(password.map(|_| prompts)).await, password) {
                (Some(Heard::Shell), _) => return Ok(()),
                (Some(Heard::PasswordPrompt), Some(password)) if password.contains(['\n', '\r']) => {
                    return refused("the password contains a line break, which sudo cannot read");
                }
                (Some(Heard::PasswordPrompt), Some(password)) if prompts == 0 => {
                    self.write(format!("{password}\n").as_bytes()).await;
                    prompts += 1;
                }
                (Some(Heard::PasswordPrompt), _) => {
                    let reason = refusal::of_sudo("sudo says that the password is incorrect", user);
                    return Err(ConnectError::WrongPassword(reason));
                }
                (Some(_), _) => break,
                (None, _) => return refused(&self.explain("sudo did not answer within a minute").await),
            }
        }
        match self.channel.peer.disconnection().await {
            Some(reason) => Err(ConnectError::Unreachable(reason)),
            None => refused(&self.complaints().await),
        }
    }

    async fn launch(&mut self, mut binary: Arc<AgentBinary>) -> Result<(), String> {
        self.noise.clear();
        let mut problem = "the agent did not start";
        // The uploads, a platform and the greeting. A host that asks for more is not running our script.
        for _ in 0..MOST_UPLOADS + 2 {
            match self.hear(None).await {
                Some(Heard::Greeting) => return Ok(()),
                Some(Heard::Platform(platform)) => {
                    binary = AgentBinary::for_platform(&platform).await?;
                    self.write(format!("{} {}\n", binary.name(), binary.size).as_bytes()).await;
                }
                Some(Heard::Send(packing)) => {
                    let bytes = binary.packed(packing).await?;
                    self.write(format!("{} {}\n", packing.word(), bytes.len()).as_bytes()).await;
                    self.write(bytes).await;
                }
                Some(Heard::Homeless) => {
                    problem =
                        "the agent needs a folder that only this user can write and that allows programs";
                    break;
                }
                Some(_) => break,
                None => {
                    problem = "the agent did not start within a minute";
                    break;
                }
            }
        }
        Err(self.explain(problem).await)
    }

    /// A failure shows in what is heard next, together with its reason.
    async fn write(&mut self, bytes: &[u8]) {
        for piece in bytes.chunks(32 << 10) {
            if !matches!(
                tokio::time::timeout(PATIENCE, self.channel.input.write_all(piece)).await,
                Ok(Ok(()))
            ) {
                return;
            }
        }
    }

    /// `None` if the host takes too long. With `prompts`, listens for one more than so many of sudo's.
    async fn hear(&mut self, prompts: Option<usize>) -> Option<Heard> {
        let mut stderr = self.channel.peer.stderr.clone();
        tokio::select! {
            heard = self.next_message() => Some(heard),
            () = stderr.repeats(PASSWORD_PROMPT, prompts.unwrap_or(usize::MAX)) => Some(Heard::PasswordPrompt),
            () = tokio::time::sleep(PATIENCE) => None,
        }
    }

    /// Safe to cancel before any nudge: a partial line stays in `self.line`.
    async fn next_message(&mut self) -> Heard {
        loop {
            let mut output = (&mut self.channel.output).take(LONGEST_LINE);
            let Ok(1..) = output.read_until(b'\n', &mut self.line).await else { return Heard::End };
            let line = std::mem::take(&mut self.line);
            if line.trim_ascii() == GREETING.trim_ascii() {
                return Heard::Greeting;
            }
            if self.nudges > 0 && self.channel.output.buffer().is_empty() {
                self.nudges -= 1;
                self.write(&[NUDGE]).await;
            }
            match String::from_utf8_lossy(&line).trim_end().strip_prefix("rollplay-setup ") {
                Some("shell") => return Heard::Shell,
                Some("send gzip") => return Heard::Send(Packing::Gzip),
                Some("send plain") => return Heard::Send(Packing::Plain),
                Some("homeless") => return Heard::Homeless,
                Some(other) if let Some(platform) = other.strip_prefix("platform ") => {
                    return Heard::Platform(platform.into());
                }
                _ => keep_last(&mut self.noise, &line),
            }
        }
    }

    async fn complaints(&self) -> String {
        tidy(self.channel.peer.stderr.last_words().await.0.replace(PASSWORD_PROMPT, "").as_bytes())
    }

    async fn explain(&self, problem: &str) -> String {
        if let Some(reason) = self.channel.peer.disconnection().await {
            return reason;
        }
        let said = format!("{}\n{}", tidy(&self.noise), self.complaints().await);
        format!("{problem}\n{}", refusal::last_lines(said.trim())).trim_end().into()
    }
}
