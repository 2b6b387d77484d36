//! What holds for every module that writes a file.

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::MetadataExt;

use rustix::fs::{FlockOperation, XattrFlags};
use serde_json::{Value, json};

use crate::builder::{Answer, merged};
use crate::host::Host;

/// Has each module turn `old` into `new` in `app.conf`, with these further arguments.
fn with_each_module(more: &Value, check: impl Fn(&mut Host, &str, Value)) {
    for (module, args) in [
        ("copy", json!({"dest": "app.conf", "content": "new\n"})),
        ("lineinfile", json!({"path": "app.conf", "regexp": "old", "line": "new"})),
        ("replace", json!({"path": "app.conf", "regexp": "old", "replace": "new"})),
    ] {
        let mut host = Host::new();
        host.write("app.conf", "old\n");
        check(&mut host, module, merged(args, more.clone()));
    }
}

#[test]
fn a_file_is_replaced_whole_and_keeps_its_attributes() {
    with_each_module(&json!({}), |host, module, args| {
        let path = host.path("app.conf");
        rustix::fs::setxattr(&path, "user.note", b"kept", XattrFlags::empty()).unwrap();
        host.chmod("app.conf", 0o4450);
        let mut reader = File::open(&path).unwrap();
        host.call(module, args).converges();

        let (mut seen, mut note) = (String::new(), [0; 4]);
        reader.read_to_string(&mut seen).unwrap();
        rustix::fs::getxattr(&path, "user.note", &mut note).unwrap();
        assert_eq!((seen.as_str(), host.read("app.conf").as_str()), ("old\n", "new\n"));
        assert_eq!((&note, host.mode("app.conf")), (b"kept", 0o4450));
        assert_eq!(host.list(), ["app.conf"]);
    });
}

#[test]
fn a_backup_is_as_private_and_as_old_as_its_file() {
    with_each_module(&json!({"backup": true, "mode": "0644"}), |host, module, args| {
        host.chmod("app.conf", 0o600);
        let modified = host.metadata("app.conf").modified().unwrap();
        let first = host.call(module, args.clone()).converges().text("backup_file").to_owned();
        assert!(first.starts_with("app.conf.") && first.ends_with('~'));
        assert_eq!((host.mode(&first), host.metadata(&first).modified().unwrap()), (0o600, modified));

        host.write("app.conf", "old too\n");
        host.call(module, args).changes();
        assert_eq!((host.read(&first), host.list().len()), ("old\n".into(), 3));
    });
}

#[test]
fn validation_sees_the_new_content_first() {
    let accepts = r#"sh -c 'grep -q new "$0" && grep -q old app.conf && [ "${0##*.}" = conf ]' %s"#;
    with_each_module(&json!({"validate": accepts}), |host, module, args| {
        host.call(module, args).converges();
    });
    for (validate, message) in [
        ("sh -c 'echo 100%% wrong >&2; exit 2' %s", "`validate` failed: sh exited with status 2: 100% wrong"),
        ("no-such-program %s", "cannot run no-such-program"),
        ("true", "must contain %s"),
    ] {
        with_each_module(&json!({"validate": validate, "backup": true}), |host, module, args| {
            host.call(module, args).refuses(message);
        });
    }
}

#[test]
fn owner_and_group_go_by_name_or_number() {
    let mut host = Host::new();
    host.write("f", "");
    let status = host.call("stat", json!({"path": "f"})).keeps().reply.fields;
    let found = host.metadata("f");
    let by_number = json!({"path": "f", "owner": found.uid().to_string(), "group": found.gid().to_string()});
    host.call("file", by_number).keeps();
    host.call("file", json!({"path": "f", "owner": status.get("pw_name"), "group": status.get("gr_name")}))
        .keeps();
    let given_away = host.call("file", json!({"path": "f", "owner": "54321"})).dry().changes();
    assert_eq!(given_away.diffs()[0].1, "owner: 54321\n");
}

