//! `stat`, `slurp` and `fetch`.

use std::fs::File;

use serde_json::json;

use crate::builder::{large, sha256};
use crate::host::Host;

#[test]
fn stat_of_a_file() {
    let mut host = Host::new();
    host.write("f", "abc");
    host.call("stat", json!({"path": "~/f"})).keeps().has(json!({
        "exists": true, "path": host.path("f"), "isreg": true, "isdir": false, "mode": "0644", "size": 3,
        "wusr": true, "woth": false, "executable": false, "lnk_target": null,
        "checksum": "a9993e364706816aba3e25717850c26c9cd0d89d",
    }));
    let md5 = json!({"path": "f", "checksum_algorithm": "md5"});
    host.call("stat", md5).keeps().has(json!({"checksum": "900150983cd24fb0d6963f7d28e17f72"}));
    host.call("stat", json!({"path": "f", "get_checksum": false})).keeps().has(json!({"checksum": null}));
    for path in ["gone", "f/below", "", "~no-such-user/f"] {
        let absent = host.call("stat", json!({"path": path})).keeps();
        assert_eq!(json!(absent.reply.fields), json!({"exists": false}));
    }
}

#[test]
fn stat_of_links_and_pipes() {
    let mut host = Host::new();
    host.fifo("pipe");
    host.symlink("near", "pipe");
    host.symlink("far", "./near");
    host.symlink("dangling", "a/../gone");
    host.symlink("loop", "loop");
    let mut stat = |path, follow| host.call("stat", json!({"path": path, "follow": follow})).keeps();
    let far = stat("far", false).has(json!({"islnk": true, "lnk_target": "./near"}));
    stat("far", true).has(json!({"isfifo": true, "checksum": null}));
    stat("dangling", true).has(json!({"exists": false}));
    stat("loop", false).has(json!({"exists": true, "lnk_source": null}));
    stat("dangling", false).has(json!({"lnk_source": host.path("gone")}));
    far.has(json!({"lnk_source": host.path("pipe")}));
}

#[test]
fn slurp() {
    let mut host = Host::new();
    host.write("text", "é\n");
    host.write("bytes", b"\xff");
    host.fifo("pipe");
    File::create(host.path("huge")).unwrap().set_len(17 << 20).unwrap();
    host.call("slurp", json!({"src": "text"})).keeps().has(json!({"content": "w6kK", "text": "é\n"}));
    host.call("slurp", json!({"src": "bytes"})).keeps().has(json!({"content": "/w==", "text": null}));
    assert!(
        host.call("slurp", json!({"src": "/proc/self/status"})).keeps().text("text").starts_with("Name:")
    );
    host.call("slurp", json!({"src": "gone"})).refuses("gone does not exist");
    host.call("slurp", json!({"src": "pipe"})).refuses("not a regular file");
    host.call("slurp", json!({"src": "huge"})).refuses("the limit is 16 MiB");
}

#[test]
fn fetch_sends_only_what_the_controller_lacks() {
    let mut host = Host::new();
    let args = json!({"src": "f", "dest": "backups"});
    for bytes in [large(), Vec::new()] {
        host.write("f", &bytes);
        for held in [None, Some(sha256(b"other"))] {
            let sent = host.call("fetch", args.clone()).with(|request| request.local_sha256 = held).changes();
            assert!(sent.chunks.concat() == bytes);
            assert_eq!(sent.chunks.iter().position(Vec::is_empty), Some(sent.chunks.len() - 1));
            sent.has(json!({"sha256": sha256(&bytes), "size": bytes.len()}));
        }
        assert!(host.call("fetch", args.clone()).dry().changes().chunks.is_empty());
        let same =
            host.call("fetch", args.clone()).with(|request| request.local_sha256 = Some(sha256(&bytes)));
        assert!(same.keeps().chunks.is_empty());
    }
}

#[test]
fn fetch_of_what_is_not_a_file() {
    let mut host = Host::new();
    host.call("fetch", json!({"src": "gone", "dest": "d"})).refuses("gone does not exist");
    host.call("fetch", json!({"src": ".", "dest": "d"})).refuses("is a directory");
    let tolerant = json!({"src": "gone", "dest": "d", "fail_on_missing": false});
    assert!(host.call("fetch", tolerant).keeps().has(json!({"checksum": null})).chunks.is_empty());
}
