//! Writes tar and zip archives. The same files give the same bytes, which is how a rerun knows.

use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, Read};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use tempfile::NamedTempFile;
use zip::write::SimpleFileOptions;

use crate::host::{Context, OrFail, Result, compression};
use crate::protocol::CHUNK_BYTES;

pub struct Item {
    pub path: PathBuf,
    /// Inside the archive.
    pub name: PathBuf,
    pub found: Metadata,
}

pub fn tar(context: &Context, items: &[Item]) -> Result<NamedTempFile> {
    let mut builder =
        tar::Builder::new(BufWriter::with_capacity(CHUNK_BYTES, compression::scratch(context)?));
    for Item { path, name, found } in items {
        context.check()?;
        let mut header = tar::Header::new_gnu();
        header.set_metadata(found);
        let mut append = || {
            if found.is_symlink() {
                return builder.append_link(&mut header, name, fs::read_link(path)?);
            } else if found.is_dir() {
                return builder.append_data(&mut header, name, io::empty());
            }
            // The header holds the size, so a file that grows or shrinks would garble all that follows.
            let mut bytes = File::open(path)?.take(found.len());
            builder.append_data(&mut header, name, &mut bytes)?;
            if bytes.limit() == 0 { Ok(()) } else { Err(io::Error::other("it shrank while it was read")) }
        };
        append().or_cannot("pack", path)?;
    }
    builder.into_inner().and_then(|buffered| Ok(buffered.into_inner()?)).or_fail("cannot write the archive")
}

pub fn zip(context: &Context, items: &[Item]) -> Result<NamedTempFile> {
    let mut writer = zip::ZipWriter::new(compression::scratch(context)?);
    for Item { path, name, found } in items {
        context.check()?;
        let options = SimpleFileOptions::default()
            .unix_permissions(found.mode())
            .last_modified_time(zip_time(found.mtime()).unwrap_or_default())
            .large_file(found.len() >= 1 << 31);
        let mut append = || {
            let name = name.to_str().ok_or_else(|| io::Error::other("a name in a zip must be UTF-8"))?;
            if found.is_symlink() {
                writer.add_symlink(name, fs::read_link(path)?.to_string_lossy(), options)?;
            } else if found.is_dir() {
                writer.add_directory(name, options)?;
            } else {
                writer.start_file(name, options)?;
                io::copy(&mut File::open(path)?, &mut writer)?;
            }
            io::Result::Ok(())
        };
        append().or_cannot("pack", path)?;
    }
    writer.finish().or_fail("cannot write the archive")
}

/// A zip keeps local time, from 1980 on.
fn zip_time(seconds: i64) -> Option<zip::DateTime> {
    let time = jiff::Timestamp::from_second(seconds).ok()?.to_zoned(jiff::tz::TimeZone::system());
    let [month, day, hour, minute, second] =
        [time.month(), time.day(), time.hour(), time.minute(), time.second()].map(i8::unsigned_abs);
    zip::DateTime::from_date_and_time(time.year().try_into().ok()?, month, day, hour, minute, second).ok()
}
