use serde_json::{Value, json};

use crate::host::Host;

#[track_caller]
fn found(host: &mut Host, mut args: Value) -> String {
    args["paths"] = json!(["top"]);
    let files = host.call("find", args).keeps().reply.fields["files"].take();
    let names = files["rows"].as_array().unwrap().iter().map(|row| &row[1].as_str().unwrap()["top/".len()..]);
    names.collect::<Vec<_>>().join(" ")
}

#[test]
fn each_criterion_narrows_the_list() {
    let mut host = Host::new();
    host.write("top/a.log", "one\nerror: two\n");
    host.write("top/b.txt", [b'x'; 2048]);
    host.write("top/.hidden", "");
    host.write("top/sub/deep/c.log", "no error");
    host.symlink("top/sub/up", "..");
    host.chmod("top/b.txt", 0o700);
    host.shell("touch -d '3 days ago' top/a.log").changes();
    for (args, expected) in [
        (json!({}), "a.log b.txt"),
        (json!({"hidden": true, "limit": 2}), ".hidden a.log"),
        (json!({"recurse": true, "patterns": ["*.log"]}), "a.log sub/deep/c.log"),
        (json!({"recurse": true, "follow": true, "excludes": ["a*,b*"]}), "sub/deep/c.log"),
        (json!({"recurse": true, "depth": 2, "file_type": "any"}), "a.log b.txt sub sub/deep sub/up"),
        (json!({"recurse": true, "file_type": "link"}), "sub/up"),
        (json!({"use_regex": true, "patterns": ["log", "b{1,2}"]}), "b.txt"),
        (json!({"age": "2d"}), "a.log"),
        (json!({"age": "-2d"}), "b.txt"),
        (json!({"size": "2k"}), "b.txt"),
        (json!({"size": "-1K"}), "a.log"),
        (json!({"mode": "u=rwx"}), "b.txt"),
        (json!({"recurse": true, "contains": "error"}), "a.log"),
        (json!({"recurse": true, "contains": "error", "read_whole_file": true}), "a.log sub/deep/c.log"),
    ] {
        assert_eq!(found(&mut host, args.clone()), expected, "{args}");
    }
}

#[test]
fn a_missing_directory_is_skipped_and_bad_criteria_are_refused() {
    let mut host = Host::new();
    let skipped = json!({"matched": 0, "skipped_paths": {"gone": "gone does not exist"}});
    host.call("find", json!({"paths": ["gone"]})).keeps().has(skipped);
    host.call("find", json!({"paths": ["."], "age": "soon"})).refuses("`age` takes a whole number");
    host.call("find", json!({"paths": [""]})).refuses("`paths` is empty");
}

#[test]
fn a_path_takes_little_memory_and_too_many_are_refused() {
    let mut host = Host::new();
    (0..1000).for_each(|number| host.write(&format!("top/{number}"), ""));
    let times = |count| json!({"paths": vec!["top"; count]});
    host.call("find", times(1)).keeps();
    let before = host.peak_memory();
    host.call("find", times(20)).keeps().has(json!({"matched": 20_000}));
    assert!(host.peak_memory() - before < 20_000 * 1500);
    host.call("find", times(1000)).fails("more than 250000 paths match");
    assert!(host.peak_memory() - before < 250_000 * 300);
}
