//! Reads etcd's write-ahead log and its raft snapshots, which are protocol buffers. etcd may be writing them.

use std::fs::{self, File};
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use prost::Message;
use prost::encoding::{WireType, decode_key, decode_varint};

use crate::host::{OrFail, Result};

/// Far above etcd's limit on a request, so only a torn length is larger.
const MAX_RECORD_BYTES: u64 = 1 << 30;
/// Enough of a record to tell what kind of request it holds.
const HEAD_BYTES: u64 = 128;

#[derive(Message)]
pub struct Record {
    #[prost(int64, tag = "1")]
    pub kind: i64,
    #[prost(bytes = "vec", tag = "3")]
    pub data: Vec<u8>,
}

impl Record {
    pub const METADATA: i64 = 1;
    pub const ENTRY: i64 = 2;
    pub const SNAPSHOT: i64 = 5;
}

#[derive(Message)]
pub struct Metadata {
    #[prost(uint64, tag = "1")]
    pub member_id: u64,
    #[prost(uint64, tag = "2")]
    pub cluster_id: u64,
}

/// Says that a snapshot is complete.
#[derive(Message)]
pub struct SnapshotMarker {
    #[prost(uint64, tag = "1")]
    pub index: u64,
}

#[derive(Message)]
pub struct Entry {
    /// 0 for a request; the others change the members.
    #[prost(int32, tag = "1")]
    pub kind: i32,
    #[prost(uint64, tag = "3")]
    pub index: u64,
    #[prost(bytes = "vec", tag = "4")]
    pub data: Vec<u8>,
}

/// Any message whose second field is all that matters.
#[derive(Message)]
pub struct Second {
    #[prost(bytes = "vec", optional, tag = "2")]
    pub data: Option<Vec<u8>>,
}

#[derive(Message)]
struct RaftSnapshot {
    #[prost(bytes = "vec", tag = "1")]
    store: Vec<u8>,
}

/// The files named `NUMBER-INDEX.extension`, each with that raft index, oldest first.
pub fn files(directory: &Path, extension: &str) -> Vec<(u64, PathBuf)> {
    let indexed = |path: PathBuf| {
        let stem = path.file_stem().filter(|_| path.extension().is_some_and(|found| found == extension))?;
        Some((u64::from_str_radix(stem.to_str()?.split_once('-')?.1, 16).ok()?, path))
    };
    let paths = fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut files: Vec<_> = paths.filter_map(indexed).collect();
    files.sort_by(|a, b| a.1.cmp(&b.1));
    files
}

/// They end where the file's unused space, or a record that is half written, begins. Long requests of the
/// v3 API, which are most of a log's bytes, are left out unread.
pub fn records(path: &Path) -> Result<impl Iterator<Item = Record> + use<>> {
    let mut file = BufReader::new(File::open(path).or_cannot("read", path)?);
    Ok(std::iter::from_fn(move || {
        loop {
            let mut header = [0; 8];
            file.read_exact(&mut header).ok()?;
            // The top byte has a flag, and then the number of padding bytes.
            let padding = if header[7] & 0x80 == 0 { 0 } else { u64::from(header[7] & 7) };
            let length = u64::from_le_bytes(header) & ((1 << 56) - 1);
            (1..MAX_RECORD_BYTES).contains(&length).then_some(())?;
            let mut bytes = Vec::new();
            file.by_ref().take(length.min(HEAD_BYTES)).read_to_end(&mut bytes).ok()?;
            let rest = length.saturating_sub(HEAD_BYTES) + padding;
            if length > HEAD_BYTES && is_v3_request(&bytes) == Some(true) {
                file.seek_relative(rest.try_into().ok()?).ok()?;
                continue;
            }
            file.by_ref().take(rest).read_to_end(&mut bytes).ok()?;
            return Record::decode(bytes.get(..usize::try_from(length).ok()?)?).ok();
        }
    }))
}

/// Fields are written in the order of their tags. A v2 request has one at 2, and 100 is a header.
fn is_v3_request(mut head: &[u8]) -> Option<bool> {
    let is_entry = enter(&mut head)? == 3 && enter(&mut head)? == 4;
    Some(is_entry && (3..100).contains(&enter(&mut head)?))
}

/// Moves past a message's leading numbers into its first other field, and gives that one's tag.
fn enter(message: &mut &[u8]) -> Option<u32> {
    loop {
        let (tag, kind) = decode_key(message).ok()?;
        decode_varint(message).ok()?;
        if kind != WireType::Varint {
            return (kind == WireType::LengthDelimited).then_some(tag);
        }
    }
}

/// The v2 store in a snapshot file, as JSON.
pub fn v2_store(path: &Path) -> Result<Vec<u8>> {
    let file = Second::decode(&*fs::read(path).or_cannot("read", path)?).or_cannot("parse", path)?;
    Ok(RaftSnapshot::decode(&*file.data.unwrap_or_default()).or_cannot("parse", path)?.store)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use prost::Message;

    use super::{Entry, Record, Second, records};

    #[test]
    fn long_v3_requests_are_left_out_and_what_follows_them_is_read() {
        let v2 = |length| Second { data: Some(vec![b'x'; length]) }.encode_to_vec();
        // Field 4, a put, is an entry's data too.
        let v3 = |length| Entry { data: vec![b'x'; length], ..Entry::default() }.encode_to_vec();
        let mut file = tempfile::NamedTempFile::new().unwrap();
        for (index, data) in (1..).zip([v3(50_001), v2(50_002), v3(203), v3(4), v2(5)]) {
            let entry = Entry { kind: 0, index, data }.encode_to_vec();
            let record = Record { kind: Record::ENTRY, data: entry }.encode_to_vec();
            let padding = record.len().next_multiple_of(8) - record.len();
            let header = record.len() as u64 | (0x80 | padding as u64) << 56;
            file.write_all(&[&header.to_le_bytes()[..], &record, &vec![0; padding]].concat()).unwrap();
        }
        let read = records(file.path()).unwrap().map(|record| Entry::decode(&*record.data).unwrap().index);
        assert_eq!(read.collect::<Vec<_>>(), [2, 4, 5]);
    }
}
