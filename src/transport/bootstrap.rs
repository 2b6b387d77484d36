//! Turns a shell into a running agent: as another user if asked, and with an upload if needed.
//!
//! Scripts travel on the shell's stdin, so the login shell and sudo's log see only [`LOADER`].
//! With the agent cached and no password to give, nothing waits for an answer.

use std::sync::Arc;
use std::time::Duration;

use rollplay_agent::protocol::{GREETING, PADDING_BYTE};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt};

use super::agent_binary::{AgentBinary, Packing};
use super::channel::Channel;
use super::escalation::Terminal;
use super::stderr_tail::{keep_last, tidy};
use super::{Become, ConnectError, Password, refusal};

/// Announces itself and runs one line of stdin. `read` takes no byte beyond that line.
pub const LOADER: &str = r#"echo; echo rollplay-setup shell; IFS= read -r rollplay_script && eval "$(printf %b "$rollplay_script")""#;

/// How long the host may take over one thing that it has to say or read.
const SETUP_TIMEOUT: Duration = Duration::from_mins(1);

const LONGEST_LINE: u64 = 4096;

/// One for each directory that bootstrap.sh tries.
const MOST_UPLOADS: usize = 5;

/// Enough for the lines of a login, and too few to fill a pipe that nobody reads.
const MOST_PADDING: usize = 16;

enum SetupMessage {
    Shell,
    PasswordPrompt,
    Platform(String),
    /// With the best that the host can unpack.
    Send(Packing),
    NoDirectory,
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
        Err(ConnectError::Become(reason)) if run_as.is_some_and(|run_as| run_as.wants_terminal(&reason)) => {
            *channel = channel.peer.another(LOADER).await.map_err(ConnectError::Unreachable)?;
            set_up(channel, binary, run_as, Terminal::Own).await
        }
        started => started,
    }
}

async fn set_up(
    channel: &mut Channel,
    binary: &Arc<AgentBinary>,
    run_as: Option<&Become>,
    terminal: Terminal,
) -> Result<(), ConnectError> {
    let mut setup = Setup { channel, line: vec![], noise: vec![], padding_left: 0, prompt: None };
    let platform = quote(&AgentBinary::embedded_platform());
    // The shell reads it a byte at a time.
    let lines = include_str!("bootstrap.sh").lines().map(str::trim_start);
    let script =
        lines.filter(|line| !line.is_empty() && !line.starts_with('#')).collect::<Vec<_>>().join("\n");
    let script = one_line(&format!("set -- {platform} {} {}\n{script}", binary.name(), binary.size));
    match run_as.map(|run_as| (run_as, run_as.prompt(terminal), one_line(&run_as.script(terminal)))) {
        None => {
            setup.padding_left = MOST_PADDING;
            setup.log_in(&script).await?;
        }
        Some((run_as, None, switch)) => {
            setup.padding_left = MOST_PADDING;
            setup.log_in(&(switch + &script)).await?;
            setup.switch_user(run_as).await?;
        }
        // A script that was sent ahead would be taken for the password.
        Some((run_as, prompt, switch)) => {
            setup.prompt = prompt;
            setup.log_in(&switch).await?;
            setup.switch_user(run_as).await?;
            setup.write(script.as_bytes()).await;
        }
    }
    setup.launch(Arc::clone(binary)).await.map_err(ConnectError::Unreachable)
}

pub(super) fn quote(word: &str) -> String {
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
    padding_left: usize,
    /// For a password, if one may be asked for.
    prompt: Option<&'static str>,
}

