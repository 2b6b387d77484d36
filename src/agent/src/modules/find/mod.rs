#[cfg(feature = "host")]
mod criteria;
#[cfg(feature = "host")]
mod listing;
#[cfg(feature = "host")]
mod run;

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::encoding::Encoding;
use crate::schema::{Mode, Pattern, Text, Type, Typed};
use crate::shared::Algorithm;

crate::module! {
    /// Lists what is in directories and meets every criterion, sorted by name within each directory.
    ///
    /// It fails if more than 250,000 paths match.
    name: "find",
    effect: Read,
    params: Args {
        /// The directories to look in.
        paths | path | name: Vec<PathBuf>,
        /// Shell patterns, of which the name must match one.
        patterns | pattern: Option<Vec<String>>,
        /// Shell patterns, of which the name must match none.
        excludes | exclude: Option<Vec<String>>,
        /// `patterns` and `excludes` are regular expressions, which match from the start of the name.
        use_regex: bool = false,
        /// What to list.
        file_type: Kind = "file",
        /// Look in subdirectories too.
        recurse: bool = false,
        /// With `recurse`, how many levels. 1 is the directory itself.
        depth: Option<usize>,
        /// List names that start with a dot.
        hidden: bool = false,
        /// Go into directories behind symbolic links.
        follow: bool = false,
        /// At least this old, or with a minus at most: a number of `s`, `m`, `h`, `d` or `w`, such as `-2d`.
        age: Option<Text>,
        /// The time that `age` goes by.
        age_stamp: Stamp = "mtime",
        /// A file of at least this size, or with a minus at most: a number of `b`, `k`, `m`, `g` or `t`.
        size: Option<Text>,
        /// A file with a line that this matches from its start.
        contains: Option<Pattern>,
        /// `contains` may match anywhere, across lines too.
        read_whole_file: bool = false,
        /// The encoding of the files that `contains` searches.
        encoding: Encoding = "utf-8",
        /// With these permissions.
        mode: Option<Mode>,
        /// If false, any one of the bits of `mode` will do.
        exact_mode: bool = true,
        /// Hash each file.
        get_checksum: bool = false,
        /// The hash for that.
        checksum_algorithm | checksum | checksum_algo: Algorithm = "sha1",
        /// Stop after this many.
        limit: Option<usize>,
    },
    result: Found {
        /// What was found.
        files: Listing,
        /// How many that is.
        matched: usize,
        /// How many were looked at.
        examined: usize,
        /// What could not be looked into, and why. That does not fail the step.
        skipped_paths: BTreeMap<String, String>,
    },
}

/// A list of entries, which travels as a [table](crate::protocol::table).
#[derive(Debug, Clone, Default)]
pub struct Listing {
    /// One for each set of paths that differ only in their rows' fields.
    common: Vec<Entry>,
    rows: Vec<Row>,
}

#[derive(Debug, Clone)]
struct Row {
    common: usize,
    path: PathBuf,
    inode: u64,
    size: u64,
    times: [f64; 3],
    checksum: Option<String>,
}

impl Typed for Listing {
    const TYPE: Type = Vec::<Entry>::TYPE;
}

crate::choice! {
    pub enum Kind { File = "file", Directory = "directory", Link = "link", Any = "any" }
}

crate::choice! {
    pub enum Stamp { Mtime = "mtime", Atime = "atime", Ctime = "ctime" }
}

crate::record! {
    pub struct Entry {
        /// Its path, which starts with one of `paths`.
        path: PathBuf,
        /// It is a directory.
        isdir: bool,
        /// It is a regular file.
        isreg: bool,
        /// It is a symbolic link.
        islnk: bool,
        /// It is a block device.
        isblk: bool,
        /// It is a character device.
        ischr: bool,
        /// It is a named pipe.
        isfifo: bool,
        /// It is a socket.
        issock: bool,
        /// The set-user-ID bit is set.
        isuid: bool,
        /// The set-group-ID bit is set.
        isgid: bool,
        /// Its owner may read it.
        rusr: bool,
        /// Its owner may write it.
        wusr: bool,
        /// Its owner may execute it.
        xusr: bool,
        /// Its group may read it.
        rgrp: bool,
        /// Its group may write it.
        wgrp: bool,
        /// Its group may execute it.
        xgrp: bool,
        /// Others may read it.
        roth: bool,
        /// Others may write it.
        woth: bool,
        /// Others may execute it.
        xoth: bool,
        /// Its inode number.
        inode: u64,
        /// The device that holds it.
        dev: u64,
        /// How many hard links it has.
        nlink: u64,
        /// Permission bits in octal.
        mode: String,
        /// Its size in bytes.
        size: u64,
        /// Its owner's ID.
        uid: u32,
        /// Its group's ID.
        gid: u32,
        /// Its owner's name, or else the ID.
        pw_name: String,
        /// Its group's name, or else the ID.
        gr_name: String,
        /// When it was last read, in seconds since 1970.
        atime: f64,
        /// When its content last changed.
        mtime: f64,
        /// When its status last changed.
        ctime: f64,
        /// With `get_checksum`, a regular file's hash.
        checksum: Option<String>,
    }
}
