//! A running agent, and the scratch directory that is its home and working directory.

use std::cell::Cell;
use std::fs::{self, Metadata, Permissions};
use std::io::{Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::rc::Rc;

use rollplay_agent::protocol::{self, FromAgent, GREETING, Outcome, RequestId, ToAgent};
use tempfile::TempDir;

pub struct Host {
    agent: Child,
    directory: Rc<TempDir>,
    last_id: Cell<RequestId>,
}

impl Host {
    pub fn new() -> Self {
        Self::start(Rc::new(TempDir::new().unwrap()))
    }

    /// A second agent on the same machine.
    pub fn neighbour(&self) -> Self {
        Self::start(self.directory.clone())
    }

    fn start(directory: Rc<TempDir>) -> Self {
        let mut agent = Command::new("sh")
            .args(["-c", r#"umask 022; exec "$0""#, env!("CARGO_BIN_EXE_rollplay-agent")])
            .current_dir(directory.path())
            .env("HOME", directory.path())
            // Every request is for loopback, whatever proxy this machine has.
            .env("no_proxy", "*")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut greeting = vec![0; GREETING.len()];
        agent.stdout.as_mut().unwrap().read_exact(&mut greeting).unwrap();
        assert_eq!(greeting, GREETING);
        Self { agent, directory, last_id: Cell::new(0) }
    }

    pub fn next_id(&self) -> RequestId {
        self.last_id.update(|id| id + 1);
        self.last_id.get()
    }

    pub fn send(&self, message: &ToAgent) {
        self.send_bytes(&protocol::encode(message).unwrap());
    }

    pub fn send_bytes(&self, bytes: &[u8]) {
        self.agent.stdin.as_ref().unwrap().write_all(bytes).unwrap();
    }

    /// Skips progress reports of a transfer, which a busy machine may send at any time.
    pub fn receive(&mut self) -> FromAgent {
        std::iter::repeat_with(|| self.receive_any())
            .find(|it| !matches!(it, FromAgent::Transferred(..)))
            .unwrap()
    }

    pub fn receive_any(&mut self) -> FromAgent {
        let stdout = self.agent.stdout.as_mut().unwrap();
        let mut header = [0; 4];
        stdout.read_exact(&mut header).unwrap();
        let mut body = vec![0; protocol::body_length(header).unwrap()];
        stdout.read_exact(&mut body).unwrap();
        protocol::decode(&body).unwrap()
    }

    /// The next message, which must be this request's outcome.
    pub fn outcome(&mut self, id: RequestId) -> Outcome {
        match self.receive() {
            FromAgent::Done(done, outcome) if done == id => outcome,
            other => panic!("expected the outcome of {id}, got {other:?}"),
        }
    }

    /// The next message, which must be live output.
    pub fn output(&mut self) -> String {
        match self.receive() {
            FromAgent::Output(_, _, bytes) => String::from_utf8(bytes).unwrap(),
            other => panic!("expected output, got {other:?}"),
        }
    }

    /// The most memory that the agent has had, in bytes.
    pub fn peak_memory(&self) -> usize {
        let status = fs::read_to_string(format!("/proc/{}/status", self.agent.id())).unwrap();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB"));
        peak.unwrap().parse::<usize>().unwrap() << 10
    }

    pub fn hang_up(&mut self) {
        self.agent.stdin = None;
    }

    pub fn exit_status(&mut self) -> ExitStatus {
        self.agent.wait().unwrap()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().canonicalize().unwrap().join(name)
    }

    /// Makes the file's directories too.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self.chmod(name, 0o644);
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn exists(&self, name: &str) -> bool {
        self.path(name).symlink_metadata().is_ok()
    }

    pub fn chmod(&self, name: &str, mode: u32) {
        fs::set_permissions(self.path(name), Permissions::from_mode(mode)).unwrap();
    }

    pub fn metadata(&self, name: &str) -> Metadata {
        self.path(name).symlink_metadata().unwrap()
    }

    pub fn mode(&self, name: &str) -> u32 {
        self.metadata(name).mode() & 0o7777
    }

    pub fn symlink(&self, name: &str, target: &str) {
        std::os::unix::fs::symlink(target, self.path(name)).unwrap();
    }

    /// Every path under the directory, sorted.
    pub fn list(&self) -> Vec<String> {
        let output = Command::new("find").arg(".").current_dir(self.path("")).output().unwrap();
        let listing = String::from_utf8(output.stdout).unwrap();
        let mut names: Vec<_> =
            listing.lines().filter_map(|line| Some(line.strip_prefix("./")?.to_owned())).collect();
        names.sort();
        names
    }

    /// Differs after any change to anything under the directory.
    pub fn fingerprint(&self) -> Vec<String> {
        let describe = |name: String| {
            let found = self.metadata(&name);
            format!(
                "{name} {:?}",
                (found.ino(), found.mode(), found.len(), found.ctime(), found.ctime_nsec())
            )
        };
        self.list().into_iter().map(describe).collect()
    }

    pub fn fifo(&self, name: &str) {
        assert!(Command::new("mkfifo").arg(self.path(name)).status().unwrap().success());
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        let _ = self.agent.kill();
        let _ = self.agent.wait();
    }
}