impl Setup<'_> {
    async fn log_in(&mut self, scripts: &str) -> Result<(), ConnectError> {
        self.write(scripts.as_bytes()).await;
        let problem = match self.receive(None).await {
            Some(SetupMessage::Shell) => return Ok(()),
            Some(_) => "the login did not lead to a shell",
            None => "the login shell did not start /bin/sh within a minute; does its profile wait for input?",
        };
        Err(ConnectError::Unreachable(self.explain(problem).await))
    }

    async fn switch_user(&mut self, Become { user, method, password }: &Become) -> Result<(), ConnectError> {
        let refused = |said: &str| Err(ConnectError::Become(refusal::of_become(said, user, *method)));
        let incorrect = || {
            let said = format!("{method} says that the password is incorrect");
            Err(ConnectError::WrongPassword(refusal::of_become(&said, user, *method)))
        };
        let mut prompts = 0;
        loop {
            match (self.receive(Some(prompts)).await, password) {
                (Some(SetupMessage::Shell), _) => return Ok(()),
                (Some(SetupMessage::PasswordPrompt), None) => {
                    return refused(&format!("{method}: a password is required"));
                }
                (Some(SetupMessage::PasswordPrompt), Some(Password(password)))
                    if password.contains(['\n', '\r']) =>
                {
                    return refused(&format!(
                        "the password contains a line break, which {method} cannot read"
                    ));
                }
                (Some(SetupMessage::PasswordPrompt), Some(Password(password))) if prompts == 0 => {
                    self.write(format!("{password}\n").as_bytes()).await;
                    prompts += 1;
                }
                (Some(SetupMessage::PasswordPrompt), _) => return incorrect(),
                (Some(_), _) => break,
                (None, _) => {
                    return refused(&self.explain(&format!("{method} did not answer within a minute")).await);
                }
            }
        }
        if let Some(reason) = self.channel.peer.disconnection().await {
            return Err(ConnectError::Unreachable(reason));
        }
        // su and doas ask only once.
        let said = self.error_output().await;
        if prompts > 0 && said.contains("Authentication fail") { incorrect() } else { refused(&said) }
    }

    async fn launch(&mut self, mut binary: Arc<AgentBinary>) -> Result<(), String> {
        self.noise.clear();
        let mut problem = "the agent did not start";
        // The uploads, a platform and the greeting. A host that asks for more is not running our script.
        for _ in 0..MOST_UPLOADS + 2 {
            match self.receive(None).await {
                Some(SetupMessage::Greeting) => return Ok(()),
                Some(SetupMessage::Platform(platform)) => {
                    binary = AgentBinary::for_platform(&platform).await?;
                    self.write(format!("{} {}\n", binary.name(), binary.size).as_bytes()).await;
                }
                Some(SetupMessage::Send(packing)) => {
                    let bytes = binary.packed(packing).await?;
                    self.write(format!("{} {}\n", packing.word(), bytes.len()).as_bytes()).await;
                    self.write(bytes).await;
                }
                Some(SetupMessage::NoDirectory) => {
                    problem =
                        "the agent needs a directory that only this user can write and that allows programs";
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
                tokio::time::timeout(SETUP_TIMEOUT, self.channel.input.write_all(piece)).await,
                Ok(Ok(()))
            ) {
                return;
            }
        }
    }

    /// `None` if the host takes too long. With `prompts`, listens for one more than so many password prompts.
    async fn receive(&mut self, prompts: Option<usize>) -> Option<SetupMessage> {
        let mut stderr = self.channel.peer.stderr.clone();
        let (prompt, prompts) = self.prompt.zip(prompts).unwrap_or(("\n", usize::MAX));
        tokio::select! {
            message = self.next_message() => Some(message),
            () = stderr.repeats(prompt, prompts) => Some(SetupMessage::PasswordPrompt),
            () = tokio::time::sleep(SETUP_TIMEOUT) => None,
        }
    }

    /// Safe to cancel before any nudge: a partial line stays in `self.line`.
    async fn next_message(&mut self) -> SetupMessage {
        loop {
            let mut output = (&mut self.channel.output).take(LONGEST_LINE);
            let Ok(1..) = output.read_until(b'\n', &mut self.line).await else { return SetupMessage::End };
            let line = std::mem::take(&mut self.line);
            if line.trim_ascii() == GREETING.trim_ascii() {
                return SetupMessage::Greeting;
            }
            if self.padding_left > 0 && self.channel.output.buffer().is_empty() {
                self.padding_left -= 1;
                self.write(&[PADDING_BYTE]).await;
            }
            match String::from_utf8_lossy(&line).trim_end().strip_prefix("rollplay-setup ") {
                Some("shell") => return SetupMessage::Shell,
                Some("send gzip") => return SetupMessage::Send(Packing::Gzip),
                Some("send plain") => return SetupMessage::Send(Packing::Plain),
                Some("homeless") => return SetupMessage::NoDirectory,
                Some(other) if let Some(platform) = other.strip_prefix("platform ") => {
                    return SetupMessage::Platform(platform.into());
                }
                _ => keep_last(&mut self.noise, &line),
            }
        }
    }

    async fn error_output(&self) -> String {
        let said = self.channel.peer.stderr.final_output().await.0;
        tidy(self.prompt.map_or(said.clone(), |prompt| said.replace(prompt, "")).as_bytes())
    }

    async fn explain(&self, problem: &str) -> String {
        if let Some(reason) = self.channel.peer.disconnection().await {
            return reason;
        }
        let said = format!("{}\n{}", tidy(&self.noise), self.error_output().await);
        format!("{problem}\n{}", refusal::last_lines(said.trim())).trim_end().into()
    }
}
