//! The ssh command line as OpenSSH reads it, and the errors made of what it says. Nothing connects.

use std::path::Path;
use std::process::{Command, Stdio};

use super::{locally, mode};
use crate::transport::watchdog::Watchdog;
use crate::transport::{SshTarget, master, refusal};

fn target(arguments: &[&str]) -> SshTarget {
    let arguments = arguments.iter().map(ToString::to_string).collect();
    SshTarget {
        login: 0,
        address: "127.0.0.1".into(),
        port: Some(2222),
        user: Some("deploy".into()),
        private_key: None,
        password: None,
        arguments,
        default_options: vec![],
    }
}

fn assert_settings(target: &SshTarget, expected: &[&str]) {
    let mut ssh = Command::new("ssh");
    let output =
        ssh.args(["-G", "-F", "/dev/null"]).args(master::arguments(target, Path::new("/ours"))).output();
    let settings = String::from_utf8(output.unwrap().stdout).unwrap();
    for setting in expected {
        assert!(settings.lines().any(|line| line == *setting), "no `{setting}` in:\n{settings}");
    }
}

#[test]
fn the_defaults_never_prompt_and_leave_host_keys_alone() {
    let expected =
        ["batchmode yes", "connecttimeout 10", "stricthostkeychecking ask", "port 2222", "user deploy"];
    assert_settings(&target(&[]), &expected);
}

#[test]
fn the_user_overrides_the_defaults_but_not_the_multiplexing() {
    let habits =
        ["-oConnectTimeout=99", "-oControlMaster=auto", "-oControlPersist=60s", "-oControlPath=/theirs"];
    let expected = ["connecttimeout 99", "controlmaster true", "controlpersist no", "controlpath /ours"];
    assert_settings(&target(&habits), &expected);
}

#[test]
fn an_address_is_never_an_option() {
    let words = master::arguments(&SshTarget { address: "-V".into(), ..target(&[]) }, Path::new("/ours"));
    assert_eq!(words[words.len() - 2..], ["--", "-V"]);
}

#[test]
fn only_a_bare_hang_up_is_tried_again() {
    let dropped = "kex_exchange_identification: Connection closed by remote host";
    assert!(refusal::ssh_was_dropped(dropped));
    assert!(!refusal::ssh_was_dropped(&format!("me@jump: Permission denied (publickey).\n{dropped}")));
    assert!(!refusal::ssh_was_dropped(&format!("Host key verification failed.\n{dropped}")));
}

#[test]
fn an_error_has_the_reason_that_ssh_gave_and_a_remedy() {
    let error = |said| refusal::of_ssh(said, &target(&["-J", "my jump"]));
    assert_eq!(
        error("Host key verification failed."),
        "Host key verification failed.\nThe host key is not known. Connect once with \
         `ssh -p 2222 -J 'my jump' deploy@127.0.0.1` and check its fingerprint, or add the key to known_hosts."
    );
    assert!(error("deploy@127.0.0.1: Permission denied (publickey).").ends_with("must be in ssh-agent."));
    assert_eq!(error("something new"), "something new");
    assert!(error("Connection closed by 127.0.0.1 port 2222").contains("PerSourcePenaltyExemptList"));
    let warned = "** WARNING: connection is not using a post-quantum key exchange algorithm.\n\
        ** This session may be vulnerable to \"store now, decrypt later\" attacks.\n\
        ** The server may need to be upgraded. See https://openssh.com/pq.html\n\
        deploy@127.0.0.1: Permission denied (publickey).";
    assert!(error(warned).starts_with("deploy@127.0.0.1: Permission denied"));
}

#[test]
fn a_refusal_by_sudo_rs_has_a_remedy() {
    for (said, remedy) in [
        ("sudo: I'm sorry app. I'm afraid I can't do that", "sudoers must let"),
        ("sudo: interactive authentication is required", "-K"),
    ] {
        assert!(
            refusal::of_become(said, "root", crate::transport::BecomeMethod::Sudo).contains(remedy),
            "{said}"
        );
    }
}

#[test]
fn a_banner_cannot_put_a_command_in_the_remedy() {
    let remedy = |advice| {
        let error = refusal::of_ssh(&format!("IDENTIFICATION HAS CHANGED\n{advice}"), &target(&[]));
        shlex::split(error.split('`').nth(1).unwrap()).unwrap()
    };
    assert_eq!(
        remedy(r#"ssh-keygen -f "/my hosts" -R "db1""#),
        ["ssh-keygen", "-f", "/my hosts", "-R", "db1"]
    );
    for advice in ["", "ssh-keygen -R db1; touch file"] {
        assert_eq!(remedy(advice), ["ssh-keygen", "-R", "[127.0.0.1]:2222"]);
    }
}

#[test]
fn a_guardian_that_loses_its_controller_ends_its_group_and_removes_the_sockets() {
    locally(async {
        let watchdog = Watchdog::start().unwrap();
        let directory = watchdog.new_socket_path().parent().unwrap().to_owned();
        assert_eq!(mode(&directory), 0o700);
        // The proxy stands in for a server that never answers.
        let mut ssh = watchdog.ssh();
        ssh.args([
            "-F",
            "/dev/null",
            "-o",
            "ProxyCommand=sh -c 'echo waiting >&2; exec sleep 600'",
            "127.0.0.1",
        ]);
        let mut ssh = ssh.stdin(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut stderr = ssh.stderr.take().unwrap();
        tokio::io::AsyncReadExt::read_u8(&mut stderr).await.unwrap();
        watchdog.shut_down().await;
        assert!(!ssh.wait().await.unwrap().success());
        // The pipe ends only when the proxy is gone too.
        tokio::io::copy(&mut stderr, &mut tokio::io::sink()).await.unwrap();
        assert!(!directory.exists());
    });
}
