use serde_json::Value as Json;

use super::lines::{self, Reader};
use super::{History, Kind, Record, RunKey};

const FORMAT_1: &[u8] = include_bytes!("../../tests/fixtures/run-format-1/runs/format-1.journal");
const FIXTURE: &[u8] = include_bytes!("../../tests/fixtures/run-format-2/runs/format-2.journal");
const KEY: &str = include_str!("../../tests/fixtures/run-format-2/keys/format-2.key");

fn key() -> RunKey {
    RunKey::new(&hex::decode(KEY.trim()).unwrap().try_into().unwrap())
}

fn records(journal: &[u8], key: Option<&RunKey>) -> Vec<Record> {
    let mut reader = Reader::new(key);
    journal.split_inclusive(|byte| *byte == b'\n').map(|line| reader.decode(line).unwrap().unwrap()).collect()
}

/// Whether all that `part` says is in `whole`, where a field that is left out is false.
fn is_within(part: &Json, whole: &Json) -> bool {
    match (part, whole) {
        (Json::Object(part), _) => part.iter().all(|(name, field)| is_within(field, &whole[name])),
        (Json::Array(part), Json::Array(whole)) => {
            part.len() == whole.len() && part.iter().zip(whole).all(|(part, whole)| is_within(part, whole))
        }
        _ => part == whole || *part == false && whole.is_null(),
    }
}

fn line_ends() -> impl Iterator<Item = usize> {
    FIXTURE.iter().enumerate().filter(|(_, byte)| **byte == b'\n').map(|(index, _)| index + 1)
}

#[test]
fn every_record_of_format_1_is_migrated_whole() {
    for (line, record) in str::from_utf8(FORMAT_1).unwrap().lines().zip(records(FORMAT_1, None)) {
        let migrated = serde_json::to_value(record).unwrap();
        assert!(is_within(&serde_json::from_str(&line[9..]).unwrap(), &migrated), "{line}\n{migrated}");
    }
}

#[test]
fn every_record_of_format_2_is_read_whole() {
    for (line, record) in str::from_utf8(FIXTURE).unwrap().lines().zip(records(FIXTURE, Some(&key()))) {
        let mut written: Json = serde_json::from_str(&line[9..]).unwrap();
        if let Some(whole) = written["encrypted"].as_str() {
            written = serde_json::from_slice(&key().decrypt(whole).unwrap()).unwrap();
        }
        assert!(is_within(&written, &serde_json::to_value(record).unwrap()), "{written}");
    }
}

#[test]
fn without_its_key_a_journal_gives_no_value() {
    let text = |key| serde_json::to_string(&records(FIXTURE, key)).unwrap();
    let key = key();
    for value in ["said a", "given-word", "looked-up"] {
        assert!(text(Some(&key)).contains(value) && !text(None).contains(value), "{value}");
    }
    let (outline, _) = History::read(FIXTURE, None).unwrap();
    assert!(outline.entries.values().any(|logged| logged.entry.kind == Kind::Encrypted));
    let other = RunKey::new(&[0; 32]);
    assert_eq!(History::read(FIXTURE, Some(&other)).unwrap_err(), "its key does not decrypt it");
    assert_ne!(key.hash(&"guess"), other.hash(&"guess"));
}

#[test]
fn a_torn_tail_is_dropped() {
    for end in line_ends().skip(1) {
        let whole = line_ends().take_while(|earlier| *earlier < end).last().unwrap();
        for tail in [&FIXTURE[whole..end - 1], &FIXTURE[whole..whole + 5], &[0; 100], b"\0\0\n\0"] {
            let (_, length) = History::read([&FIXTURE[..whole], tail].concat().as_slice(), None).unwrap();
            assert_eq!(length, whole as u64);
        }
    }
}

#[test]
fn damage_before_the_tail_and_a_newer_format_are_named() {
    let mut damaged = FIXTURE.to_vec();
    damaged[line_ends().nth(1).unwrap() + 20] ^= 1;
    assert_eq!(History::read(damaged.as_slice(), None).unwrap_err(), "line 3 is damaged");

    let mut header = History::read(FIXTURE, None).unwrap().0.header;
    header.version = 3;
    let newer = lines::encode(&Record::Run(header), &key()).unwrap();
    assert!(History::read(newer.as_slice(), None).unwrap_err().starts_with("it has format 3"));
}

/// Each damaged line gets a new checksum, or the damage would never reach the parser.
#[test]
fn no_damage_panics() {
    let odd =
        ["18446744073709551615", "-9223372036854775808", "null", "[]", "\"\"", "{", "\"run\"", "1e999", "0"];
    let (mut rng, mut read) = (fastrand::Rng::with_seed(1), 0);
    let format_1: Vec<_> =
        str::from_utf8(FORMAT_1).unwrap().lines().map(|line| line[9..].to_owned()).collect();
    let format_2: Vec<_> =
        records(FIXTURE, Some(&key())).iter().map(|it| serde_json::to_string(it).unwrap()).collect();
    for original in [format_1, format_2].iter().cycle().take(500) {
        let mut records = original.clone();
        let (one, other) = (rng.usize(..records.len()), rng.usize(..records.len()));
        records.swap(one.max(1), other.max(1));
        let colons: Vec<usize> = records[one].match_indices(':').map(|(index, _)| index + 1).collect();
        let start = colons[rng.usize(..colons.len())];
        let length = records[one][start..].find([',', '}']).unwrap();
        records[one].replace_range(start..start + length, odd[rng.usize(..odd.len())]);
        let line = |json: &String| format!("{:08x} {json}\n", crc32fast::hash(json.as_bytes()));
        if let Ok((history, _)) = History::read(records.iter().map(line).collect::<String>().as_bytes(), None)
        {
            assert!(history.entries.keys().all(|serial| *serial <= history.next_serial));
            read += 1;
        }
    }
    assert!((50..450).contains(&read), "{read} of 500 were read");
}
