//! The settings of `ansible.cfg` and `ANSIBLE_*`. A stand-in for ssh notes its arguments, and connects to nothing.

use crate::case::Case;

const CONFIG: &str = r#"
[defaults]
remote_user = ops
remote_port: 2222
private_key_file = keys/id
timeout = 45
host_key_checking = False
[ssh_connection]
ssh_args = -C ; compressed
  -o ProxyCommand="jump %h" ; through the bastion
"#;

fn ssh_arguments(case: &Case, flags: &[&str]) -> String {
    case.run(flags).exits(1);
    case.read("asked").replace('\n', "|")
}

#[test]
fn the_inventory_wins_over_flags_the_environment_and_the_file_in_that_order() {
    let case = Case::new("play 'p' {\nhosts 'all'\ncommand('true')\n}")
        .program_file("bin/ssh", "#!/bin/sh\nprintf '%s\\n' \"$@\" >asked; exit 255")
        .file("inventory.ini", "127.0.0.1")
        .file("ansible.cfg", CONFIG);
    let path = format!("{}:{}", case.path("bin").display(), std::env::var("PATH").unwrap());
    let case = case.env("PATH", &path);
    let expected = "-p|2222|-l|ops|-i|keys/id|-C|-o|ProxyCommand=jump %h|-o|ConnectTimeout=45|-o|StrictHostKeyChecking=no|";
    let asked = ssh_arguments(&case, &[]);
    assert!(asked.contains(expected), "{asked}");

    let case = case.env("ANSIBLE_REMOTE_USER", "env").env("ANSIBLE_HOST_KEY_CHECKING", "yes");
    let asked = ssh_arguments(&case, &[]);
    assert!(asked.contains("-l|env|") && !asked.contains("StrictHost"), "{asked}");
    assert!(ssh_arguments(&case, &["-u", "flag"]).contains("-l|flag|"));
    let case = case.file("inventory.ini", "127.0.0.1 ansible_user=own ansible_ssh_args=-4");
    assert!(ssh_arguments(&case, &["-u", "flag"]).contains("-l|own|-i|keys/id|-4|-o|ConnectTimeout"));
}

#[test]
fn forks_hold() {
    let case = Case::new("play 'p' {\nhosts 'all'\nshell('mkdir busy && sleep 0.2 && rmdir busy')\n}")
        .file("hosts", "a\nb\nc")
        .env("ANSIBLE_INVENTORY", "hosts");
    case.file("ansible.cfg", "[defaults]\nforks = 1\ntransport = local")
        .run(&[])
        .exits(0)
        .shows("c  changed");
}

#[test]
fn a_bad_value_is_refused_and_a_setting_that_is_not_followed_is_named() {
    let with = |config: &str| Case::new("debug(1)").file("ansible.cfg", config);
    with("[defaults]\nforks = 0").run(&[]).exits(2).shows("`forks` under [defaults] in ansible.cfg must be");
    with("[defaults\nforks = 1").run(&[]).exits(2).shows("cannot read ansible.cfg: line 1");
    with("").env("ANSIBLE_BECOME", "maybe").run(&[]).exits(2).shows("ANSIBLE_BECOME must be true or false");
    with("[ssh_connection]\nssh_args = -o 'a").run(&[]).exits(2).shows("unclosed quote");

    let case = with("[defaults]\nhash_behaviour = merge\nforce_handlers = no\nnocows = 1")
        .env("ANSIBLE_SKIP_TAGS", "x");
    let ran = case.run(&[]);
    ran.exits(0)
        .shows("not follow `hash_behaviour`")
        .shows("not follow ANSIBLE_SKIP_TAGS")
        .hides("force")
        .hides("cows");
    with("[defaults]\nforks = 0")
        .bash("chmod o+w . && rollplay run site.play")
        .exits(0)
        .shows("anyone can write");
}
