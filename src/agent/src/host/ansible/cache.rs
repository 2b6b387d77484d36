//! Unpacked bundles, by their hash. They lie beside the agent, in the directory that only its user can enter.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Read};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, SystemTime};

use flate2::read::GzDecoder;

use crate::ansible::{TreeSize, unpack};
use crate::host::files::Content;
use crate::host::{Context, OrFail, Result};

/// A bundle that has not been used for this long goes when the next one comes.
const UNUSED_LIFE: Duration = Duration::from_hours(30 * 24);

fn private_directory(name: &str) -> Result<PathBuf> {
    let path = std::env::current_exe().or_fail("cannot find the agent")?.with_file_name(name);
    DirBuilder::new().recursive(true).mode(0o700).create(&path).or_cannot("create", &path)?;
    Ok(path)
}

/// For modules' temporary files.
pub(super) fn scratch() -> Result<PathBuf> {
    private_directory("tmp")
}

/// The directory of the request's bundle, which is received unless it is there and whole.
pub(super) fn bundle(context: &Context, size: TreeSize) -> Result<PathBuf> {
    let (root, content) = (private_directory("ansible")?, Content::upload(context, 0)?);
    let path = root.join(format!("{:.32}", content.sha256));
    let is_whole = || measure(&path).is_ok_and(|found| found == size);
    if is_whole() {
        let _ = File::open(&path).and_then(|directory| directory.set_modified(SystemTime::now()));
        return Ok(path);
    }
    prune(&root);
    let (mut gzip, mut packed) = (Vec::new(), Vec::new());
    content.write_to(context, &mut gzip, &path)?;
    GzDecoder::new(&gzip[..]).read_to_end(&mut packed).or_fail("the bundle is damaged")?;
    let staged = tempfile::tempdir_in(&root).or_cannot("create a directory in", &root)?;
    for (name, bytes) in unpack(&packed).or_fail("the bundle is damaged")? {
        if !Path::new(&name).components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(format!("the bundle has a file `{name}` outside its directory").into());
        }
        let file = staged.path().join(name);
        let parent = file.parent().map_or(Ok(()), fs::create_dir_all);
        parent.and_then(|()| fs::write(&file, bytes)).or_cannot("write", &file)?;
    }
    // Another step may be doing the same.
    if !is_whole() {
        let _ = fs::remove_dir_all(&path);
        fs::rename(staged.path(), &path)
            .or_else(|error| if is_whole() { Ok(()) } else { Err(error) })
            .or_cannot("create", &path)?;
    }
    Ok(path)
}

/// Without the bytecode that Python adds.
fn measure(directory: &Path) -> io::Result<TreeSize> {
    let mut size = TreeSize::default();
    for entry in fs::read_dir(directory)? {
        let entry = entry?;
        let TreeSize { files, bytes } = match entry.file_type()?.is_dir() {
            true if entry.file_name() == "__pycache__" => continue,
            true => measure(&entry.path())?,
            false => TreeSize { files: 1, bytes: entry.metadata()?.len() },
        };
        size = TreeSize { files: size.files + files, bytes: size.bytes + bytes };
    }
    Ok(size)
}

fn prune(root: &Path) {
    for entry in fs::read_dir(root).into_iter().flatten().flatten() {
        let age = entry.metadata().and_then(|it| it.modified()).ok().and_then(|time| time.elapsed().ok());
        if age.is_some_and(|age| age > UNUSED_LIFE) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
