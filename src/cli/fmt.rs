use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use similar::TextDiff;

use super::{EXIT_REFUSED, console, playbooks};
use crate::diag::file::{self, MAX_FILE_BYTES};
use crate::diag::{Diagnostic, printable};
use crate::syntax::format_as_saved;

/// A file has syntax errors or, with `--check`, is not laid out.
const EXIT_UNFORMATTED: u8 = 1;

const STDIN: &str = "-";

#[derive(clap::Args)]
pub struct Arguments {
    /// Playbooks, or directories to search for them; `-` formats the standard input to the standard output
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Write nothing: show what would change, and fail if anything would
    #[arg(long)]
    check: bool,
}

pub fn fmt(arguments: &Arguments) -> u8 {
    let files = match playbooks::under(&arguments.paths, |path| path == STDIN) {
        Ok(files) => files,
        Err(error) => return console::refuse(&[error]),
    };
    let codes = files.iter().map(|file| {
        format_file(file, arguments.check).unwrap_or_else(|message| {
            console::diagnose(&[Diagnostic::error("fmt", message)]);
            EXIT_REFUSED
        })
    });
    codes.max().unwrap_or(0)
}

fn format_file(path: &Path, check: bool) -> Result<u8, String> {
    let name = path.display().to_string();
    let old = if path == STDIN {
        let bytes = file::read_within(io::stdin(), MAX_FILE_BYTES);
        file::decode(
            bytes.map_err(|error| format!("cannot read the standard input: {error}"))?,
            "the standard input",
        )?
    } else {
        file::read_text(path)?
    };
    let new = match format_as_saved(&name, &old) {
        Ok(new) => new,
        Err(errors) => {
            console::diagnose(&errors);
            return Ok(EXIT_UNFORMATTED);
        }
    };
    if check && new != old {
        let diff = TextDiff::from_lines(&old, &new).unified_diff().header(&name, &name).to_string();
        console::print(&printable(&diff.replace("\r\n", "\n")));
        return Ok(EXIT_UNFORMATTED);
    }
    if path == STDIN && !check {
        let written = io::stdout().write_all(new.as_bytes()).and_then(|()| io::stdout().flush());
        written.map_err(|error| format!("cannot write the standard output: {error}"))?;
    } else if new != old {
        replace(path, &new).map_err(|error| format!("cannot write {name}: {error}"))?;
        console::print(&printable(&format!("formatted {name}\n")));
    }
    Ok(0)
}

/// Replaces the file that the path leads to, all at once.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let target = path.canonicalize()?;
    let old = target.metadata()?;
    if !old.is_file() || old.permissions().readonly() {
        return Err(io::Error::other(if old.is_file() {
            "it is read-only"
        } else {
            "it is not a regular file"
        }));
    }
    let mut new = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(&target))?;
    new.write_all(text.as_bytes())?;
    // Only root may give a file away, but a member of its group may still keep that.
    let _ = fchown(&new, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(&new, None, Some(old.gid())));
    new.as_file().set_permissions(old.permissions())?;
    new.as_file().sync_all()?;
    new.persist(&target)?;
    Ok(())
}
