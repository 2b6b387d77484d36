use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};

use super::console;
use crate::diag::{Diagnostic, printable};

static PLAYBOOKS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/playbooks");

/// It goes beside the playbooks' directory, where `run` looks for an inventory.
const SAMPLE_INVENTORY: &str = "inventory.ini";

#[derive(clap::Args)]
pub struct Arguments {
    /// Where to write them
    #[arg(default_value = ".")]
    dir: PathBuf,
}

pub fn init(arguments: &Arguments) -> u8 {
    let mut directories = vec![&PLAYBOOKS];
    while let Some(directory) = directories.pop() {
        directories.extend(directory.dirs());
        for file in directory.files() {
            let inside = if file.path() == Path::new(SAMPLE_INVENTORY) { "" } else { "playbooks" };
            let path = arguments.dir.join(inside).join(file.path());
            let shown = path.strip_prefix(".").unwrap_or(&path).display();
            let verb = match write_new(&path, file.contents()) {
                Ok(true) => "wrote",
                Ok(false) => "kept ",
                Err(error) => {
                    return console::refuse(&[Diagnostic::error(
                        "init",
                        format!("cannot write {shown}: {error}"),
                    )]);
                }
            };
            console::print(&printable(&format!("{verb} {shown}\n")));
        }
    }
    console::print(
        "\nList your members in inventory.ini, then see the plan:\n  rollplay run playbooks/upgrade_etcd.play --check\n",
    );
    0
}

/// Tells whether it wrote the file; one that exists is left alone.
fn write_new(path: &Path, contents: &[u8]) -> io::Result<bool> {
    path.parent().map(fs::create_dir_all).transpose()?;
    match File::create_new(path) {
        // A partial file would be kept by the next `init`.
        Ok(mut file) => file.write_all(contents).map(|()| true).inspect_err(|_| _ = fs::remove_file(path)),
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        Err(error) => Err(error),
    }
}
