//! The real script and the real agent, under a home directory of the test's own.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, SystemTime};

use rollplay_agent::protocol::Request;
use tempfile::TempDir;

use super::{chmod, locally, mode, names_in, private_directory, reply};
use crate::transport::agent_binary::AgentBinary;
use crate::transport::agent_link::AgentLink;
use crate::transport::bootstrap::{LOADER, start_agent};
use crate::transport::channel::Channel;
use crate::transport::{Become, ConnectError, Link, Password, Work};

/// Asks like sudo, and lets `open sesame` pass.
const SUDO: &str = r#"
[ "$2" = -n ] && { echo 'sudo: a password is required' >&2; exit 1; }
while printf %s "$4" >&2; IFS= read -r password || exit 1; [ "$password" != 'open sesame' ]; do
  echo 'Sorry, try again.' >&2
done
printf %s "$6" >"$HOME/became"
shift 7; exec "$@""#;

struct Host(TempDir);

impl Host {
    fn new() -> Self {
        let host = Self(private_directory());
        for directory in ["it's home", "tmp", "bin"] {
            fs::create_dir(host.path(directory)).unwrap();
            chmod(&host.path(directory), 0o755);
        }
        host
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn cache(&self) -> PathBuf {
        self.path("it's home/.rollplay")
    }

    fn agent(&self) -> PathBuf {
        self.cache().join(AgentBinary::embedded().name())
    }

    fn fell_back(&self) -> bool {
        let directory = format!("tmp/rollplay-{}", rustix::process::getuid().as_raw());
        self.path(&directory).join(AgentBinary::embedded().name()).exists()
    }

    /// Written by another process, since a program that this one has open for writing cannot be run.
    fn program(self, name: &str, script: &str) -> Self {
        let write = r#"printf '#!/bin/sh\n%s\n' "$1" >"$0" && chmod 755 "$0""#;
        let path = self.path("bin").join(name);
        assert!(Command::new("sh").args(["-c", write]).arg(path).arg(script).status().unwrap().success());
        self
    }

    /// Starts the agent after `profile`, and has it answer a request.
    fn connect_with(&self, profile: &str, run_as: Option<&Become>) -> Result<(), ConnectError> {
        let mut shell = Channel::shell(&format!("{profile}\n{LOADER}"));
        shell.env("HOME", self.path("it's home")).env("TMPDIR", self.path("tmp"));
        shell.env("PATH", format!("{}:{}", self.path("bin").display(), std::env::var("PATH").unwrap()));
        locally(async {
            let agent = AgentBinary::embedded();
            let mut channel = Channel::local(shell).unwrap();
            start_agent(&mut channel, &agent, run_as).await?;
            let link = AgentLink::over(channel);
            let args = [("path".into(), "/".into())].into_iter().collect();
            let request = Request { module: "stat".into(), args, ..Request::default() };
            assert_eq!(reply(link.send(Work { request, ..Work::default() })).await.fields["exists"], true);
            link.close(Duration::from_mins(1)).await;
            Ok(())
        })
    }

    fn connect(&self) {
        self.connect_with("", None).unwrap();
    }

    fn sudo(&self, user: &str, password: Option<&str>) -> Result<(), String> {
        let run_as = Become {
            user: user.into(),
            method: crate::transport::BecomeMethod::Sudo,
            password: password.map(|word| Password(word.into())),
        };
        self.connect_with("", Some(&run_as)).map_err(|error| match error {
            ConnectError::Become(reason) | ConnectError::WrongPassword(reason) => reason,
            ConnectError::Unreachable(reason) => panic!("unreachable: {reason}"),
        })
    }
}

#[test]
fn the_agent_is_uploaded_once_and_kept_private() {
    let host = Host::new();
    host.connect();
    assert_eq!((mode(&host.cache()), mode(&host.agent())), (0o700, 0o700));
    let first = host.agent().metadata().unwrap().ino();
    host.connect();
    assert_eq!(host.agent().metadata().unwrap().ino(), first);
    assert_eq!(names_in(&host.cache()), [AgentBinary::embedded().name()]);
}

#[test]
fn a_cached_agent_that_is_cut_short_or_writable_by_others_is_replaced() {
    let host = Host::new();
    host.connect();
    chmod(&host.agent(), 0o777);
    host.connect();
    assert_eq!(mode(&host.agent()), 0o700);
    fs::write(host.agent(), "").unwrap();
    host.connect();
    assert_eq!(host.agent().metadata().unwrap().len(), AgentBinary::embedded().size);
}

#[test]
fn a_host_without_gzip_gets_the_agent_as_it_is() {
    let host = Host::new();
    let profile = r#"for tool in cat chmod find head id ls mkdir mktemp mv rm tail uname; do
  ln -s "$(command -v $tool)" "${PATH%%:*}"
done
PATH=${PATH%%:*}"#;
    host.connect_with(profile, None).unwrap();
    assert_eq!(host.agent().metadata().unwrap().len(), AgentBinary::embedded().size);
}

#[test]
fn a_cached_agent_is_not_run_once_others_can_replace_its_directory() {
    let host = Host::new();
    host.connect();
    chmod(&host.path("it's home"), 0o777);
    host.connect();
    assert!(host.fell_back());
}

#[test]
fn a_home_that_is_missing_or_unsafe_is_passed_over() {
    let corruptions: [fn(&Host); 4] = [
        |host| fs::remove_dir(host.path("it's home")).unwrap(),
        |host| chmod(&host.path("it's home"), 0o775),
        |host| symlink(host.path("bin"), host.cache()).unwrap(),
        |host| fs::create_dir(host.cache()).map(|()| chmod(&host.cache(), 0o777)).unwrap(),
    ];
    for corrupt in corruptions {
        let host = Host::new();
        corrupt(&host);
        host.connect();
        assert!(host.fell_back() && !host.agent().exists());
    }
}

#[test]
fn a_disk_that_fills_during_the_upload_is_left_clean_for_the_next() {
    let gzip = r#"PATH=${PATH#*:}; mkdir "$TMPDIR/once" || exec gzip "$@"; head -c 1000; exit 1"#;
    let host = Host::new().program("gzip", gzip);
    host.connect();
    assert!(host.fell_back());
    assert!(names_in(&host.cache()).is_empty());
}

#[test]
fn an_upload_whose_session_hangs_up_is_removed() {
    let host = Host::new().program("head", "PATH=${PATH#*:}; head -c 1000; kill -s HUP $PPID");
    assert!(host.connect_with("", None).unwrap_err().to_string().starts_with("the agent did not start"));
    assert!(names_in(&host.cache()).is_empty() && names_in(&host.path("tmp")).is_empty());
}

#[test]
fn old_agents_and_abandoned_uploads_are_pruned() {
    let host = Host::new();
    fs::create_dir(host.cache()).unwrap();
    chmod(&host.cache(), 0o700);
    let ages =
        [("agent-v", 1), ("agent-w", 2), ("agent-x", 3), ("agent-y", 4), ("upload-a", 0), ("upload-b", 2)];
    for (name, days) in ages {
        let file = fs::File::create(host.cache().join(name)).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_hours(24 * days)).unwrap();
    }
    host.connect();
    assert_eq!(names_in(&host.cache())[1..], ["agent-v", "agent-w", "agent-x", "upload-a"]);
}

