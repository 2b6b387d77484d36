//! Ansible Vault. The fixtures were written by `ansible-vault encrypt`; fixtures/vault/README.md describes them.

use crate::case::Case;

pub const PASSWORD: &str = "open sesame";
pub const VARIABLES: &str = include_str!("fixtures/vault/variables");
/// In format 1.2, under another password.
pub const VALUE: &str = include_str!("fixtures/vault/value");
const INVENTORY: &str = include_str!("fixtures/vault/inventory");
const TEMPLATE: &str = include_str!("fixtures/vault/template");
const BINARY: &str = include_str!("fixtures/vault/binary");
const MALFORMED: &str = include_str!("fixtures/vault/malformed");

const WITH_PASSWORD: &[&str] = &["--vault-password-file", "pass"];
const SAVE_TOKEN: &str = "input token: string\nplay 'p' {\nhosts 'web'\ncopy('out', content=token)\n}";

fn site(playbook: &str) -> Case {
    let case = Case::new(playbook).hosts(&["a"]);
    case.file("pass", format!("{PASSWORD}\n")).file("other", "another pässword")
}

pub fn inline(name: &str, encrypted: &str) -> String {
    format!("{name}: !vault |\n    {}", encrypted.replace('\n', "\n    "))
}

#[test]
fn an_encrypted_file_of_variables_is_read_wherever_a_plain_one_is() {
    for (file, flags) in [
        ("group_vars/web.yml", &[][..]),
        ("group_vars/all/vault", &[]),
        ("host_vars/a", &[]),
        ("extra.yml", &["-e", "@extra.yml"]),
    ] {
        let case = site(SAVE_TOKEN).file(file, VARIABLES);
        case.run(flags).exits(2).shows(file).shows("no password was given");
        case.run(&[flags, WITH_PASSWORD, &["-vv", "--diff"]].concat()).exits(0).hides("planted");
        assert_eq!(case.read("out"), "hunter2-planted");
    }
}

