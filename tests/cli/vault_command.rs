//! `rollplay vault`. The lab holds its files against the real ansible-vault.

use crate::case::{Case, Ran};

const PLAIN: &str = "token: hunter2-planted\n";

fn case() -> Case {
    Case::new("input token: string\ncopy('out', content=token)")
        .file("pass", "first\n")
        .file("new", "second\n")
        .file("a.yml", PLAIN)
}

fn vault(case: &Case, words: &str) -> Ran {
    case.bash(&format!("rollplay vault {words} --vault-password-file pass"))
}

#[test]
fn a_file_goes_through_every_action_and_stays_private() {
    let case = case().file("empty", "");
    case.bash("ln -s a.yml link").exits(0);
    vault(&case, "encrypt link empty").exits(0);
    assert!(case.read("a.yml").starts_with("$ANSIBLE_VAULT;1.1;AES256\n"));
    case.bash("stat -c '%a %F' a.yml link").shows("600 regular file\n777 symbolic link");
    assert_eq!(vault(&case, "view a.yml empty").exits(0).all(), PLAIN);
    case.run(&["-e", "@a.yml", "--vault-password-file=pass"]).exits(0);
    assert_eq!(case.read("out"), "hunter2-planted");

    vault(&case, "rekey a.yml --new-vault-password-file new").exits(0);
    vault(&case, "view a.yml").exits(2).shows("no password from pass opens it");
    case.bash("ANSIBLE_VAULT_PASSWORD_FILE=new rollplay vault decrypt a.yml; stat -c %a a.yml").shows("600");
    assert_eq!(case.read("a.yml"), PLAIN);
}

#[test]
fn one_bad_file_leaves_all_as_they_were() {
    let case = case().file("b.yml", PLAIN).file("blank", "\n");
    vault(&case, "encrypt b.yml").exits(0);
    let encrypted = case.read("b.yml");
    for (words, why) in [
        ("encrypt a.yml b.yml", "b.yml is already encrypted"),
        ("encrypt a.yml gone", "gone"),
        ("encrypt a.yml /dev/null", "not a regular file"),
        ("encrypt a.yml --vault-password-file new", "several vault passwords"),
        ("decrypt b.yml a.yml", "a.yml is not encrypted"),
        ("rekey b.yml --new-vault-password-file blank", "is empty"),
        ("encrypt-string ''", "is empty"),
    ] {
        vault(&case, words).exits(2).shows(why);
        assert_eq!((case.read("a.yml"), case.read("b.yml")), (PLAIN.into(), encrypted.clone()));
    }
    case.bash("ln a.yml twin; ls -A").exits(0).hides(".rollplay-");
    vault(&case, "encrypt a.yml").exits(2).shows("hard links");
}

#[test]
fn an_edit_leaves_no_plain_text_behind() {
    let editor = "#!/bin/sh\necho \"$2\" >seen; stat -c %a \"${2%/*}\"; echo \"$1\" >>\"$2\"; eval \"$THEN\"";
    let case = case().program_file("editor", editor).env("EDITOR", "./editor more");
    vault(&case, "encrypt a.yml").exits(0);
    let edit = |then: &str| {
        let ran = case.bash(&format!("THEN='{then}' rollplay vault edit a.yml --vault-password-file pass"));
        assert!(!std::path::Path::new(case.read("seen").trim()).parent().unwrap().exists());
        ran
    };
    edit("").exits(0).shows("700");
    edit("exit 1").exits(2).shows("a.yml is unchanged");
    assert_eq!(vault(&case, "view a.yml").all(), format!("{PLAIN}more\n"));

    edit("echo >>a.yml").exits(2).shows("changed while it was being edited");
    assert_eq!(vault(&case, "view a.yml.*.orig").all(), format!("{PLAIN}more\nmore\n"));
    vault(&case, "edit fresh.yml").exits(0);
    assert_eq!(vault(&case, "view fresh.yml").all(), "more\n");
}

#[test]
fn an_encrypted_string_is_a_variable() {
    let case = case();
    for words in
        ["encrypt-string -n token 'two words'", "encrypt_string --name token < <(printf 'two words')"]
    {
        vault(&case, &format!("{words} >vars.yml")).exits(0);
        case.run(&["-e", "@vars.yml", "--vault-password-file=pass"]).exits(0);
        assert_eq!(case.read("out"), "two words");
    }
}

#[test]
fn a_new_password_is_typed_twice() {
    let case = case();
    let encrypt = |again| case.typing("vault encrypt a.yml", &[("password: ", "first"), ("again: ", again)]);
    encrypt("frist").exits(2).shows("differ");
    encrypt("first").exits(0);
    case.typing("vault view a.yml", &[("password: ", "first")]).exits(0).shows("hunter2-planted");
}
