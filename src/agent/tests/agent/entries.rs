//! Dry runs and refusals of the modules that keep entries in a file. The differential tests have the rest.

use serde_json::{Value, json};

use crate::builder::merged;
use crate::host::Host;

#[test]
fn a_block_keeps_the_files_line_ends_and_is_found_again() {
    let mut host = Host::new();
    host.write("f", "\u{feff}a\r\nb\r\n");
    let block = |more| {
        merged(json!({"path": "f", "block": "x\ny", "marker": "# {mark}", "insertbefore": "BOF"}), more)
    };
    host.call("blockinfile", block(json!({"append_newline": true}))).converges();
    assert_eq!(host.read("f"), "\u{feff}# BEGIN\r\nx\r\ny\r\n# END\r\n\r\na\r\nb\r\n");
    host.call("blockinfile", block(json!({"marker": "--", "block": "z"}))).converges();
    host.call("blockinfile", block(json!({"state": "absent"}))).converges();
    assert_eq!(host.read("f"), "\u{feff}--\r\nz\r\n--\r\n\r\na\r\nb\r\n");

    host.call("blockinfile", block(json!({"marker": "a\n{mark}"}))).refuses("must be one line");
    host.call("blockinfile", block(json!({"block": "# END"}))).refuses("holds its own marker");
    host.call("blockinfile", block(json!({"path": "d/f"}))).refuses("set create=true");
    host.call("blockinfile", block(json!({"path": "d/f", "create": true}))).converges();
}

#[test]
fn an_ini_file_keeps_what_it_does_not_understand() {
    let mut host = Host::new();
    host.write("real", "[a] ; note\r\n;k = 1\r\nk=1\r\nkk: 2\r\n[b]\r\n[c]\r\n[b]\r\nx");
    host.symlink("f", "real");
    let ini = |more| merged(json!({"path": "f", "section": "a", "option": "k", "follow": true}), more);
    host.call("ini_file", ini(json!({"value": "1", "ignore_spaces": true, "exclusive": false}))).keeps();
    host.call("ini_file", ini(json!({"value": " 2"}))).converges();
    host.call("ini_file", json!({"path": "f", "section": "b", "state": "absent"})).converges();
    assert_eq!(host.read("f"), "[a] ; note\r\nk =  2\r\nkk: 2\r\n[c]\r\n");
    assert!(host.read("real").contains("[b]"));

    host.call("ini_file", ini(json!({}))).refuses("needs `value`");
    host.call("ini_file", ini(json!({"value": "1\n[other]"}))).refuses("cannot span lines");
    host.call("ini_file", ini(json!({"option": "[other", "value": "]"}))).refuses("read as a section");
    host.call("ini_file", ini(json!({"section": "c] ;", "value": "1"}))).refuses("read as another section");
    host.call("ini_file", ini(json!({"option": "\tindented", "value": "1"}))).converges();
    host.call("ini_file", ini(json!({"path": "d/f", "state": "absent"}))).keeps();
}

#[test]
fn a_cron_file_comes_with_its_first_entry_and_goes_with_its_last() {
    let mut host = Host::new();
    let base = json!({"name": "a", "job": "run", "user": "app", "cron_file": host.path("jobs")});
    let cron = |more| merged(base.clone(), more);
    host.call("cron", cron(json!({"minute": "5"}))).converges().has(json!({"jobs": ["a"]}));
    assert_eq!(host.read("jobs"), "#Ansible: a\n5 * * * * app run\n");
    host.call("cron", cron(json!({"job": "a\n* * * * * b"}))).refuses("one line each");
    host.call("cron", cron(json!({"hour": "1 2"}))).refuses("must be one word");
    host.call("cron", cron(json!({"minute": "#5"}))).refuses("is not a time");
    host.call("cron", cron(json!({"hour": "1", "special_time": "daily"}))).refuses("not both");
    host.call("cron", cron(json!({"env": true, "insertafter": "B"}))).refuses("has no variable B");
    let removal = host.call("cron", cron(json!({"state": "absent", "backup": true}))).converges();
    let backup = removal.text("backup_file");
    assert!(host.read(backup).ends_with("app run\n") && !host.exists("jobs"));
    std::fs::remove_file(backup).unwrap();
}

#[test]
fn a_crontab_that_cannot_be_read_is_not_replaced() {
    let mut host = Host::new();
    host.write(
        "bin/crontab",
        "#!/bin/sh\n[ \"$1\" = -l ] || echo >replaced\necho 'Input/output error' >&2\nexit 1\n",
    );
    host.chmod("bin/crontab", 0o755);
    let path = host.path("bin");
    let call = host.call("cron", json!({"name": "a", "job": "run"})).env("PATH", path);
    call.refuses("cannot read the crontab: Input/output error");
}

#[test]
fn keys_converge_and_other_lines_stay_as_they_are() {
    let mut host = Host::new();
    let user = host.shell("id -un").changes().text("stdout").to_owned();
    let base = json!({"user": user, "path": "~/ssh/keys", "key": "ssh-ed25519 AAAA one"});
    let key = |more| merged(base.clone(), more);
    host.call("authorized_key", key(json!({"manage_dir": false}))).refuses("does not exist");
    host.call("authorized_key", key(json!({}))).converges();
    assert_eq!((host.mode("ssh"), host.mode("ssh/keys")), (0o700, 0o600));
    let others = "not a key\ncommand=\"a \\\" ssh-ed25519 AAAA\"\tssh-rsa  BBBB\n";
    host.write("ssh/keys", format!("ssh-ed25519 AAAA\n{others}no-pty ssh-ed25519 AAAA again\n"));
    host.call("authorized_key", key(json!({"state": "absent"}))).converges();
    assert_eq!(host.read("ssh/keys"), others);

    host.write("none", "");
    let empty = format!("file://{}", host.path("none").display());
    host.call("authorized_key", key(json!({"key": empty, "exclusive": true})))
        .refuses("would lock the user out");
    host.call("authorized_key", key(json!({"comment": "a\nssh-rsa CCCC"}))).refuses("must be one line");
    host.call("authorized_key", key(json!({"key_options": "no-pty no-user-rc"})))
        .refuses("spaces only in quotes");
    host.call("authorized_key", key(json!({"key": "-----BEGIN"})))
        .refuses("entry 1 of `key` is not a public key");
    host.call("authorized_key", key(json!({"user": "no-such-user"}))).refuses("has no user");
}

#[test]
fn a_repository_without_a_place_is_not_written() {
    let mut host = Host::new();
    let repository = |urls: Value| json!({"name": "a", "description": "A", "reposdir": ".", "baseurl": urls});
    host.call("yum_repository", repository(json!([]))).refuses("needs `baseurl`");
    host.call("yum_repository", repository(json!([""]))).refuses("needs `baseurl`");
    host.call("yum_repository", repository(json!(["file:///a"]))).converges();
}
