//! What the differential test cannot show of `git`: dry runs, and the work that it will not lose.

use serde_json::{Value, json};

use crate::builder::Call;
use crate::host::Host;

#[track_caller]
fn sh(host: &mut Host, script: &str) -> String {
    let commit = r#"commit() { echo "$2" >"$1/f"; git -C "$1" add f; git -C "$1" commit -qm "$2"; }"#;
    host.shell(&format!("set -e; {commit}\n{script}")).changes().text("stdout").to_owned()
}

/// A host with the repository `origin`, whose first commit has the tag `v1`.
fn with_origin() -> Host {
    let mut host = Host::new();
    host.write(
        ".gitconfig",
        "[user]\nname = Test\nemail = test@example.invalid\n[protocol \"file\"]\nallow = always\n",
    );
    sh(
        &mut host,
        "git init -qb main origin; commit origin one; git -C origin tag -am one v1; commit origin two",
    );
    host
}

fn checkout(host: &mut Host, mut more: Value) -> Call<'_> {
    more["repo"] = format!("file://{}", host.path("origin").display()).into();
    more["dest"] = "work".into();
    host.call("git", more)
}

#[test]
fn a_shallow_checkout_converges_on_each_kind_of_version() {
    let mut host = with_origin();
    let first = sh(&mut host, "git -C origin rev-parse HEAD~");
    for (version, text) in [("HEAD", "two\n"), (&first[..], "one\n"), ("main", "two\n"), ("v1", "one\n")] {
        checkout(&mut host, json!({"version": version, "depth": 1})).converges();
        assert_eq!(host.read("work/f"), text);
    }
    sh(&mut host, "commit origin three");
    checkout(&mut host, json!({})).converges().has(json!({"before": first}));
    assert_eq!(
        sh(&mut host, "cat work/f; git -C work rev-parse --abbrev-ref @{upstream}"),
        "three\norigin/main"
    );
}

#[test]
fn local_work_is_lost_only_by_force() {
    let mut host = with_origin();
    host.write("work/mine", "");
    checkout(&mut host, json!({})).refuses("work is not empty");
    sh(&mut host, "rm work/mine");
    checkout(&mut host, json!({})).changes();
    for (work, words) in
        [("echo edit >work/f", "local modifications"), ("commit work mine", "commits of its own")]
    {
        sh(&mut host, work);
        checkout(&mut host, json!({})).refuses(words);
        checkout(&mut host, json!({"force": true})).converges();
        assert_eq!(host.read("work/f"), "two\n");
    }
    checkout(&mut host, json!({"version": "v2"})).refuses("has no branch or tag `v2`");
    checkout(&mut host, json!({"version": "--help"})).refuses("cannot be a repository, version");
    checkout(&mut host, json!({"archive": "a.rar"})).refuses("must end in .tar");
}

#[test]
fn untracked_files_and_commits_on_no_branch_are_lost_only_by_force() {
    let mut host = with_origin();
    checkout(&mut host, json!({"version": "v1"})).changes();
    sh(&mut host, "commit work mine");
    checkout(&mut host, json!({})).refuses("commits that are on no branch");
    checkout(&mut host, json!({"force": true})).converges();

    host.write("work/.git/info/exclude", "ignored\n");
    for name in ["untracked", "ignored"] {
        sh(&mut host, &format!("echo theirs >origin/{name}; git -C origin add .; commit origin {name}"));
        let path = format!("work/{name}");
        host.write(&path, "mine\n");
        checkout(&mut host, json!({})).fails("would be overwritten");
        assert_eq!(host.read(&path), "mine\n");
        checkout(&mut host, json!({"force": true})).converges();
        assert_eq!(host.read(&path), "theirs\n");
    }
}

#[test]
fn a_dry_run_keeps_no_host_key() {
    let mut host = Host::new();
    // This ssh prints the settings that it would connect with, and connects to nothing.
    host.write("ssh", "#!/bin/sh\nssh -G -F none \"$@\" | grep ^userknownhostsfile >&2\nexit 1\n");
    host.chmod("ssh", 0o755);
    let program = host.path("ssh");
    host.call("git", json!({"repo": "ssh://localhost/a", "dest": "work", "accept_newhostkey": true}))
        .env("GIT_SSH_COMMAND", program)
        .dry()
        .refuses("userknownhostsfile /dev/null ");
}

#[test]
fn an_unsigned_commit_is_not_checked_out() {
    let mut host = with_origin();
    checkout(&mut host, json!({"verify_commit": true})).fails("`main` has no good signature");
    assert!(!host.exists("work/f"));
    checkout(&mut host, json!({})).converges();
    assert_eq!(host.read("work/f"), "two\n");
}

#[test]
fn submodules_refspecs_and_a_separate_repository() {
    let mut host = with_origin();
    sh(
        &mut host,
        "git init -qb main part; commit part old; git -C origin submodule -q add ../part; commit origin three",
    );
    checkout(&mut host, json!({"recursive": false})).converges();
    checkout(&mut host, json!({})).converges();
    sh(&mut host, "commit part new");
    checkout(&mut host, json!({"track_submodules": true})).changes();
    assert_eq!(host.read("work/part/f"), "new\n");

    sh(
        &mut host,
        "rm -rf work; commit origin review; git -C origin update-ref refs/pull/1 HEAD; git -C origin reset -q --hard HEAD~",
    );
    let pull = json!({"version": "pull/1", "refspec": "+refs/pull/*:refs/pull/*", "recursive": false});
    checkout(&mut host, pull).changes();
    assert_eq!(host.read("work/f"), "review\n");
    checkout(&mut host, json!({"separate_git_dir": "apart", "update": false})).converges();
    assert!(host.metadata("work/.git").is_file() && host.exists("apart/HEAD"));
}
