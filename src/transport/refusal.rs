//! Turns what ssh, sudo, su or doas said into an error with a remedy.

use super::{BecomeMethod, SshTarget};

const SHOWN_LINES: usize = 6;

/// What ssh also says when all is well: of a new host key, and of a key exchange that is not post-quantum.
const NOTICES: [&str; 4] = [
    "Warning: Permanently added",
    "** WARNING: connection is not using a post-quantum",
    "** This session may be vulnerable",
    "** The server may need to be upgraded",
];

/// What sudo says under `requiretty`.
pub const NO_TERMINAL: &str = "you must have a tty to run sudo";

pub const NO_TERMINAL_FOR_DOAS: &str = "doas needs a terminal to ask for a password";

/// The second is what it said before 6.8.1.
pub fn doas_wants_password(said: &str) -> bool {
    said.contains("doas: Authentication required") || said.contains("doas: Authorization required")
}

pub fn sudo_wants_terminal(said: &str) -> bool {
    said.contains(NO_TERMINAL)
}

/// Whether sshd hung up before the key exchange and nothing else went wrong, as under `MaxStartups`.
pub fn ssh_was_dropped(said: &str) -> bool {
    matches!(SshFault::of(said), Some(SshFault::Dropped))
}

pub fn ssh_was_denied(said: &str) -> bool {
    matches!(SshFault::of(said), Some(SshFault::Login))
}

/// Why ssh did not log in, with what it printed.
pub enum LoginError {
    PasswordRefused(String),
    Other(String),
}

impl LoginError {
    pub fn explain(&self, target: &SshTarget) -> String {
        match self {
            Self::PasswordRefused(said) => format!(
                "{}\nCheck the password (-k, ansible_password) and the user (-u, ansible_user). \
                 It is not tried again on this host.",
                last_lines(format!("{said}\nThe SSH password was not accepted.").trim_start())
            ),
            Self::Other(said) => of_ssh(said, target),
        }
    }
}

#[derive(Clone, Copy)]
enum SshFault {
    NotInstalled,
    ChangedKey,
    UnknownKey,
    Login,
    Name,
    Refused,
    Silent,
    Jump,
    Dropped,
}

impl SshFault {
    /// In order: when a jump host fails, the outer ssh also reports a dropped connection.
    const SIGNS: [(Self, &[&str]); 9] = [
        (Self::NotInstalled, &["ssh: not found", "ssh: command not found"]),
        (Self::ChangedKey, &["IDENTIFICATION HAS CHANGED", "has changed and you have requested"]),
        (Self::UnknownKey, &["Host key verification failed"]),
        (Self::Login, &["Permission denied (", "Too many authentication failures"]),
        (Self::Name, &["Could not resolve hostname"]),
        (Self::Refused, &["Connection refused"]),
        (Self::Silent, &["timed out", "No route to host", "Network is unreachable"]),
        (Self::Jump, &["stdio forwarding failed"]),
        (Self::Dropped, &["_exchange_identification", "Connection closed by", "Connection reset by"]),
    ];

    fn of(said: &str) -> Option<Self> {
        let found = Self::SIGNS.iter().find(|(_, signs)| signs.iter().any(|sign| said.contains(sign)));
        found.map(|(fault, _)| *fault)
    }
}

pub fn of_ssh(said: &str, target: &SshTarget) -> String {
    let Some(fault) = SshFault::of(said) else { return last_lines(said) };
    let by_hand = by_hand(target);
    let remedy = match fault {
        SshFault::NotInstalled => "Install the OpenSSH client on the controller.".into(),
        SshFault::ChangedKey => return changed_key(said, target),
        SshFault::UnknownKey => format!(
            "The host key is not known. Connect once with `{by_hand}` and check its fingerprint, \
             or add the key to known_hosts."
        ),
        SshFault::Login if target.password.is_some() => "The server asked for no password. Check that it \
             takes passwords, and that any jump host takes your key."
            .into(),
        SshFault::Login => "Check the user (-u, ansible_user) and the key (--private-key, \
             ansible_ssh_private_key_file), or give a password (-k). A key with a passphrase must be in \
             ssh-agent."
            .into(),
        SshFault::Name => "Check the name, or set ansible_host.".into(),
        SshFault::Refused => "Check that sshd runs there, and the port (ansible_port).".into(),
        SshFault::Silent => "Check that the host is up and that no firewall is in the way. For a slow host, \
             add `-o ConnectTimeout=30` to ansible_ssh_common_args."
            .into(),
        SshFault::Jump => "Check that the jump host may forward connections, and can reach the host.".into(),
        SshFault::Dropped => format!(
            "The server hung up. After failed logins from this address, sshd does so for up to 10 minutes \
             (PerSourcePenalties): wait, or list the address in its PerSourcePenaltyExemptList. Otherwise see its log, \
             and try `{by_hand}`."
        ),
    };
    format!("{}\n{remedy}", last_lines(said))
}

