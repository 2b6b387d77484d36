//! Where `copy` and `template` put things, and how content travels.

use std::fs;

use rollplay_agent::protocol::{FromAgent, TRANSFER_PROGRESS_INTERVAL, ToAgent, Transferred};
use serde_json::json;

use crate::builder::{Answer, large, sha256};
use crate::host::Host;

#[test]
fn content_then_attributes() {
    let mut host = Host::new();
    let created = host.call("copy", json!({"dest": "~/-f", "content": "a\n"})).converges();
    assert_eq!(created.diffs(), [("", "a\n")]);
    created.has(json!({"dest": host.path("-f"), "mode": "0644", "size": 2, "sha256": sha256(b"a\n")}));

    let changed = host.call("copy", json!({"dest": "-f", "content": "b\n", "mode": "0600"})).converges();
    assert_eq!(changed.diffs(), [("a\n", "b\n"), ("mode: 0644\n", "mode: 0600\n")]);
    let chmodded = host.call("copy", json!({"dest": "-f", "content": "b\n", "mode": "g+r"})).converges();
    assert_eq!(chmodded.diffs(), [("mode: 0600\n", "mode: 0640\n")]);

    host.call("copy", json!({"dest": "-f", "content": "c", "force": false, "mode": "0777"})).keeps();
    host.call("copy", json!({"dest": "empty", "content": "", "force": false})).converges();
    assert_eq!((host.read("-f"), host.list()), ("b\n".into(), vec!["-f".into(), "empty".into()]));
}

#[test]
fn bad_destinations_and_arguments() {
    let mut host = Host::new();
    host.write("dir/file", "");
    host.fifo("pipe");
    for (args, message) in [
        (json!({"dest": "nowhere/f"}), "the directory nowhere does not exist"),
        (json!({"dest": "dir/file/f"}), "dir/file is a regular file, not a directory"),
        (json!({"dest": "dir"}), "must name the file"),
        (json!({"dest": "new/"}), "must name the file"),
        (json!({"dest": "pipe"}), "not a regular file"),
        (json!({"dest": ""}), "`dest` is empty"),
        (json!({"dest": "f", "mode": "0999"}), "`0999` is not a mode"),
        (json!({"dest": "f", "mode": "preserve"}), "needs a `src`"),
        (json!({"dest": "f", "owner": "no such user"}), "the host has no user `no such user`"),
        (json!({"dest": "f", "group": "--help"}), "the host has no group `--help`"),
        (json!({"dest": "f", "src": "g"}), "either `src` or `content`"),
    ] {
        for dry in [true, false] {
            let call = host.call("copy", args.clone()).with(|request| {
                request.dry = dry;
                request.args.insert("content".into(), "text".into());
            });
            call.refuses(message);
        }
    }
}

#[test]
fn a_large_file_is_sent_once() {
    let (mut host, bytes) = (Host::new(), large());
    let args =
        json!({"dest": "new/dir/", "src": "files/big.bin", "mode": "preserve", "directory_mode": "0750"});
    assert_eq!(host.call("copy", args.clone()).upload("", 0o700, Some(&bytes)).dry().changes().needs, 0);
    let answer = host.call("copy", args).upload("", 0o700, Some(&bytes)).converges();
    assert_eq!((answer.needs, answer.text("dest")), (1, "new/dir/big.bin"));
    assert!(fs::read(host.path("new/dir/big.bin")).unwrap() == bytes);
    assert_eq!(["new", "new/dir", "new/dir/big.bin"].map(|name| host.mode(name)), [0o750, 0o750, 0o700]);
}

#[test]
fn text_that_comes_in_chunks_has_a_diff() {
    let text = "line\n".repeat(40_000);
    let mut host = Host::new();
    let call = host.call("template", json!({"dest": "out", "src": "in.j2"}));
    let answer = call.upload("", 0o600, Some(text.as_bytes())).converges().has(json!({"mode": "0644"}));
    assert!(answer.needs == 1 && answer.diffs() == [("", text.as_str())]);
}

