//! `archive` and `unarchive`, against each other and against GNU tar.

use std::io::Cursor;
use std::os::unix::fs::MetadataExt;

use serde_json::{Value, json};
use tar::EntryType::{self, Link, Regular, Symlink};

use crate::host::Host;

fn with_tree() -> Host {
    let mut host = Host::new();
    host.write("tree/bin/run", "#!/bin/sh\n");
    host.write("tree/-odd name", "odd");
    host.write("tree/skip.tmp", "skip");
    host.chmod("tree/bin/run", 0o750);
    host.symlink("tree/link", "bin/run");
    host.shell("mkdir out tree/empty").changes();
    host
}

fn from(src: &str) -> Value {
    json!({"src": src, "dest": "out", "remote_src": true})
}

#[test]
fn each_built_in_format_makes_a_round_trip() {
    for format in ["gz", "tar", "zip"] {
        let mut host = with_tree();
        let args =
            json!({"path": ["tree"], "dest": "packed", "format": format, "exclusion_patterns": ["*.tmp"]});
        host.call("archive", args).converges();
        host.call("unarchive", from("packed")).converges();
        host.shell("diff -r --no-dereference -x skip.tmp tree out/tree").changes();
        assert_eq!((host.mode("out/tree/bin/run"), host.exists("out/tree/skip.tmp")), (0o750, false));

        host.write("out/tree/bin/run", "edited\n");
        let repaired = host.call("unarchive", from("packed")).converges();
        assert_eq!(repaired.diffs(), [("edited\n", "#!/bin/sh\n"), ("mode: 0644\n", "mode: 0750\n")]);
    }
}

#[test]
fn tar_and_gzip_read_what_is_written() {
    let mut host = with_tree();
    host.call("archive", json!({"path": ["tree/"], "dest": "tree/all.tgz"})).converges();
    host.call("archive", json!({"path": ["tree/skip.tmp"]}))
        .converges()
        .has(json!({"dest": "tree/skip.tmp.gz"}));
    let listed = host.shell("tar -tzf tree/all.tgz | tr -d /; gzip -dc tree/skip.tmp.gz").changes();
    assert_eq!(listed.text("stdout"), "-odd name\nbin\nbinrun\nempty\nlink\nskip.tmp\nskip");
}

#[test]
fn an_upload_from_tar_is_filtered_and_keeps_links_and_times() {
    let mut host = with_tree();
    host.shell("ln tree/bin/run tree/bin/twin && touch -d @1000000 tree/bin/run && tar --sort=name -czf t.tgz ./tree")
        .changes();
    let bytes = std::fs::read(host.path("t.tgz")).unwrap();
    let args = json!({"src": "t.tgz", "dest": "out", "include": ["tree/bin"], "strip_components": 1,
        "mode": "go=", "list_files": true});
    host.call("unarchive", args)
        .upload("", 0o644, Some(&bytes))
        .converges()
        .has(json!({"files": ["bin/", "bin/run", "bin/twin"]}));
    let run = host.metadata("out/bin/run");
    assert_eq!((run.nlink(), run.mtime(), host.mode("out/bin/run")), (2, 1_000_000, 0o700));
}

#[test]
fn removing_never_loses_the_only_copy() {
    let mut host = with_tree();
    let args = json!({"path": ["tree"], "dest": "t.tgz", "remove": true, "exclude_path": ["tree/*.tmp"]});
    host.call("archive", args.clone()).converges();
    assert_eq!(host.list(), ["out", "t.tgz", "tree", "tree/skip.tmp"]);
    host.write("tree/later", "");
    host.call("archive", args).refuses("may hold the only copy");
    host.call("archive", json!({"path": ["gone"], "dest": "u.tgz"})).refuses("nothing to pack at gone");
}

#[test]
fn an_archive_does_not_replace_its_own_source() {
    let mut host = with_tree();
    for (path, format) in [("tree/skip.tmp", "tar"), ("tree/skip.tmp", "gz"), ("tree/*.tmp", "zip")] {
        host.call("archive", json!({"path": [path], "dest": "tree/skip.tmp", "format": format}))
            .refuses("packed into itself");
    }
}

#[test]
fn a_file_that_grows_while_it_is_packed_is_not_removed() {
    let mut host = with_tree();
    host.write("bin/xz", "#!/bin/sh\ncat\nprintf ' more' >>tree/skip.tmp\n");
    host.chmod("bin/xz", 0o755);
    let path = format!("{}:/usr/bin:/bin", host.path("bin").display());
    host.call("archive", json!({"path": ["tree"], "dest": "t.txz", "format": "xz", "remove": true}))
        .env("PATH", path)
        .fails("skip.tmp changed while it was packed");
    assert_eq!(host.read("tree/skip.tmp"), "skip more");
    assert!(host.exists("tree/bin/run") && !host.exists("t.txz"));
}

/// Sets the names directly, as the tar crate would refuse them.
fn tar_of(entries: &[(EntryType, &str, &str)]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (kind, name, target) in entries {
        let mut header = tar::Header::new_old();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.as_old_mut().linkname[..target.len()].copy_from_slice(target.as_bytes());
        header.set_entry_type(*kind);
        header.set_mode(0o644);
        header.set_size(0);
        header.set_cksum();
        builder.append(&header, std::io::empty()).unwrap();
    }
    builder.into_inner().unwrap()
}

