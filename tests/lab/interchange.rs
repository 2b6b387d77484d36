//! Files that rollplay and the real Ansible hand each other. No host is booted.
#![allow(clippy::unwrap_used)]

use std::fs;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::differential::ansible;
use crate::harness::Output;

struct Directory(TempDir);

impl Directory {
    fn with(files: &[(&str, &str)]) -> Self {
        let directory = TempDir::new().unwrap();
        for (name, content) in files {
            fs::write(directory.path().join(name), content).unwrap();
        }
        Self(directory)
    }

    /// What `rollplay WORDS` or `ansible-WORDS` prints.
    fn run(&self, program: &str, words: &str) -> String {
        let words: Vec<_> = words.split(' ').collect();
        let (mut command, words) = match program {
            "rollplay" => (Command::new(env!("CARGO_BIN_EXE_rollplay")), &words[..]),
            _ => (ansible::command(&format!("ansible-{}", words[0])), &words[1..]),
        };
        Output::of(command.args(words).current_dir(self.0.path())).exits(0).stdout
    }
}

#[test]
fn each_reads_the_vault_files_that_the_other_writes() {
    // A whole number of blocks, which takes a block of padding.
    let plain = "key: 0123456789\n";
    let directory = Directory::with(&[("one", "first\n"), ("two", "second\n"), ("file", plain)]);
    directory.run("ansible", "vault encrypt file --vault-id prod@one");
    directory.run("rollplay", "vault rekey file --vault-password-file one --new-vault-password-file two");
    let rekeyed = fs::read_to_string(directory.0.path().join("file")).unwrap();
    assert!(rekeyed.starts_with("$ANSIBLE_VAULT;1.2;AES256;prod\n"), "{rekeyed}");
    directory.run("ansible", "vault decrypt file --vault-password-file two");
    directory.run("rollplay", "vault encrypt file --vault-password-file one");
    assert_eq!(directory.run("ansible", "vault decrypt file --output - --vault-password-file one"), plain);

    let value = directory.run("rollplay", "vault encrypt-string hidden -n word --vault-password-file one");
    let playbook = "- {hosts: localhost, gather_facts: false, tasks: [{assert: {that: word == 'hidden'}}]}";
    let directory = Directory::with(&[("one", "first"), ("vars.yml", &value), ("site.yml", playbook)]);
    directory.run("ansible", "playbook site.yml -e @vars.yml --vault-password-file one");
}

#[test]
fn both_list_an_inventory_alike() {
    let hosts =
        "solo\n[web]\nw2 port=1\nw1\n[db]\nd1\nw1\n[empty]\n[prod:children]\ndb\nweb\n[prod:vars]\nport=2\n";
    let directory = Directory::with(&[("hosts", hosts)]);
    let both = |words| ["rollplay", "ansible"].map(|program| directory.run(program, words));
    let [ours, theirs] = both("inventory -i hosts --graph");
    assert_eq!(ours, theirs);

    let [ours, theirs] = both("inventory -i hosts --list");
    fs::write(directory.0.path().join("saved.json"), &theirs).unwrap();
    let reread = directory.run("rollplay", "inventory -i saved.json --list");
    let [ours, mut theirs, reread] =
        [ours, theirs, reread].map(|text| serde_json::from_str::<Value>(&text).unwrap());
    theirs["_meta"].as_object_mut().unwrap().remove("profile");
    assert_eq!((&ours, &reread), (&theirs, &theirs));
}