/// Keeps the facts of ssh's warning, without its frame and general advice.
fn changed_key(said: &str, target: &SshTarget) -> String {
    let line = |sign: &str| said.lines().map(str::trim).find(|line| line.contains(sign));
    let mut lines = vec![line("has changed").unwrap_or("The host key has changed.").to_owned()];
    lines.extend(line("SHA256:").map(|fingerprint| format!("The host now has {fingerprint}")));
    lines.extend(line("Offending ").map(str::to_owned));
    lines.push("Unless the host was reinstalled, someone may be intercepting the connection.".into());
    let removal = key_removal(line("ssh-keygen "), target);
    lines.push(format!("If the new fingerprint is right, remove the old key with `{removal}`."));
    lines.join("\n")
}

/// A banner can pass for ssh's words, so only the file and the name are taken from ssh's `advice`.
fn key_removal(advice: Option<&str>, target: &SshTarget) -> String {
    let advice = advice.and_then(shlex::split).unwrap_or_default();
    let name = match target.port {
        None | Some(22) => target.address.clone(),
        Some(port) => format!("[{}]:{port}", target.address),
    };
    let words = match advice.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [_, "-f", file, "-R", name] => vec!["ssh-keygen", "-f", file, "-R", name],
        _ => vec!["ssh-keygen", "-R", &name],
    };
    shlex::try_join(words).unwrap_or_else(|_| "ssh-keygen -R".into())
}

fn by_hand(target: &SshTarget) -> String {
    let mut words = vec!["ssh".to_owned()];
    words.extend(target.port.iter().flat_map(|port| ["-p".into(), port.to_string()]));
    words.extend(target.arguments.iter().cloned());
    words.push(match &target.user {
        Some(user) => format!("{user}@{}", target.address),
        None => target.address.clone(),
    });
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_else(|_| "ssh".into())
}

pub fn of_become(said: &str, user: &str, method: BecomeMethod) -> String {
    let mentions = |signs: &[&str]| signs.iter().any(|sign| said.contains(sign));
    let remedy = if mentions(&["password is required", "authentication is required"])
        || doas_wants_password(said)
    {
        "\nGive the password with -K or ansible_become_password."
    } else if sudo_wants_terminal(said) {
        "\nInstall `script` from util-linux on the host, or add `Defaults:USER !requiretty` to sudoers for \
         the user that logs in."
    } else if mentions(&[NO_TERMINAL_FOR_DOAS]) {
        "\nInstall `script` from util-linux on the host, or give the rule in doas.conf `nopass`."
    } else if mentions(&[&format!("{method}: not found"), &format!("{method}: command not found")]) {
        &format!("\nInstall {method} on the host, or log in as that user.")
    } else if mentions(&["doas: Operation not permitted"]) {
        "\ndoas.conf must let the user that logs in run /bin/sh as that user."
    } else if mentions(&["not in the sudoers", "not allowed to", "may not run sudo", "I can't do that"]) {
        "\nsudoers must let the user that logs in run /bin/sh as that user."
    } else {
        ""
    };
    let said = if said.is_empty() { format!("{method} ended without a reason") } else { last_lines(said) };
    format!("cannot become {user}: {said}{remedy}")
}

/// The reason comes last, after any banner.
pub fn last_lines(said: &str) -> String {
    let lines: Vec<_> =
        said.lines().filter(|line| !NOTICES.iter().any(|notice| line.starts_with(notice))).collect();
    lines[lines.len().saturating_sub(SHOWN_LINES)..].join("\n")
}