#[test]
fn an_upload_with_other_bytes_than_were_announced_is_refused() {
    let mut host = Host::new();
    let id = host
        .call("copy", json!({"dest": "out", "src": "in"}))
        .upload("", 0o644, Some(&vec![1; 200_000]))
        .send();
    assert!(matches!(host.receive(), FromAgent::Need(..)));
    host.send(&ToAgent::Chunk(id, vec![2; 200_000]));
    host.send(&ToAgent::Chunk(id, vec![]));
    Answer::from(host.outcome(id)).failed("changed while it was read");
    assert!(!host.exists("out"));
}

#[test]
fn an_upload_that_breaks_off_leaves_nothing() {
    type Break = fn(&mut Host, u64);
    let breaks: [(Break, &str); 3] = [
        (|host, id| host.send(&ToAgent::Chunk(id, Vec::new())), "changed while it was read"),
        (|host, _| host.send(&ToAgent::Kill(0)), "interrupted"),
        (|host, _| host.hang_up(), "the controller went away"),
    ];
    for (break_off, message) in breaks {
        let mut host = Host::new();
        host.write("f", "old");
        let id = host.call("copy", json!({"dest": "f", "src": "f"})).upload("", 0o644, Some(&large())).send();
        assert!(matches!(host.receive(), FromAgent::Need(_, indices) if indices == [0]));
        host.send(&ToAgent::Chunk(id, b"part".to_vec()));
        // The directory is not locked while content is awaited.
        host.call("file", json!({"path": "f"})).lane(1).keeps();
        break_off(&mut host, id);
        Answer::from(host.outcome(id)).failed(message);
        assert_eq!((host.read("f"), host.list()), ("old".into(), vec!["f".into()]));
    }
}

#[test]
fn chunks_for_a_request_that_timed_out_are_dropped() {
    let mut host = Host::new();
    let call = host.call("copy", json!({"dest": "f", "src": "f"})).upload("", 0o644, Some(&large()));
    let id = call.with(|request| request.timeout_ms = Some(20)).send();
    let outcome = std::iter::repeat_with(|| host.receive()).find_map(|message| match message {
        FromAgent::Done(_, outcome) => Some(outcome),
        _ => None,
    });
    Answer::from(outcome.unwrap()).failed("timed out");
    for _ in 0..50 {
        host.send(&ToAgent::Chunk(id, b"late".to_vec()));
    }
    host.call("stat", json!({"path": "f"})).keeps().has(json!({"exists": false}));
}

#[test]
fn the_files_of_a_tree_that_differ_come_in_one_stream() {
    let mut host = Host::new();
    host.write("out/same", "same");
    host.write("out/other", "old");
    let call = host.call("copy", json!({"dest": "out", "src": "d/"})).with(|request| request.diff = false);
    let call = call.upload("", 0o755, None).offer("same", b"same").offer("other", b"new").offer("empty", b"");
    let call =
        call.upload("inline", 0o644, Some(b"inline")).offer("large", &large()).upload("sub", 0o755, None);
    let call = (0..50)
        .fold(call, |call, number| call.offer(&format!("sub/{number}"), number.to_string().as_bytes()));
    assert_eq!(call.converges().needs, 1);
    let read =
        ["same", "other", "empty", "inline", "sub/0", "sub/49"].map(|name| host.read(&format!("out/{name}")));
    assert_eq!(read, ["same", "new", "", "inline", "0", "49"]);
    assert!(fs::read(host.path("out/large")).unwrap() == large());
    assert_eq!((host.list().len(), host.mode("out/sub/7")), (57, 0o644));
}

