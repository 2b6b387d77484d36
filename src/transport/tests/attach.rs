use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use rollplay_agent::protocol::{Body, CHUNK_BYTES, UploadKind};

use super::{chmod, locally, private_directory};
use crate::transport::{Content, Work, file_sha256};

const SHA256_OF_ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

fn attached(path: &Path) -> Result<Work, String> {
    let mut work = Work::default();
    locally(work.attach_path(path)).map(|()| work)
}

#[test]
fn a_small_file_goes_inside_the_request() {
    let directory = private_directory();
    let file = directory.path().join("a");
    fs::write(&file, "abc").unwrap();
    chmod(&file, 0o640);
    let work = attached(&file).unwrap();
    let [upload] = &work.request.uploads[..] else { panic!() };
    assert_eq!((&*upload.path, upload.mode), ("", 0o640));
    let UploadKind::File { size: 3, sha256, body: Body::Inline(bytes) } = &upload.kind else { panic!() };
    assert_eq!((&**sha256, &bytes[..]), (SHA256_OF_ABC, &b"abc"[..]));
}

#[test]
fn large_bytes_wait_until_they_are_needed() {
    let mut work = Work::default();
    work.attach_bytes(vec![7; CHUNK_BYTES]);
    assert!(matches!(work.request.uploads[0].kind, UploadKind::File { body: Body::OnRequest { .. }, .. }));
    assert!(matches!(&work.contents[..], [Content::Bytes(bytes)] if bytes.len() == CHUNK_BYTES));
}

#[test]
fn a_tree_lists_parents_first_and_follows_links() {
    let directory = private_directory();
    fs::create_dir_all(directory.path().join("b/empty")).unwrap();
    fs::write(directory.path().join("b/-x y"), "").unwrap();
    symlink("b", directory.path().join("a")).unwrap();
    let work = attached(directory.path()).unwrap();
    let paths: Vec<_> = work.request.uploads.iter().map(|upload| &*upload.path).collect();
    assert_eq!(paths, ["", "a", "a/-x y", "a/empty", "b", "b/-x y", "b/empty"]);
    assert_eq!(work.contents.len(), paths.len());
}

#[test]
fn many_small_files_share_one_budget() {
    let directory = private_directory();
    for number in 0..9 {
        fs::write(directory.path().join(number.to_string()), vec![0; 100 << 10]).unwrap();
    }
    let work = attached(directory.path()).unwrap();
    assert_eq!(work.contents.iter().filter(|content| matches!(content, Content::File(_))).count(), 4);
}

#[test]
fn what_cannot_be_copied_is_named() {
    let directory = private_directory();
    let path = directory.path().join("odd");
    assert!(attached(&path).unwrap_err().contains("odd on the controller: No such file"));
    symlink("nowhere", &path).unwrap();
    assert!(attached(directory.path()).unwrap_err().contains("odd links to nowhere"));
    fs::remove_file(&path).unwrap();
    symlink(".", &path).unwrap();
    assert!(attached(directory.path()).unwrap_err().ends_with("odd links to a directory that contains it"));
    assert_eq!(
        attached(Path::new("/dev/null")).unwrap_err(),
        "/dev/null is neither a regular file nor a directory"
    );
}

#[test]
fn a_replaced_file_is_hashed_again_though_its_size_and_time_are_the_same() {
    let directory = private_directory();
    let (file, next) = (directory.path().join("file"), directory.path().join("next"));
    fs::write(&file, vec![1; CHUNK_BYTES]).unwrap();
    fs::write(&next, vec![2; CHUNK_BYTES]).unwrap();
    fs::File::open(&next).unwrap().set_modified(file.metadata().unwrap().modified().unwrap()).unwrap();
    let announced = || match attached(&file).unwrap().request.uploads.remove(0).kind {
        UploadKind::File { sha256, .. } => sha256,
        UploadKind::Directory => panic!(),
    };
    let before = announced();
    fs::rename(&next, &file).unwrap();
    assert_ne!(announced(), before);
    assert_eq!(Some(announced()), locally(file_sha256(&file)));
    assert_eq!(locally(file_sha256(&next)), None);
    assert_eq!(locally(file_sha256(directory.path())), None);
}
