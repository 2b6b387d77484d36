//! Asks ssh what the operator's configuration says of a host's shared connection and of agent forwarding.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use super::watchdog::Watchdog;
use super::{SshTarget, master};
use crate::diag::file::read_text;
use crate::expr::Directory;

const KEYWORDS: [&str; 2] = ["controlpath", "forwardagent"];
const MAX_INCLUDE_DEPTH: usize = 4;
/// `Match exec` and `CanonicalizeHostname` can take any time.
const TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct SshConfig {
    pub control_path: Option<PathBuf>,
    pub forwards_agent: bool,
}

impl SshConfig {
    /// If ssh objects to anything, it will do so again when it connects.
    pub async fn of(target: &SshTarget, watchdog: &Watchdog) -> Self {
        if !may_set_either(&target.arguments) {
            return Self::default();
        }
        let mut ssh = watchdog.ssh();
        ssh.arg("-G").args(master::users_arguments(target)).args(["--", &target.address]);
        let asked = tokio::time::timeout(TIMEOUT, ssh.stdin(Stdio::null()).kill_on_drop(true).output());
        let Ok(Ok(output)) = asked.await else { return Self::default() };
        let printed = String::from_utf8_lossy(&output.stdout);
        let value = |keyword| printed.lines().find_map(|line| line.strip_prefix(keyword)?.strip_prefix(' '));
        let [control_path, forward_agent] = KEYWORDS.map(value);
        Self {
            control_path: control_path.filter(|path| *path != "none").map(Into::into),
            forwards_agent: forward_agent.is_some_and(|value| value != "no"),
        }
    }
}

/// Asking costs a process for each host, which most configurations can be spared.
fn may_set_either(arguments: &[String]) -> bool {
    let is_flag = |word: &str| word.starts_with('-') && !word.starts_with("-o") && word.contains(['A', 'S']);
    if arguments.iter().any(|word| is_flag(word) || has_keyword(word)) {
        return true;
    }
    let own = Directory::Disk("".into()).on_disk("~/.ssh").unwrap_or_default();
    match arguments.iter().enumerate().rev().find_map(|(at, word)| Some((at, word.strip_prefix("-F")?))) {
        Some((at, "")) => arguments.get(at + 1).is_some_and(|file| file_may_set(file.as_ref(), &own, 0)),
        Some((_, file)) => file_may_set(file.as_ref(), &own, 0),
        None => {
            file_may_set(&own.join("config"), &own, 0)
                || file_may_set("/etc/ssh/ssh_config".as_ref(), "/etc/ssh".as_ref(), 0)
        }
    }
}

fn has_keyword(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    KEYWORDS.iter().any(|keyword| text.contains(keyword))
}

/// Relative paths after `Include` start at `base`. What is in doubt counts.
fn file_may_set(file: &Path, base: &Path, depth: usize) -> bool {
    if !file.is_file() {
        return false;
    }
    let Ok(text) = read_text(file) else { return true };
    let includes = |pattern: &String| {
        let path = Directory::Disk(base.into()).on_disk(pattern).unwrap_or_default();
        let Ok(files) = glob::glob(&path.to_string_lossy()) else { return true };
        pattern.contains(['%', '$'])
            || depth == MAX_INCLUDE_DEPTH
            || files.flatten().any(|file| file_may_set(&file, base, depth + 1))
    };
    text.lines().any(|line| match line.trim().split_once([' ', '\t', '=']) {
        Some((keyword, rest)) if keyword.eq_ignore_ascii_case("include") => {
            shlex::split(rest.trim_start_matches([' ', '='])).is_none_or(|files| files.iter().any(includes))
        }
        Some((keyword, _)) => !keyword.starts_with('#') && has_keyword(keyword),
        None => false,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ssh_is_asked_only_where_a_file_or_an_argument_has_a_keyword() {
        let directory = tempfile::tempdir().unwrap();
        let config = directory.path().join("config").display().to_string();
        let asks = |more: &str| may_set_either(&["-F".into(), config.clone(), more.into()]);
        std::fs::write(&config, format!("#ForwardAgent yes\nInclude {config}.d*\n")).unwrap();
        assert_eq!(["-C", "-A", "-oControlPath=/x"].map(asks), [false, true, true]);
        std::fs::write(format!("{config}.d1"), "Host *\n\tcontrolPath=/x\n").unwrap();
        assert!(asks("-C"));
    }
}