#[test]
fn a_tree_whose_stream_breaks_off_has_no_partial_file() {
    let mut host = Host::new();
    host.write("out/0", "old");
    let call = host.call("copy", json!({"dest": "out", "src": "d/"})).upload("", 0o755, None);
    let id = (0..20).fold(call, |call, number| call.offer(&number.to_string(), b"new")).send();
    assert!(matches!(host.receive(), FromAgent::Need(..)));
    host.send(&ToAgent::Chunk(id, b"newnewn".to_vec()));
    host.hang_up();
    Answer::from(host.outcome(id)).failed("the controller went away");
    assert_eq!((host.read("out/0"), host.list().len()), ("old".into(), 2));
}

#[test]
fn a_slow_upload_tells_how_far_it_has_come() {
    let mut host = Host::new();
    let id = host.call("copy", json!({"dest": "f", "src": "f"})).offer("", b"abc").send();
    assert!(matches!(host.receive(), FromAgent::Need(..)));
    std::thread::sleep(TRANSFER_PROGRESS_INTERVAL);
    host.send(&ToAgent::Chunk(id, b"ab".to_vec()));
    assert!(matches!(
        host.receive_any(),
        FromAgent::Transferred(_, Transferred { bytes: 2, total: Some(3) })
    ));
}

#[test]
fn a_trailing_slash_copies_only_the_contents() {
    for (src, root) in [("files/app", "out/app"), ("files/app/", "out"), ("files/app/.", "out")] {
        let mut host = Host::new();
        let call =
            host.call("copy", json!({"dest": "out", "src": src, "mode": "0600"})).upload("", 0o700, None);
        let call =
            call.upload("empty", 0o700, None).upload("sub", 0o700, None).upload("sub/f", 0o644, Some(b"x"));
        call.converges().has(json!({"dest": root}));
        assert_eq!(host.read(&format!("{root}/sub/f")), "x");
        assert_eq!(["sub/f", "empty"].map(|name| host.mode(&format!("{root}/{name}"))), [0o600, 0o755]);
    }
}

#[test]
fn an_upload_stays_under_dest() {
    let mut host = Host::new();
    let call = host.call("copy", json!({"dest": "out", "src": "d/"})).upload("", 0o755, None);
    call.upload("../f", 0o644, Some(b"")).refuses("outside `dest`");
}

#[test]
fn a_source_on_the_host() {
    let mut host = Host::new();
    host.write("app/bin/run", "#!");
    host.chmod("app/bin/run", 0o750);
    host.symlink("app/link", "bin/run");
    let remote = |src: &str, dest: &str| json!({"src": src, "dest": dest, "remote_src": true, "mode": "preserve", "local_follow": true});
    host.call("copy", remote("app", "out")).converges();
    assert_eq!((host.read("out/app/link"), host.mode("out/app/link")), ("#!".into(), 0o750));
    host.call("copy", remote("app/bin/run", "out")).converges().has(json!({"dest": "out/run"}));
    host.call("copy", remote("app/bin/run", "app/bin/run")).keeps();

    host.call("copy", json!({"src": "app/", "dest": "twin", "remote_src": true})).converges();
    assert!(host.metadata("twin/link").is_symlink() && host.mode("twin/bin/run") == 0o750);

    host.call("copy", remote("gone", "out")).refuses("gone does not exist");
    host.call("copy", remote("app", "app/bin")).refuses("into itself");
    host.symlink("app/bin/up", "..");
    host.call("copy", remote("app", "out")).refuses("links to a directory that holds it");
}

#[test]
fn a_link_is_replaced_unless_it_is_followed() {
    let mut host = Host::new();
    host.write("real", "old");
    host.chmod("real", 0o600);
    host.symlink("link", "real");
    host.call("copy", json!({"dest": "link", "content": "followed", "follow": true})).converges();
    assert!(host.metadata("link").is_symlink());
    host.call("copy", json!({"dest": "link", "content": "own"})).converges();
    assert_eq!(
        (host.read("real"), host.read("link"), host.mode("link")),
        ("followed".into(), "own".into(), 0o600)
    );
}
