//! Each kind of file, saved in each way that editors save them.

use crate::case::Case;
use crate::vault::{PASSWORD, VARIABLES, inline};

const PLAYBOOK: &str = r#"# Grüße
input greeting: string
play "Größe" {
  hosts "web"
  let text = """
    {{ greeting }}"""
  debug([text | trim, host.vars.port, host.vars.city, host.vars.extra])
    as "Zeigen"
  assert(host.vars.token == "hunter2-planted" and "planted" in host.vars.sealed)
}
"#;
const INI: &str = "# Büro\n[web]\nweb1 port=22\n\n[web:vars]\ngreeting=grüß dich\n";
const YAML: &str = "# Büro\nweb:\n  hosts:\n    web1:\n      port: 22\n  vars:\n    greeting: grüß dich\n";
const EXPECTED: &str = r#"["grüß dich",22,"東京",1.5]"#;

type Saving = fn(&str) -> Vec<u8>;

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

/// Each with the words of the refusal, if a file may be refused for it.
const WAYS: [(&str, Saving, Option<&str>); 11] = [
    ("a byte order mark", |text| format!("\u{feff}{text}").into(), None),
    ("CRLF", |text| text.replace('\n', "\r\n").into(), None),
    ("CR", |text| text.replace('\n', "\r").into(), None),
    ("trailing blanks", |text| text.replace('\n', " \t \n").into(), None),
    ("no final newline", |text| text.trim_end().into(), None),
    ("blank lines around it", |text| format!("\n\n{text}\n\n").into(), None),
    ("tabs", |text| text.replace("  ", "\t").replace(" port=", "\tport=").into(), Some("tabs")),
    ("UTF-16", |text| utf16(&format!("\u{feff}{text}"), u16::to_le_bytes), Some("UTF-16")),
    ("big-endian UTF-16", |text| utf16(&format!("\u{feff}{text}"), u16::to_be_bytes), Some("UTF-16")),
    ("UTF-16 without its mark", |text| utf16(text, u16::to_le_bytes), Some("UTF-16")),
    (
        "Latin-1",
        |text| text.chars().map(|letter| u8::try_from(letter).unwrap_or(0xbf)).collect(),
        Some("not UTF-8"),
    ),
];

fn assert_survives(name: &str, clean: &str) {
    // Decrypting is slow, so only the settings and the password are tried on a file that needs it.
    let token = if matches!(name, "pass" | "ansible.cfg") { VARIABLES } else { "token: hunter2-planted" };
    for (way, save, refusal) in WAYS {
        let case = Case::new(PLAYBOOK)
            .file("hosts", INI)
            .file("group_vars/web.yml", "city: 東京\n")
            .file("host_vars/web1", token)
            .file("group_vars/all", "sealed: planted")
            .file("extra.json", r#"{"extra": 1.5}"#)
            .file("pass", PASSWORD)
            .file("ansible.cfg", "[defaults]\ninventory = hosts\nvault_password_file = pass\n")
            .file("limit", "web1")
            .file(name, save(clean));
        let ran = case.json(&["-e", "@extra.json", "-l", "@limit"]);
        let is_same = ran.code == Some(0) && ran.said("web1") == [EXPECTED];
        let is_explained = ran.code == Some(2) && refusal.is_some_and(|words| ran.stderr.contains(words));
        assert!(is_same || is_explained && ran.stderr.contains(name), "{name} with {way}:\n{}", ran.all());
    }
}

#[test]
fn playbooks() {
    assert_survives("site.play", PLAYBOOK);
}

#[test]
fn inventories() {
    assert_survives("hosts", INI);
    assert_survives("hosts", YAML);
    assert_survives("limit", "# Büro\nweb1\n");
}

#[test]
fn files_of_variables() {
    assert_survives("group_vars/web.yml", "---\ncity: 東京\nothers:\n  - Köln\n");
    assert_survives("extra.json", "{\n  \"extra\": 1.5,\n  \"city\": \"東京\"\n}\n");
}

#[test]
fn encrypted_files_and_values() {
    assert_survives("host_vars/web1", VARIABLES);
    assert_survives("group_vars/all", &format!("{}\n", inline("sealed", VARIABLES).trim_end()));
}

#[test]
fn passwords_and_settings() {
    assert_survives("pass", &format!("{PASSWORD}\n"));
    assert_survives("ansible.cfg", "# Büro\n[defaults]\n  inventory = hosts\n  vault_password_file = pass\n");
}