#[test]
fn its_values_keep_their_types_and_templates_and_are_all_secret() {
    let playbook = r#"input release: version
input enabled: bool
play 'p' {
  hosts 'web'
  copy('out', content="{{ release }} {{ host.vars.url }} {{ host.vars.users[0].password }}") when enabled
  debug([release, host.vars.url, host.vars.users])
  debug(host.vars.broken)
}"#;
    let case = site(playbook).file("group_vars/web", VARIABLES);
    let ran = case.json(WITH_PASSWORD);
    assert_eq!(ran.exits(1).said("a"), [r#"["********","********","********"]"#]);
    assert_eq!(case.read("out"), "3.10 https://a/key-in-url wonder-land");
    case.run(WITH_PASSWORD)
        .shows("`broken` cannot be worked out")
        .shows("group_vars/web:7")
        .hides("tell-tale");
}

#[test]
fn an_encrypted_inventory_hides_its_variables_but_not_where_its_hosts_are() {
    let case = site("play 'p' {\nhosts 'db'\ndebug([host.address, host.vars.token])\ncommand('true')\n}");
    let case = case.file("hosts", INVENTORY);
    let ran = case.json(&[WITH_PASSWORD, &["-i", "hosts"]].concat());
    assert_eq!(ran.exits(0).said("db1"), [r#"["127.0.0.1","********"]"#]);
}

#[test]
fn an_encrypted_value_needs_its_password_only_if_it_is_read_and_is_no_template() {
    let values = format!("plain: fine\nkeys:\n  - {}", inline("inner", VALUE).replace('\n', "\n  "));
    let values = format!("{values}\n{}", inline("token", VALUE));
    site("debug(inventory.a.vars.plain)").file("group_vars/web", &values).run(&[]).exits(0).shows("fine");

    let case = site(SAVE_TOKEN).file("group_vars/web", &values);
    let refused = case.run(WITH_PASSWORD);
    refused
        .exits(2)
        .shows("a value in ./group_vars/web")
        .shows("(for `prod`)")
        .shows("no password from pass opens");
    case.run(&[WITH_PASSWORD, &["--vault-password-file=other"]].concat()).exits(0);
    assert_eq!(case.read("out"), "s3cr3t-välue {{ x }}");

    let ran = site("debug(inventory.a.vars.keys)")
        .file("group_vars/web", &values)
        .json(&["--vault-password-file=other"]);
    assert_eq!(ran.exits(0).said("localhost"), [r#"[{"inner":"********"}]"#]);
}

#[test]
fn a_locked_file_stops_only_what_needs_its_hosts() {
    let case = site("play 'p' {\nhosts 'web'\ndebug('here')\ndebug(inventory.b.vars.token | default(1))\n}");
    let case = case.hosts(&["a", "b"]).file("host_vars/b", VARIABLES);
    case.run(&[]).exits(2).shows("host_vars/b is encrypted").hides("here");
    case.run(&["-l", "a"]).exits(1).shows("here").shows("host_vars/b is encrypted");
}

#[test]
fn copy_template_and_the_file_lookup_decrypt_and_show_nothing() {
    let playbook = r#"let name = "world"
copy("single", src="tree/binary", mode="preserve")
copy("copied/", src="tree/")
copy("as-is", src="tree/binary", decrypt=false)
template("rendered", src="t.j2")
template("including", src="outer.j2")
let text = lookup("file", "tree/deep/variables")
debug((text | from_yaml).token | upper)"#;
    let case = site(playbook).file("tree/binary", BINARY).file("tree/deep/variables", VARIABLES);
    let case =
        case.file("tree/plain", "plain").file("t.j2", TEMPLATE).file("outer.j2", "> {% include 't.j2' %}");
    case.run(&[]).exits(1).shows("tree/binary is encrypted");
    assert!(!case.path("single").exists());

    case.run(&[WITH_PASSWORD, &["-vv", "--diff"]].concat()).exits(0).hides("planted").hides("PLANTED");
    let every_byte: Vec<u8> = (0..=255).collect();
    for copy in ["single", "copied/binary"] {
        assert_eq!(std::fs::read(case.path(copy)).unwrap(), every_byte);
    }
    assert!(case.read("copied/deep/variables").starts_with("token: hunter2-planted\n"));
    assert_eq!((case.read("copied/plain").as_str(), case.read("as-is").as_str()), ("plain", BINARY));
    assert_eq!(case.read("including"), "> hello world\nkey=template-planted world");
    let again = case.json(WITH_PASSWORD);
    assert_eq!(again.statuses("localhost"), ["ok"; 6]);
}

#[test]
fn a_mistake_in_decrypted_text_gives_its_place_and_quotes_nothing() {
    let case = site(SAVE_TOKEN).file("group_vars/web", MALFORMED);
    case.run(WITH_PASSWORD).exits(2).shows("group_vars/web:2").shows("YAML tag").hides("planted");
    let case = site("template('out', src='t.j2')").file("t.j2", TEMPLATE);
    case.run(WITH_PASSWORD).exits(1).shows("t.j2:1").hides("hello");
}

#[test]
fn a_damaged_file_is_named() {
    let cut = &VARIABLES[..VARIABLES.len() - 100];
    let altered = VARIABLES.replacen("\n3", "\n6", 1);
    for (text, words) in [
        (cut, "a part of it is missing"),
        (&format!("{VARIABLES}<<<<<<< HEAD\n"), "only hexadecimal digits"),
        (&VARIABLES.replace("1.1", "1.0"), "is not in format 1.1 or 1.2"),
        (&altered, ""),
    ] {
        site(SAVE_TOKEN)
            .file("host_vars/a", text)
            .run(WITH_PASSWORD)
            .exits(2)
            .shows("host_vars/a")
            .shows(words);
    }
}

#[test]
fn the_password_may_come_from_a_program_the_environment_a_pipe_or_ansible_cfg() {
    let locked = || site(SAVE_TOKEN).file("host_vars/a", VARIABLES);
    let program = format!("#!/bin/sh\necho {PASSWORD}\n");
    locked().program_file("pass", &program).run(WITH_PASSWORD).exits(0);
    locked().env("ANSIBLE_VAULT_PASSWORD_FILE", "pass").run(&["--vault-password-file=other"]).exits(0);
    locked().bash("rollplay run site.play --vault-password-file <(sleep 0.1; cat pass)").exits(0);
    let config = "[defaults]\nvault_password_file = ../pass ; relative to this file\n";
    locked().file("etc/ansible.cfg", config).env("ANSIBLE_CONFIG", "etc").run(&[]).exits(0);

    let case = locked().file("ansible.cfg", "[defaults]\nvault_password_file=pass\n");
    case.run(&[]).exits(0);
    case.bash("chmod o+w . && rollplay run site.play").exits(2).shows("no password was given");
}

#[test]
fn a_resume_is_told_of_the_password_and_its_journal_holds_no_value() {
    let playbook =
        "input token: string\ncopy('out', content=token)\ncommand('cat out')\ncommand('test -e go')";
    let case = site(playbook).file("group_vars/all", VARIABLES);
    case.run(WITH_PASSWORD).exits(1).shows("--resume=").shows("--vault-password-file=pass");
    let case = case.file("go", "");
    case.run(&[WITH_PASSWORD, &["--resume"]].concat()).exits(0);
    case.bash("grep -rq site.play .state && ! grep -r -e planted -e sesame .state").exits(0);
}

#[test]
fn the_password_may_be_typed() {
    let case = site(SAVE_TOKEN).file("host_vars/a", VARIABLES);
    // `script` gives it a terminal, and `setsid` takes any away.
    case.bash(r#"script -qec "'$0' run site.play --ask-vault-pass" /dev/null < pass"#)
        .exits(0)
        .shows("Vault password:");
    assert_eq!(case.read("out"), "hunter2-planted");
    case.bash(r#"setsid -w "$0" run site.play -J"#).exits(2).shows("needs a terminal");
}

#[test]
fn a_password_that_cannot_be_had_is_explained_and_not_shown() {
    for (case, words) in [
        (site("").file("pass", " \n"), "the vault password from pass is empty"),
        (site("").program_file("pass", PASSWORD), "chmod -x"),
        (site("").program_file("pass", "#!/bin/sh\r\necho sesame\r\n"), "CRLF"),
        (site("").program_file("pass", "#!/bin/sh\necho sesame; exit 3"), "pass failed (exit status: 3)"),
        (site("").program_file("pass", "#!/bin/sh\nexec yes sesame"), "larger than the limit"),
        (site("").env("ANSIBLE_VAULT_PASSWORD_FILE", "gone"), "ANSIBLE_VAULT_PASSWORD_FILE names it"),
    ] {
        case.run(WITH_PASSWORD).exits(2).shows(words).hides("sesame");
    }
}

#[test]
fn check_goes_as_far_as_it_can_without_the_password() {
    let playbook = "input port: int\ninput token: int\nplay 'p' {\nhosts 'web'\ndebug([port, token])\n}";
    let case =
        site(playbook).file("group_vars/web/vault", VARIABLES).file("group_vars/web/plain", "port: many");
    let case = case.file("hosts", INVENTORY).env("ANSIBLE_VAULT_PASSWORD_FILE", "never-read");
    let check = |flags: &[&str]| case.rollplay(&[&["check", "site.play", "-i"], flags].concat());
    check(&["inventory.ini"])
        .exits(1)
        .shows("`many` is not an integer")
        .shows("was not checked")
        .hides("`token`");
    check(&["inventory.ini", "--vault-password-file=pass"])
        .shows("`token` for a")
        .hides("planted")
        .hides("not checked");
    check(&["hosts"]).exits(0).shows("hosts is encrypted").shows("was not checked");
}
