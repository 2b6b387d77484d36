//! Goes through the entries of a tar or zip archive. Their names are not to be trusted.

use std::cell::Cell;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use tar::EntryType;

use super::sparse::Layout;
use crate::host::{OrFail, Result, compression};
use crate::protocol::CHUNK_BYTES;

const UNREADABLE: &str = "`src` is damaged, or is not a tar or zip archive";

/// The tar crate holds an entry's long name and extended headers in memory, however large they are.
const MAX_HEADER_BYTES: usize = 16 << 20;

pub struct Entry {
    pub name: PathBuf,
    pub kind: Kind,
    pub mode: u32,
    pub modified: Option<i64>,
    /// User and group, each by name and by ID.
    pub owner: Option<[(String, u64); 2]>,
}

#[derive(PartialEq, Eq)]
pub enum Kind {
    File,
    Directory,
    Symlink(PathBuf),
    HardLink(PathBuf),
    Special,
}

type Visit<'a> = &'a mut dyn FnMut(Entry, &mut dyn Read) -> Result<()>;

pub fn each(archive: &Path, visit: Visit) -> Result<()> {
    let file = File::open(archive).or_cannot("read", archive)?;
    match compression::first_bytes(archive)?[..] {
        [] => Err(format!("{UNREADABLE}: it is empty").into()),
        [b'P', b'K', 3 | 5, ..] => each_of_zip(file, visit),
        _ => each_of_tar(file, visit),
    }
}

/// While there is a budget, it fails rather than read more.
struct Metered<'a> {
    file: BufReader<File>,
    budget: &'a Cell<Option<usize>>,
}

impl Read for Metered<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.file.read(buffer)?;
        if let Some(budget) = self.budget.get() {
            let too_long =
                || io::Error::other(format!("an entry's header is over {} MiB", MAX_HEADER_BYTES >> 20));
            self.budget.set(Some(budget.checked_sub(length).ok_or_else(too_long)?));
        }
        Ok(length)
    }
}

fn each_of_tar(file: File, visit: Visit) -> Result<()> {
    let budget = Cell::new(None);
    let mut archive =
        tar::Archive::new(Metered { file: BufReader::with_capacity(CHUNK_BYTES, file), budget: &budget });
    let mut entries = archive.entries().or_fail(UNREADABLE)?;
    loop {
        budget.set(Some(MAX_HEADER_BYTES));
        let Some(mut entry) = entries.next().transpose().or_fail(UNREADABLE)? else { return Ok(()) };
        budget.set(None);
        if entry.header().entry_type() == EntryType::XGlobalHeader {
            io::copy(&mut entry, &mut io::sink()).or_fail(UNREADABLE)?;
            continue;
        }
        let mut layout = Layout::of(&mut entry).or_fail(UNREADABLE)?;
        let (header, name) =
            (entry.header(), layout.name.take().unwrap_or_else(|| entry.path_bytes().into()));
        let link = path_of(&entry.link_name_bytes().unwrap_or_default());
        let kind = match header.entry_type() {
            EntryType::Directory => Kind::Directory,
            EntryType::Regular if name.ends_with(b"/") => Kind::Directory,
            EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => Kind::File,
            EntryType::Symlink => Kind::Symlink(link),
            EntryType::Link => Kind::HardLink(link),
            _ => Kind::Special,
        };
        let owner = [(header.username(), header.uid()), (header.groupname(), header.gid())]
            .map(|(name, id)| (name.ok().flatten().unwrap_or_default().to_owned(), id.unwrap_or_default()));
        let described = Entry {
            name: path_of(&name),
            kind,
            mode: header.mode().or_fail(UNREADABLE)?,
            modified: header.mtime().ok().and_then(|time| time.try_into().ok()),
            owner: Some(owner),
        };
        visit(described, &mut layout.expand(&mut entry).or_fail(UNREADABLE)?)?;
        // What is left unread would count as the next entry's header.
        io::copy(&mut entry, &mut io::sink()).or_fail(UNREADABLE)?;
    }
}

fn each_of_zip(file: File, visit: Visit) -> Result<()> {
    let mut archive = zip::ZipArchive::new(file).or_fail(UNREADABLE)?;
    for index in 0..archive.len() {
        let mut entry = archive.by_index(index).or_fail(UNREADABLE)?;
        let (kind, usual) = if entry.is_symlink() {
            let mut target = Vec::new();
            (&mut entry).take(4096).read_to_end(&mut target).or_fail(UNREADABLE)?;
            (Kind::Symlink(path_of(&target)), 0o777)
        } else if entry.is_dir() {
            (Kind::Directory, 0o755)
        } else {
            (Kind::File, 0o644)
        };
        let mode = entry.unix_mode().map(|mode| mode & 0o777).filter(|mode| *mode != 0).unwrap_or(usual);
        let modified = entry.last_modified().and_then(seconds_of);
        visit(Entry { name: path_of(entry.name_raw()), kind, mode, modified, owner: None }, &mut entry)?;
    }
    Ok(())
}

fn seconds_of(time: zip::DateTime) -> Option<i64> {
    let [month, day, hour, minute, second] =
        [time.month(), time.day(), time.hour(), time.minute(), time.second()].map(u8::cast_signed);
    let local = jiff::civil::DateTime::new(time.year().cast_signed(), month, day, hour, minute, second, 0);
    Some(local.ok()?.to_zoned(jiff::tz::TimeZone::system()).ok()?.timestamp().as_second())
}

fn path_of(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}