#[test]
fn nothing_is_written_outside_the_destination() {
    let mut host = with_tree();
    host.symlink("out/away", "../tree");
    for (entries, words) in [
        (&[(Regular, "fine", ""), (Regular, "a/../../escaped", "")][..], "leads out of `dest`"),
        (&[(Symlink, "door", "../tree"), (Regular, "door/escaped", "")], "lies below door"),
        (&[(Regular, "away/escaped", "")], "through a link"),
        (&[(Link, "twin", "../tree/skip.tmp")], "leads out of `dest`"),
        (&[(Link, "twin", "away/skip.tmp")], "not among the files"),
        (&[(EntryType::Fifo, "pipe", "")], "a device or a pipe"),
    ] {
        host.write("bad.tar", tar_of(entries));
        host.call("unarchive", from("bad.tar")).refuses(words);
    }

    // This link leads out only once the archive's own is there.
    host.symlink("out/old", "new");
    host.write("bad.tar", tar_of(&[(Symlink, "new", "../tree"), (Regular, "old/escaped", "")]));
    host.call("unarchive", from("bad.tar")).fails("through a link");
    assert!(!host.exists("tree/escaped"));

    host.symlink("out/file", "../tree/skip.tmp");
    host.write("bad.tar", tar_of(&[(Regular, "/file", "")]));
    host.call("unarchive", from("bad.tar")).changes();
    assert_eq!([host.read("out/file"), host.read("tree/skip.tmp")], ["", "skip"]);
}

/// An entry with a target is a symbolic link.
fn zip_of(entries: &[(&str, &str)]) -> Vec<u8> {
    let (mut zip, options) =
        (zip::ZipWriter::new(Cursor::new(Vec::new())), zip::write::SimpleFileOptions::default());
    for (name, target) in entries {
        if target.is_empty() {
            zip.start_file(name, options)
        } else {
            zip.add_symlink(name, target, options)
        }
        .unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn a_zip_archive_stays_inside_too() {
    let mut host = with_tree();
    host.symlink("out/away", "../tree");
    for (entries, words) in [
        (&[("fine", ""), ("../escaped", "")][..], "leads out of `dest`"),
        (&[("door", "../tree"), ("door/escaped", "")], "lies below door"),
        (&[("away/escaped", "")], "through a link"),
    ] {
        host.write("bad.zip", zip_of(entries));
        host.call("unarchive", from("bad.zip")).refuses(words);
    }
    let absolute = host.path("tree/escaped").display().to_string();
    host.write("bad.zip", zip_of(&[(&absolute, ""), (r"..\escaped", "")]));
    host.call("unarchive", from("bad.zip")).changes();
    assert!(host.exists(&format!("out{absolute}")) && host.exists(r"out/..\escaped"));
    assert!(!host.exists("tree/escaped") && !host.exists("escaped"));
}

#[test]
fn a_link_that_leads_out_is_unpacked_but_never_followed() {
    let mut host = with_tree();
    let outside = |host: &Host| {
        host.fingerprint().into_iter().filter(|line| line.starts_with("tree")).collect::<Vec<_>>()
    };
    let before = outside(&host);
    host.write("links.tar", tar_of(&[(Symlink, "file", "../tree/skip.tmp"), (Symlink, "folder", "../tree")]));
    host.call("unarchive", json!({"src": "links.tar", "dest": "out", "remote_src": true, "mode": "0777"}))
        .changes();
    for (entries, words) in [
        (&[(EntryType::Directory, "folder", "")][..], "through a link"),
        (&[(Link, "twin", "file")], "not among the files"),
        (&[(Symlink, "door", "../tree/skip.tmp"), (Link, "twin", "door")], "not among the files"),
    ] {
        host.write("bad.tar", tar_of(entries));
        host.call("unarchive", from("bad.tar")).refuses(words);
    }
    assert_eq!(outside(&host), before);
}

#[test]
fn a_name_of_any_length_is_not_read_into_memory() {
    let mut host = with_tree();
    let (mut builder, mut header) = (tar::Builder::new(Vec::new()), tar::Header::new_gnu());
    header.set_size(0);
    builder.append_data(&mut header, "x".repeat(17 << 20), std::io::empty()).unwrap();
    host.write("long.tar", builder.into_inner().unwrap());
    host.call("unarchive", from("long.tar")).refuses("header is over 16 MiB");
}

#[test]
fn a_damaged_archive_changes_nothing() {
    let mut host = with_tree();
    host.write("tree/z", [b'z'; 9000]);
    host.shell(
        "tar -cf t.tar tree/bin tree/z; head -c 6000 t.tar >cut.tar; gzip <t.tar | head -c 100 >cut.tgz",
    )
    .changes();
    host.call("unarchive", from("cut.tar")).refuses("`src` is damaged");
    host.call("unarchive", from("cut.tgz")).refuses("cannot expand");
    host.call("unarchive", from("tree/z")).refuses("is not a tar or zip archive");
}

#[test]
fn a_sparse_file_comes_out_whole_from_each_form_that_tar_writes() {
    let mut host = Host::new();
    let name = "long".repeat(40);
    // Enough runs for a map of several blocks, a hole at each end, and a file that is only a hole.
    let script = format!(
        "mkdir tree; cd tree; truncate -s 2M {name} hole; echo dense >last
        for n in $(seq 90); do echo $n | dd of={name} bs=16k seek=$n conv=notrunc status=none; done"
    );
    host.shell(&script).changes();
    for form in ["gnu", "pax --sparse-version=0.0", "pax --sparse-version=0.1", "pax --sparse-version=1.0"] {
        host.shell(&format!("rm -rf out; mkdir out; tar -cSf packed --format={form} tree")).changes();
        assert!(host.metadata("packed").len() < 1 << 20, "{form} has no holes");
        host.call("unarchive", from("packed")).changes();
        host.shell("diff -r tree out/tree").changes();
    }
    host.shell("sed -i 's/realsize=2097152/realsize=0000001/' packed").changes();
    host.call("unarchive", from("packed")).refuses("passes the file's end");
}
