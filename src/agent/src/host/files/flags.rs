//! The flags that `chattr` sets and `lsattr` shows.

use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use rustix::fs::OFlags;

use crate::host::{Context, OrFail, Result};
use crate::protocol::Diff;

/// The letter, the kernel's bit and Ansible's name, in the order of `lsattr`.
const FLAGS: [(char, u32, &str); 19] = [
    ('s', 0x1, "zero"),
    ('u', 0x2, "undelete"),
    ('S', 0x8, "synchronous"),
    ('D', 0x1_0000, "dirsync"),
    ('i', 0x10, "immutable"),
    ('a', 0x20, "append"),
    ('d', 0x40, "nodump"),
    ('A', 0x80, "noatime"),
    ('c', 0x4, "compressed"),
    ('E', 0x800, "encrypted"),
    ('j', 0x4000, "journaled"),
    ('I', 0x1000, "indexed"),
    ('t', 0x8000, "notail"),
    ('T', 0x2_0000, "blockhint"),
    ('e', 0x8_0000, "extents"),
    ('C', 0x80_0000, "nocow"),
    ('x', 0x200_0000, "dax"),
    ('N', 0x1000_0000, "inline"),
    ('P', 0x2000_0000, "project"),
];

/// These say how the file system stores a file, and are not for a user to change.
const STRUCTURAL: &str = "EIeN";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Flags(u32);

impl Flags {
    /// `None` where the file or its file system has none.
    pub fn of(path: &Path, found: &Metadata) -> Option<Self> {
        (found.is_file() || found.is_dir()).then(|| get(&open(path).ok()?).ok().map(Self)).flatten()
    }

    pub fn letters(self) -> String {
        self.entries().map(|(letter, ..)| letter).collect()
    }

    pub fn names(self) -> Vec<String> {
        self.entries().map(|(.., name)| name.to_owned()).collect()
    }

    fn entries(self) -> impl Iterator<Item = (char, u32, &'static str)> {
        FLAGS.into_iter().filter(move |(_, bit, _)| self.0 & bit != 0)
    }
}

/// The flags that a step turns on, and those that it turns off.
#[derive(Debug, Clone, Copy)]
pub(super) struct FlagChange {
    on: u32,
    off: u32,
}

impl FlagChange {
    pub fn parse(text: &str) -> Result<Self> {
        let letters = text.strip_prefix(['+', '-', '=']).unwrap_or(text);
        if let Some(stray) = letters.chars().find(|letter| FLAGS.iter().all(|flag| flag.0 != *letter)) {
            return Err(format!(
                "`attributes` has {stray:?}, which is no flag of chattr; write it like \"+i\""
            )
            .into());
        }
        let settable = || FLAGS.iter().filter(|flag| !STRUCTURAL.contains(flag.0));
        let named = settable().filter(|flag| letters.contains(flag.0)).map(|flag| flag.1).sum();
        Ok(match text.chars().next() {
            Some('+') => Self { on: named, off: 0 },
            Some('-') => Self { on: 0, off: named },
            _ => Self { on: named, off: settable().map(|flag| flag.1).sum() },
        })
    }

    /// Gives a diff if it makes a change, or would. Links and devices have no flags.
    pub fn apply(self, context: &Context, path: &Path, found: &Metadata) -> Result<Option<Diff>> {
        if !found.is_file() && !found.is_dir() {
            return Ok(None);
        }
        let file = open(path).or_cannot("open", path)?;
        let before = match get(&file) {
            Err(_) if self.on == 0 => return Ok(None),
            held => held.or_cannot("read the chattr flags of", path)?,
        };
        let after = before & !self.off | self.on;
        if before != after && !context.dry {
            set(&file, after).or_cannot("set the chattr flags of", path)?;
        }
        let [old, new] = [before, after].map(|bits| format!("attributes: {}\n", Flags(bits).letters()));
        let subject = format!("{} (attributes)", path.display());
        Ok((before != after).then_some(Diff { subject, before: old, after: new }))
    }
}

/// It may have become a pipe since it was looked at.
fn open(path: &Path) -> io::Result<File> {
    File::options().read(true).custom_flags(OFlags::NONBLOCK.bits().cast_signed()).open(path)
}

#[cfg(target_os = "linux")]
fn get(file: &File) -> io::Result<u32> {
    Ok(rustix::fs::ioctl_getflags(file)?.bits())
}

#[cfg(target_os = "linux")]
fn set(file: &File, bits: u32) -> io::Result<()> {
    Ok(rustix::fs::ioctl_setflags(file, rustix::fs::IFlags::from_bits_retain(bits))?)
}

#[cfg(not(target_os = "linux"))]
fn get(_: &File) -> io::Result<u32> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(not(target_os = "linux"))]
fn set(_: &File, _: u32) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
