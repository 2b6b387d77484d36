//! The commands that stop, start and probe services. The quorum rules and the simulator share them.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Control {
    Stop,
    Start,
    Restart,
}

pub const MODULES: [&str; 3] = ["service", "systemd", "systemd_service"];

/// Programs whose arguments are a verb and the names of services.
pub const MANAGERS: [&str; 8] =
    ["systemctl", "service", "invoke-rc.d", "rc-service", "supervisorctl", "docker", "podman", "nerdctl"];

/// Programs that stop what they name.
pub const KILLERS: [&str; 2] = ["pkill", "killall"];

/// With one of these, such a command stops nothing.
pub const HARMLESS_OPTIONS: [&str; 3] = ["-0", "-HUP", "--dry-run"];

pub const VERBS: [(&str, Control); 9] = [
    ("stop", Control::Stop),
    ("kill", Control::Stop),
    ("start", Control::Start),
    ("restart", Control::Restart),
    ("try-restart", Control::Restart),
    ("condrestart", Control::Restart),
    ("force-reload", Control::Restart),
    ("reload-or-restart", Control::Restart),
    ("try-reload-or-restart", Control::Restart),
];

/// Whether a command with this word in it asks if something is well.
pub fn is_health_word(program: Option<&str>, word: &str) -> bool {
    !matches!(program, Some("echo" | "printf" | "logger"))
        && ["health", "readyz", "isready"].iter().any(|sign| word.contains(sign))
}
