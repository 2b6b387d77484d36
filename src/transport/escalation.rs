//! The scripts that start [`LOADER`] as another user, through sudo, su or doas.

use super::bootstrap::{LOADER, quote};
use super::{Become, BecomeMethod, refusal};

const SUDO_PROMPT: &str = "[rollplay-password]";

/// What the program gets as its controlling terminal.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Terminal {
    None,
    /// One of its own. The one that `ssh -t` gives would carry the frames, and mix stderr into them.
    Own,
}

impl Become {
    /// Whether what the program said means that it would do with a terminal.
    pub(super) fn wants_terminal(&self, said: &str) -> bool {
        match self.method {
            BecomeMethod::Sudo => refusal::sudo_wants_terminal(said),
            BecomeMethod::Su => false,
            // It reads a password from nowhere else.
            BecomeMethod::Doas => self.password.is_some() && refusal::doas_wants_password(said),
        }
    }

    /// What shows on stderr when it asks for a password. `None` if it has been told not to ask.
    pub(super) fn prompt(&self, terminal: Terminal) -> Option<&'static str> {
        match self.method {
            BecomeMethod::Sudo => self.password.as_ref().map(|_| SUDO_PROMPT),
            BecomeMethod::Su => Some("Password:"),
            BecomeMethod::Doas => (terminal == Terminal::Own).then_some(") password:"),
        }
    }

    pub(super) fn script(&self, terminal: Terminal) -> String {
        let (user, asks) = (quote(&self.user), self.prompt(terminal).is_some());
        let command = match self.method {
            BecomeMethod::Sudo => {
                let options = if asks { format!("-S -p {}", quote(SUDO_PROMPT)) } else { "-n".into() };
                format!("sudo -H {options} -u {user} -- /bin/sh -c '{LOADER}'")
            }
            // Its prompt cannot be chosen, and would be translated.
            BecomeMethod::Su => format!("env LC_ALL=C su -s /bin/sh -c 'unset LC_ALL; {LOADER}' -- {user}"),
            BecomeMethod::Doas => {
                format!("doas {}-u {user} -- /bin/sh -c '{LOADER}'", if asks { "" } else { "-n " })
            }
        };
        if terminal == Terminal::None {
            return format!("[ \"$(id -un 2>/dev/null)\" = {user} ] || exec {command}\n{LOADER}");
        }
        // The session's pipes go around `script`. Its shell stays, and so keeps the terminal open.
        let on_terminal = format!(
            "script -qec {} /dev/null",
            quote(&format!("{command} <&3 >&4 2>&5 3<&- 4>&- 5>&-; exit"))
        );
        let (error_message, start) = match self.method {
            // The session's next line is typed on the terminal, and the screen goes to stderr.
            BecomeMethod::Doas => (
                refusal::NO_TERMINAL_FOR_DOAS,
                format!(
                    "exec 3<&0 4>&1 5>&2\n{{ IFS= read -r typed; printf '%s\\n' \"$typed\"; }} | {on_terminal} >&2"
                ),
            ),
            _ => (refusal::NO_TERMINAL, format!("exec {on_terminal} 3<&0 4>&1 5>&2 </dev/null >/dev/null")),
        };
        format!(
            "command -v script >/dev/null || {{ echo '{error_message}' >&2; exit 1; }}\nexport SHELL=/bin/sh\n{start}"
        )
    }
}
