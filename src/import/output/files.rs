//! The files of the result, and how they are written without harm to any that exists.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::diag::Diagnostic;

#[derive(PartialEq, Eq)]
pub enum Content {
    Text(String),
    /// The original's text rewritten, with the original's mode.
    Rewritten(String, PathBuf),
    Copy(PathBuf),
    Directory,
}

/// By their paths inside the result.
#[derive(Default)]
pub struct Files(BTreeMap<PathBuf, Content>);

impl Files {
    pub(in crate::import) fn add(&mut self, path: PathBuf, content: Content) {
        self.0.insert(path, content);
    }

    pub fn count(&self) -> usize {
        self.0.values().filter(|content| **content != Content::Directory).count()
    }

    /// Writes nothing if a file would be replaced. One that is there with the same content is left alone.
    pub fn write(&self, directory: &Path) -> Result<(), Diagnostic> {
        let failure = |path: &Path, error| {
            Diagnostic::error("import", format!("cannot write {}: {error}", path.display()))
        };
        let (mut new, mut clashes) = (Vec::new(), Vec::new());
        for (path, content) in &self.0 {
            let path = directory.join(path);
            if path.symlink_metadata().is_err() {
                new.push((path, content));
            } else if !content.is_at(&path).map_err(|error| failure(&path, error))? {
                clashes.push(path);
            }
        }
        if let Some(first) = clashes.first() {
            let others =
                if clashes.len() > 1 { format!(" (and {} more)", clashes.len() - 1) } else { String::new() };
            let message =
                format!("{}{others} exists with other content, so nothing was written", first.display());
            return Err(Diagnostic::error("import", message).help("name a new or empty directory with `-o`"));
        }
        new.iter().try_for_each(|(path, content)| content.write(path).map_err(|error| failure(path, error)))
    }
}

impl Content {
    fn open(&self) -> io::Result<Box<dyn Read + '_>> {
        Ok(match self {
            Self::Text(text) | Self::Rewritten(text, _) => Box::new(text.as_bytes()),
            Self::Copy(original) => Box::new(File::open(original).map_err(|error| {
                io::Error::new(error.kind(), format!("cannot read {}: {error}", original.display()))
            })?),
            Self::Directory => Box::new(io::empty()),
        })
    }

    fn is_at(&self, path: &Path) -> io::Result<bool> {
        let digest = |reader: &mut dyn Read| {
            let mut hasher = Sha256::new();
            io::copy(reader, &mut hasher).map(|_| hasher.finalize())
        };
        if *self == Self::Directory {
            return Ok(path.is_dir());
        }
        Ok(path.is_file() && digest(&mut self.open()?)? == digest(&mut File::open(path)?)?)
    }

    fn write(&self, path: &Path) -> io::Result<()> {
        if *self == Self::Directory {
            return fs::create_dir_all(path);
        }
        path.parent().map(fs::create_dir_all).transpose()?;
        let (mut content, mut file) = (self.open()?, File::create_new(path)?);
        let mut fill = || {
            if let Self::Copy(original) | Self::Rewritten(_, original) = self {
                file.set_permissions(original.metadata()?.permissions())?;
            }
            io::copy(&mut content, &mut file)?;
            file.flush()
        };
        // A partial file would stand in the way of the next attempt.
        fill().inspect_err(|_| _ = fs::remove_file(path))
    }
}