#[test]
fn diffs_of_what_is_not_text() {
    let mut host = Host::new();
    let copy = json!({"dest": "f", "content": "text"});
    for (bytes, shown) in [
        (b"caf\xe9".to_vec(), r"caf\xe9"),
        (vec![0; 3], "(binary, 3 bytes, SHA-256 709e80c8"),
        (vec![b'x'; 2 << 20], "(2097152 bytes of old content, too large to show)"),
    ] {
        host.write("f", bytes);
        assert!(host.call("copy", copy.clone()).dry().changes().diffs()[0].0.starts_with(shown));
    }
    assert!(host.call("copy", copy).with(|request| request.diff = false).changes().diffs().is_empty());
}

#[test]
fn edits_by_several_agents_are_all_kept() {
    let first = Host::new();
    first.write("shared/list", "");
    first.symlink("link", "shared/list");
    let mut hosts = [first.neighbour(), first.neighbour(), first];
    let mut sent = Vec::new();
    for number in 0..45 {
        let args =
            json!({"path": if number % 3 == 0 { "link" } else { "shared/list" }, "line": number.to_string()});
        sent.push((number % 3, hosts[number % 3].call("lineinfile", args).send()));
    }
    for (index, id) in sent {
        Answer::from(hosts[index].outcome(id)).succeeded(true);
    }
    assert_eq!(fs::read_to_string(hosts[0].path("link")).unwrap().lines().count(), 45);
}

#[test]
fn the_wait_for_a_lock_can_time_out() {
    with_each_module(&json!({}), |host, module, args| {
        let directory = File::open(host.path("")).unwrap();
        rustix::fs::flock(&directory, FlockOperation::LockExclusive).unwrap();
        let call = host.call(module, args).with(|request| request.timeout_ms = Some(20));
        call.refuses("timed out after 20ms while another process held a lock on .");
    });
}

#[test]
fn a_diff_shows_that_a_private_key_changed_and_never_the_key() {
    use base64::prelude::{BASE64_STANDARD, Engine};

    let pem = |label: &str, body: &str| format!("-----BEGIN {label}-----\n{body}\n-----END {label}-----\n");
    let encoded = |label| move |body: &str| format!("data: {}\n", BASE64_STANDARD.encode(pem(label, body)));
    let forms: [&dyn Fn(&str) -> String; 7] = [
        &|body| pem("CERTIFICATE", "public") + &pem("EC PRIVATE KEY", body),
        &|body| pem("PGP PRIVATE KEY BLOCK", body).replace('\n', "\r\n  "),
        &|body| json!({"key": pem("PRIVATE KEY", body)}).to_string(),
        &|body| format!("-----BEGIN OPENSSH PRIVATE KEY-----\n{body}"),
        &|body| format!("AGE-SECRET-KEY-1{body}\n"),
        &|body| format!("PrivateKey = {body:A<43}=\n"),
        &encoded("RSA PRIVATE KEY"),
    ];
    let mut host = Host::new();
    for form in forms {
        host.write("f", form("OLDKEY"));
        let replaced = host.call("copy", json!({"dest": "f", "content": form("NEWKEY")})).converges();
        let (before, after) = replaced.diffs()[0];
        assert_eq!(before.replace("(private key, hidden)", "(new private key, hidden)"), after);
        assert!(before != after && !before.contains("OLDKEY") && !before.contains("LS0t"), "{before}");
    }

    let public = encoded("CERTIFICATE")("public");
    host.write("f", pem("PRIVATE KEY", "OLDKEY") + &public);
    let edited = host.call("lineinfile", json!({"path": "f", "line": "more"})).converges();
    let shown = pem("PRIVATE KEY", "(private key, hidden)") + &public;
    assert_eq!(edited.diffs(), [(&*shown, &*format!("{shown}more\n"))]);
}

/// An agent whose user cannot read the directory holds only this part of the lock.
#[test]
fn a_change_waits_for_an_agent_that_could_not_flock_the_directory() {
    use std::os::linux::net::SocketAddrExt;
    use std::os::unix::net::{SocketAddr, UnixDatagram};

    let mut host = Host::new();
    let name = format!("rollplay/lock/{}/{}", host.metadata(".").dev(), host.metadata(".").ino());
    let _held = UnixDatagram::bind_addr(&SocketAddr::from_abstract_name(name).unwrap()).unwrap();
    host.call("lineinfile", json!({"path": "f", "line": "a", "create": true}))
        .with(|request| request.timeout_ms = Some(100))
        .refuses("another process held a lock");
}
