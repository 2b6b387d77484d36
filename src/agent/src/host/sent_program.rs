//! A program that the controller sent with the request, in a private directory for as long as it runs.

use std::fs::{File, Permissions};
use std::io::Read;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::files::Content;
use super::{Context, OrFail, Process, Result};

pub struct SentProgram {
    pub path: PathBuf,
    _directory: TempDir,
}

impl SentProgram {
    /// It keeps the last part of `source` as its name.
    pub fn receive(context: &Context, source: &Path) -> Result<Self> {
        let parent = super::compression::scratch_directory(context);
        let mut builder = tempfile::Builder::new();
        let directory =
            builder.prefix("rollplay.").permissions(Permissions::from_mode(0o700)).tempdir_in(&parent);
        let directory = directory.or_cannot("create a directory in", &parent)?;
        let path = directory.path().join(source.file_name().ok_or("the program's path names no file")?);
        let file = File::options().write(true).create_new(true).mode(0o700).open(&path);
        Content::upload(context, 0)?.write_to(context, &mut file.or_cannot("create", &path)?, &path)?;
        Ok(Self { path, _directory: directory })
    }

    /// The `#!` line is read here, so that a `noexec` directory does no harm. Text without one is for `/bin/sh`.
    pub fn process<'a>(&self, context: &'a Context) -> Result<Process<'a>> {
        let (path, mut start) = (&self.path, Vec::new());
        File::open(path).and_then(|file| file.take(256).read_to_end(&mut start)).or_cannot("read", path)?;
        let start = String::from_utf8_lossy(&start);
        let first = start.lines().next().unwrap_or_default();
        if first.contains('\0') {
            return Ok(context.process(path));
        }
        let interpreter = first.strip_prefix("#!").unwrap_or("/bin/sh").trim();
        // Other interpreters take CRLF, but to a shell each `\r` is part of a word.
        if start[first.len()..].starts_with('\r') && interpreter.split(' ').any(|word| word.ends_with("sh")) {
            return Err("the script has CRLF line ends, which a shell cannot read; save it with LF".into());
        }
        let mut words = interpreter.splitn(2, [' ', '\t']).map(str::trim);
        Ok(context.process(words.next().unwrap_or_default()).args(words).arg(path))
    }
}
