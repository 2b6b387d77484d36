//! Where a file's relative paths start: on disk, or in the standard library inside the binary.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use include_dir::{Dir, include_dir};

use crate::diag::file::{self, MAX_FILE_BYTES};
use crate::diag::{Diagnostic, Privacy};
use crate::value::{Secret, open, vault};

static STDLIB: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/stdlib");

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Directory {
    Disk(PathBuf),
    /// A directory inside stdlib/; the empty path is stdlib/ itself.
    Embedded(PathBuf),
    /// Several, with the name of the directory in each that is tried before it, such as `templates`.
    Searched(Arc<SearchPath>, &'static str),
}

/// Where Ansible looks for a task's files.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub struct SearchPath {
    /// The roles, innermost first, and the directory of the task's file.
    pub before: Vec<PathBuf>,
    /// The last place, and where a file that does not exist yet belongs.
    pub playbook: PathBuf,
}

impl Directory {
    /// The error is a whole sentence that names the file.
    pub fn read(&self, path: &str) -> Result<Vec<u8>, String> {
        match self.on_disk(path) {
            Some(found) => file::read_bytes(&found.components().collect::<PathBuf>(), MAX_FILE_BYTES),
            None => self.embedded(path).map(Vec::from).ok_or_else(|| {
                format!("cannot read {}: the standard library has no such file", self.name_of(path))
            }),
        }
    }

    /// For a template or a library. Those are read more than once, and by `check` and the editor, so a pipe
    /// or a terminal would give nothing the second time, or make them wait for ever.
    pub fn require_regular(&self, path: &str) -> Result<(), String> {
        match self.on_disk(path).and_then(|file| file.metadata().ok()) {
            Some(found) if !found.is_file() => {
                Err(format!("cannot read {}: it is not a regular file", self.name_of(path)))
            }
            _ => Ok(()),
        }
    }

    pub fn read_regular(&self, path: &str) -> Result<String, String> {
        self.require_regular(path).and_then(|()| self.read_text(path))
    }

    fn read_text(&self, path: &str) -> Result<String, String> {
        file::decode(self.read(path)?, self.name_of(path))
    }

    /// The text, decrypted if it needs that. The enclosing `observe` then learns that it met a secret.
    pub fn read_opened(&self, path: &str) -> Result<(String, Privacy), Diagnostic> {
        let text = self.read_text(path).map_err(|why| Diagnostic::error("unreadable-file", why))?;
        if !vault::is_encrypted(text.as_bytes()) {
            return Ok((text, Privacy::Code));
        }
        let secret = Secret::wrap(vault::decrypt_text(&text, &self.name_of(path))?.into());
        Secret::admit_those_in(&secret);
        Ok((open(&secret).to_string(), Privacy::Secret))
    }

    /// `None` for a file of the standard library. Absolute and `~` paths are always on disk.
    pub fn on_disk(&self, path: &str) -> Option<PathBuf> {
        let below_home = if path == "~" { Some("") } else { path.strip_prefix("~/") };
        if let Some(rest) = below_home {
            let home = std::env::home_dir().unwrap_or_else(|| "~".into());
            return Some(home.join(rest.trim_start_matches('/')));
        }
        match self {
            Self::Disk(directory) => Some(directory.join(path)),
            Self::Embedded(_) => Path::new(path).is_absolute().then(|| path.into()),
            Self::Searched(search, _) => {
                let found = self.places().into_iter().find(|place| place.exists(path));
                found.map_or_else(|| Some(search.playbook.join(path)), |place| place.on_disk(path))
            }
        }
    }

    /// Each that is searched, in order.
    pub fn places(&self) -> Vec<Self> {
        let Self::Searched(search, kind) = self else { return vec![self.clone()] };
        let bases = search.before.iter().chain([&search.playbook]);
        bases.flat_map(|base| [base.join(kind), base.clone()]).map(Self::Disk).collect()
    }

    /// For files of another kind.
    #[must_use]
    pub fn searching(&self, kind: &'static str) -> Self {
        if let Self::Searched(search, _) = self {
            Self::Searched(Arc::clone(search), kind)
        } else {
            self.clone()
        }
    }

    /// For what is run or written, which is never searched for.
    #[must_use]
    pub fn unsearched(&self) -> Self {
        if let Self::Searched(search, _) = self { Self::Disk(search.playbook.clone()) } else { self.clone() }
    }

    /// A loop of symbolic links counts, so that reading it names the cause.
    pub fn exists(&self, path: &str) -> bool {
        let on_disk = |file: PathBuf| matches!(rustix::fs::stat(file), Ok(_) | Err(rustix::io::Errno::LOOP));
        self.on_disk(path).map_or_else(|| self.embedded(path).is_some(), on_disk)
    }

    /// What messages call the file.
    pub fn name_of(&self, path: &str) -> String {
        let file = self.on_disk(path).unwrap_or_else(|| Path::new("std").join(self.inside(path)));
        file.components().collect::<PathBuf>().display().to_string()
    }

    /// The directory that holds the file.
    #[must_use]
    pub fn beside(&self, path: &str) -> Self {
        let parent = |file: PathBuf| file.parent().map(Path::to_owned).unwrap_or_default();
        self.on_disk(path)
            .map_or_else(|| Self::Embedded(parent(self.inside(path))), |file| Self::Disk(parent(file)))
    }

    /// The path and content of each file of the standard library, in the order of their paths.
    pub fn embedded_files() -> Vec<(&'static Path, &'static [u8])> {
        let (mut files, mut directories) = (Vec::new(), vec![&STDLIB]);
        while let Some(directory) = directories.pop() {
            directories.extend(directory.dirs());
            files.extend(directory.files().map(|file| (file.path(), file.contents())));
        }
        files.sort_unstable();
        files
    }

    fn embedded(&self, path: &str) -> Option<&'static [u8]> {
        STDLIB.get_file(self.inside(path)).map(include_dir::File::contents)
    }

    /// The path with `.` and `..` worked out, which is safe where there are no symbolic links.
    fn inside(&self, path: &str) -> PathBuf {
        let (Self::Disk(directory) | Self::Embedded(directory)) = self else { return path.into() };
        let mut plain = PathBuf::new();
        for part in directory.join(path).components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir if plain.file_name().is_some() => _ = plain.pop(),
                _ => plain.push(part),
            }
        }
        plain
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn embedded_paths_resolve_dots() {
        let file = STDLIB.files().next().unwrap();
        let path = format!("./../../{}", file.path().display());
        let directory = Directory::Embedded("a/b".into());
        assert_eq!(directory.read(&path).unwrap(), file.contents());
        assert!(!directory.exists(&format!("../{path}")));
        assert_eq!(
            directory.read("../c.j2").unwrap_err(),
            "cannot read std/a/c.j2: the standard library has no such file"
        );
    }

    #[test]
    fn absolute_and_home_paths_leave_the_library() {
        let directory = Directory::Embedded("etcd".into());
        assert_eq!(directory.on_disk("x"), None);
        assert_eq!(directory.on_disk("/etc/x"), Some("/etc/x".into()));
        assert_eq!(directory.on_disk("~/x"), std::env::home_dir().map(|home| home.join("x")));
        assert_eq!(Directory::Disk("site".into()).on_disk("~x"), Some("site/~x".into()));
    }
}
