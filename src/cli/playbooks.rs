//! The files that `check` and `fmt` are asked to look at.

use std::path::{Path, PathBuf};

use crate::diag::Diagnostic;

/// Each file, and the `.play` files in each directory. What `is_stream` is passed on unseen.
pub fn under(paths: &[PathBuf], is_stream: fn(&Path) -> bool) -> Result<Vec<PathBuf>, Diagnostic> {
    let mut files = Vec::new();
    for path in paths {
        if is_stream(path) {
            files.push(path.clone());
        } else {
            collect(path, &mut files).map_err(|message| Diagnostic::error("usage", message))?;
        }
    }
    Ok(files)
}

fn collect(path: &Path, files: &mut Vec<PathBuf>) -> Result<(), String> {
    let metadata = path.metadata().map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    if !metadata.is_dir() {
        files.push(path.to_owned());
        return Ok(());
    }
    let before = files.len();
    let walk = walkdir::WalkDir::new(path).sort_by_file_name().into_iter();
    for entry in walk
        .filter_entry(|entry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b"."))
    {
        let file = entry.map_err(|error| error.to_string())?.into_path();
        files.extend(
            Some(file)
                .filter(|file| file.extension().is_some_and(|ending| ending == "play") && !file.is_dir()),
        );
    }
    if files.len() == before { Err(format!("there is no .play file in {}", path.display())) } else { Ok(()) }
}