#[test]
fn a_noisy_profile_is_skipped() {
    let profile = r"head -c 100000 /dev/zero; head -c 100000 /dev/zero >&2; printf 'Welcome \377'";
    Host::new().connect_with(profile, None).unwrap();
}

#[test]
fn a_profile_that_never_stops_printing_is_given_up_on() {
    let error = locally(async {
        let agent = AgentBinary::embedded();
        let mut channel = Channel::local(Channel::shell("exec yes")).unwrap();
        tokio::time::pause();
        let clock = async {
            loop {
                tokio::time::advance(Duration::from_secs(1)).await;
            }
        };
        tokio::select! { started = start_agent(&mut channel, &agent, None) => started, never = clock => never }
    });
    assert!(error.unwrap_err().to_string().contains("did not start /bin/sh within a minute"));
}

#[test]
fn a_login_without_a_shell_shows_what_it_said() {
    let error = Host::new().connect_with("echo This account is not available.; exit 1", None).unwrap_err();
    assert_eq!(error.to_string(), "the login did not lead to a shell\nThis account is not available.");
}

#[test]
fn another_cpu_needs_an_agent_of_its_own() {
    let host = Host::new().program("uname", "echo Linux s390x");
    let error = host.connect_with("", None).unwrap_err().to_string();
    assert!(
        error.contains("--target s390x-unknown-linux-gnu\n") && error.contains("ROLLPLAY_AGENT_DIR"),
        "{error}"
    );

    fs::write(host.path("bin/rollplay-agent-s390x-unknown-linux-musl"), "abc").unwrap();
    let directories = [host.path("tmp"), host.path("bin")];
    let found = locally(AgentBinary::in_directories("Linux s390x", &directories)).unwrap();
    assert_eq!((&*found.name(), found.size), ("agent-ba7816bf8f01cfea414140de5dae2223", 3));
    let unknown = locally(AgentBinary::in_directories("Linux ../x", &directories)).err().unwrap();
    assert_eq!(unknown, "the host is `Linux ../x`, for which rollplay has no agent");
}

#[test]
fn sudo_gets_the_password_once_and_the_user_as_it_is() {
    let host = Host::new().program("sudo", SUDO);
    let user = r"-o'dd $(user) \n";
    host.sudo(user, Some("open sesame")).unwrap();
    assert_eq!(fs::read_to_string(host.path("it's home/became")).unwrap(), user);
    let refusal = |password| host.sudo("app", password).unwrap_err();
    assert_eq!(refusal(Some("wrong")), "cannot become app: sudo says that the password is incorrect");
    assert!(refusal(Some("open sesame\nid")).contains("line break"));
    assert_eq!(
        refusal(None),
        "cannot become app: sudo: a password is required\nGive the password with -K or ansible_become_password."
    );
}

#[test]
fn a_password_that_sudo_does_not_ask_for_is_not_sent() {
    let host = Host::new().program("sudo", r#"shift 7; exec "$@""#);
    host.sudo("app", Some("exit 1")).unwrap();
}

#[test]
fn becoming_oneself_needs_no_sudo() {
    let id = r#"[ "$1" = -un ] && exec echo me; PATH=${PATH#*:}; exec id "$@""#;
    let host = Host::new().program("sudo", "exit 1").program("id", id);
    host.sudo("me", None).unwrap();
    host.sudo("me", Some("unused")).unwrap();
    assert_eq!(host.sudo("you", None).unwrap_err(), "cannot become you: sudo ended without a reason");
}
