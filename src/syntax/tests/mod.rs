mod generator;
mod layout;
mod properties;
mod recovery;
mod words;

/// The path and text of each file in playbooks/ and stdlib/.
fn shipped() -> Vec<(std::path::PathBuf, String)> {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let entries = ["playbooks", "stdlib"]
        .map(|directory| walkdir::WalkDir::new(root.join(directory)).sort_by_file_name());
    let paths = entries.into_iter().flatten().map(|entry| entry.unwrap().into_path());
    let files = paths.filter(|path| path.extension().is_some_and(|ending| ending == "play"));
    files.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}
