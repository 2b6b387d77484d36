//! `file` and `tempfile`.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::process::Command;

use serde_json::json;

use crate::builder::Answer;
use crate::host::Host;

#[test]
fn a_directory_and_its_new_parents_get_the_mode() {
    let mut host = Host::new();
    host.write("old/f", "");
    host.chmod("old", 0o755);
    let made =
        host.call("file", json!({"path": "old/a/b/", "state": "directory", "mode": "g+w,o-rx"})).converges();
    assert_eq!(made.diffs(), [("state: absent\n", "state: directory\n")]);
    made.has(json!({"path": "old/a/b", "state": "directory", "mode": "0770"}));
    assert_eq!(["old", "old/a", "old/a/b"].map(|name| host.mode(name)), [0o755, 0o770, 0o770]);

    host.symlink("link", "old");
    host.call("file", json!({"path": "link", "state": "directory"})).keeps();
    for path in ["old/f", "old/f/below"] {
        host.call("file", json!({"path": path, "state": "directory"}))
            .dry()
            .refuses("old/f is a regular file");
    }
}

#[test]
fn symbolic_modes_agree_with_chmod() {
    let mut host = Host::new();
    let modes = "u=rw,g=r,o= a+X go-rwx u+s,g+s,+t +w =r o=u g=o,u-w+x a=rX ug=rwx,o-r -w a-x,u+X 600 04711";
    for (mode, start) in modes.split(' ').flat_map(|mode| [(mode, 0o640), (mode, 0o766)]) {
        for name in ["ours", "theirs"] {
            host.write(name, "");
            host.chmod(name, start);
        }
        let mut chmod = Command::new("sh");
        chmod
            .args(["-c", r#"umask 022; chmod -- "$0" theirs"#, mode])
            .current_dir(host.path(""))
            .output()
            .unwrap();
        let call = host.call("file", json!({"path": "ours", "mode": mode}));
        let id = call.send();
        Answer::from(host.outcome(id)).succeeded(host.mode("theirs") != start);
        assert_eq!(host.mode("ours"), host.mode("theirs"), "{mode} on {start:o}");
        host.chmod("ours", 0o644);
        host.chmod("theirs", 0o644);
    }
    for mode in ["", "u", "u+q", "z=r", "u+r,", "8", "17777", "preserve"] {
        host.call("file", json!({"path": "ours", "mode": mode})).refuses("is not a mode");
    }
}

#[test]
fn recursion_does_not_leave_through_links() {
    let mut host = Host::new();
    host.write("tree/sub/f", "");
    host.write("outside", "");
    host.symlink("tree/link", "../outside");
    host.call("file", json!({"path": "tree", "recurse": true, "mode": "u=rwX,go="})).converges();
    let modes = ["tree", "tree/sub", "tree/sub/f", "outside"].map(|name| host.mode(name));
    assert_eq!(modes, [0o700, 0o700, 0o600, 0o644]);
    host.call("file", json!({"path": "outside", "state": "file", "recurse": true}))
        .refuses("`recurse` needs");
}

#[test]
fn state_file_creates_nothing() {
    let mut host = Host::new();
    host.call("file", json!({"path": "f"})).refuses("f does not exist");
    host.call("file", json!({"path": "~", "state": "file"})).refuses("is a directory, not a file");
    host.call("file", json!({"path": "~"})).keeps().has(json!({"state": "directory"}));
}

#[test]
fn touch_changes_every_time_unless_the_times_are_fixed() {
    let mut host = Host::new();
    let touch = |time| json!({"path": "f", "state": "touch", "mode": "0664", "modification_time": time, "access_time": time});
    host.call("file", touch("preserve")).converges().has(json!({"state": "file", "mode": "0664"}));
    host.write("f", "kept");
    host.call("file", touch("200106151200.00")).converges();
    let year_2002 = 1_009_843_200;
    assert!(host.metadata("f").mtime() < year_2002);
    host.call("file", json!({"path": "f", "state": "touch"})).changes();
    assert!(host.metadata("f").mtime() > year_2002 && host.read("f") == "kept");
    host.call("file", touch("noon")).refuses("must be now, preserve or a time");
}

#[test]
fn absent_removes_a_tree_but_not_what_a_link_points_to() {
    let mut host = Host::new();
    host.write("kept/f", "");
    host.write("tree/sub/f", "");
    host.symlink("tree/link", "../kept");
    host.symlink("link", "kept");
    host.symlink("dangling", "nowhere");
    for path in ["tree", "link/", "dangling"] {
        host.call("file", json!({"path": path, "state": "absent"}))
            .converges()
            .has(json!({"state": "absent"}));
    }
    assert_eq!(host.list(), ["kept", "kept/f"]);
}

/// In a dry run, so that a broken guard fails the test and does no more.
#[test]
fn absent_refuses_a_path_without_a_name() {
    let mut host = Host::new();
    host.call("file", json!({"path": "", "state": "absent"})).dry().refuses("`path` is empty");
    for path in ["/", "//", "/.", ".", "./", "..", "a/..", "~/."] {
        host.call("file", json!({"path": path, "state": "absent"})).dry().refuses("refusing to remove");
    }
}

#[test]
fn symbolic_links() {
    let mut host = Host::new();
    host.write("d/one", "1");
    host.write("d/two", "2");
    let link = |path: &str, src: &str, force: bool| json!({"path": path, "src": src, "state": "link", "force": force});
    host.call("file", link("d/link", "one", false)).converges().has(json!({"state": "link"}));
    let moved = host.call("file", link("d/link", "two", false)).converges();
    assert_eq!(moved.diffs(), [("state: link to one\n", "state: link to two\n")]);
    host.call("file", json!({"path": "d/link", "mode": "0600", "follow": false})).keeps();
    host.call("file", json!({"path": "d/link", "mode": "0600"})).converges();
    assert_eq!(host.mode("d/two"), 0o600);

    host.call("file", link("d/new", "gone", false)).refuses("d/gone does not exist");
    host.call("file", link("d/one", "two", false)).refuses("set force=true");
    host.call("file", link("d/two", "link", true)).refuses("would point to itself");
    host.call("file", link("d", "/", true)).refuses("not empty");
    fs::create_dir(host.path("d/empty")).unwrap();
    for path in ["d/new", "d/one", "d/empty"] {
        host.call("file", link(path, "gone", true)).converges();
        assert_eq!(fs::read_link(host.path(path)).unwrap().to_str(), Some("gone"));
    }
}

#[test]
fn hard_links() {
    let mut host = Host::new();
    host.write("one", "1");
    host.write("two", "2");
    let hard = |path: &str, src: &str, force: bool| json!({"path": path, "src": src, "state": "hard", "force": force});
    host.call("file", hard("new", "one", false)).converges();
    host.call("file", hard("two", "one", false)).refuses("set force=true");
    host.call("file", hard("two", "gone", true)).refuses("gone does not exist");
    host.call("file", hard("two", "one", true)).converges();
    assert_eq!((host.metadata("one").nlink(), host.list().len()), (3, 3));
    host.write("d/f", "");
    host.call("file", hard("d", "one", false)).converges().has(json!({"path": "d/one"}));
}

#[test]
fn temporary_files_are_private_and_stay() {
    let mut host = Host::new();
    assert!(host.call("tempfile", json!({"path": "~"})).dry().changes().reply.unknown);
    assert!(host.list().is_empty());
    let file = host.call("tempfile", json!({"path": ".", "prefix": "a", "suffix": ".z"})).changes();
    let name = file.text("path").rsplit_once('/').unwrap().1;
    assert!(
        file.text("path").starts_with('/') && name.starts_with('a') && name.rsplit('.').next() == Some("z")
    );
    assert_eq!(host.mode(name), 0o600);

    let parent = host.path("");
    let directory = host.call("tempfile", json!({"state": "directory"})).env("TMPDIR", parent).changes();
    assert_eq!((host.mode(directory.text("path")), host.list().len()), (0o700, 2));
    host.call("tempfile", json!({"path": "gone"})).refuses("cannot create a file in gone");
    host.call("tempfile", json!({"path": ".", "prefix": "a/"})).refuses("cannot hold a `/`");
}

#[test]
fn chattr_flags_converge_and_stat_shows_them() {
    let mut host = Host::new();
    host.call("copy", json!({"dest": "f", "content": "", "attributes": "+d"})).converges();
    let flags =
        |host: &mut Host| host.call("stat", json!({"path": "f"})).keeps().text("attr_flags").replace('e', "");
    assert_eq!(flags(&mut host), "d");
    host.call("file", json!({"path": "f", "attributes": "=A"})).converges();
    assert_eq!(flags(&mut host), "A");
    host.call("lineinfile", json!({"path": "f", "line": "a", "state": "absent", "attributes": "-A"}))
        .converges();
    assert_eq!(flags(&mut host), "");
    host.call("file", json!({"path": "f", "attributes": "+?"})).refuses("no flag of chattr");
}
