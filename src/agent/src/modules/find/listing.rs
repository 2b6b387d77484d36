//! Gathers what was found in a few hundred bytes for each path.

use std::collections::HashMap;
use std::fs::Metadata;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::Path;

use serde_json::Value;

use super::{Entry, Listing, Row};
use crate::host::files::{Permissions, paths};
use crate::host::{Context, FromWire, Result, ToWire};
use crate::protocol::{MAX_FRAME_BYTES, table};

/// With these two, the result fits in one message.
const MOST_PATHS: usize = 250_000;
const MOST_TEXT_BYTES: usize = MAX_FRAME_BYTES / 2;

const COLUMNS: [&str; 7] = ["path", "inode", "size", "atime", "mtime", "ctime", "checksum"];

#[derive(Default)]
pub(super) struct Lister {
    pub listing: Listing,
    /// By mode, owner, group, device and number of links.
    common: HashMap<(u32, u32, u32, u64, u64), usize>,
    /// By their IDs, since a look-up may start a process.
    names: HashMap<(u32, u32), (String, String)>,
    text_bytes: usize,
}

impl Lister {
    pub fn count(&self) -> usize {
        self.listing.rows.len()
    }

    pub fn add(&mut self, context: &Context, path: &Path, found: &Metadata, checksum: Option<String>) {
        let Listing { common, rows } = &mut self.listing;
        let key = (found.mode(), found.uid(), found.gid(), found.dev(), found.nlink());
        let index = *self.common.entry(key).or_insert_with(|| {
            let held = Permissions::of(found);
            let names = self.names.entry((held.uid, held.gid));
            let names = names.or_insert_with(|| (held.owner(context), held.group(context))).clone();
            common
                .push(Entry { checksum: checksum.as_ref().map(|_| String::new()), ..describe(found, names) });
            common.len() - 1
        });
        self.text_bytes += path.as_os_str().len() + checksum.as_ref().map_or(0, String::len);
        let (inode, size, times) = (found.ino(), found.len(), paths::times(found));
        rows.push(Row { common: index, path: path.into(), inode, size, times, checksum });
    }

    pub fn check_size(&self) -> Result<()> {
        if self.count() <= MOST_PATHS && self.text_bytes <= MOST_TEXT_BYTES {
            return Ok(());
        }
        Err(format!(
            "more than {} paths match, which is too many for one result; narrow the search, set `limit`, \
             or let a `command` work on them",
            self.count() - 1
        )
        .into())
    }
}

/// All but the columns.
fn describe(found: &Metadata, (pw_name, gr_name): (String, String)) -> Entry {
    let (held, kind) = (Permissions::of(found), found.file_type());
    let [isuid, isgid, _, rusr, wusr, xusr, rgrp, wgrp, xgrp, roth, woth, xoth] =
        std::array::from_fn(|place| held.mode & (0o4000 >> place) != 0);
    Entry {
        isdir: found.is_dir(),
        isreg: found.is_file(),
        islnk: found.is_symlink(),
        isblk: kind.is_block_device(),
        ischr: kind.is_char_device(),
        isfifo: kind.is_fifo(),
        issock: kind.is_socket(),
        isuid,
        isgid,
        rusr,
        wusr,
        xusr,
        rgrp,
        wgrp,
        xgrp,
        roth,
        woth,
        xoth,
        dev: found.dev(),
        nlink: found.nlink(),
        mode: held.octal(),
        uid: held.uid,
        gid: held.gid,
        pw_name,
        gr_name,
        ..Entry::default()
    }
}

impl ToWire for Listing {
    fn to_wire(&self) -> Value {
        let rows = self.rows.iter().map(
            |Row { common, path, inode, size, times: [atime, mtime, ctime], checksum }| {
                let fields: [&dyn ToWire; 8] = [common, path, inode, size, atime, mtime, ctime, checksum];
                fields.map(ToWire::to_wire)
            },
        );
        let parts = [
            (table::COMMON, self.common.to_wire()),
            (table::COLUMNS, COLUMNS.into()),
            (table::ROWS, rows.collect()),
        ];
        parts.into_iter().collect()
    }
}

impl FromWire for Listing {
    fn read(&mut self, _: &Context, _: Value) -> Result<()> {
        Err("it is only ever a result".into())
    }
}
