use super::{History, Record, lines};

const FIXTURE: &[u8] = include_bytes!("../../tests/fixtures/run-format-1/runs/format-1.journal");

fn line_ends() -> impl Iterator<Item = usize> {
    FIXTURE.iter().enumerate().filter(|(_, byte)| **byte == b'\n').map(|(index, _)| index + 1)
}

#[test]
fn every_record_of_format_1_is_read_whole() {
    for line in FIXTURE.split_inclusive(|byte| *byte == b'\n') {
        let written = lines::encode(&lines::decode(line).unwrap().unwrap());
        assert_eq!(String::from_utf8_lossy(&written), String::from_utf8_lossy(line));
    }
}

#[test]
fn a_torn_tail_is_dropped() {
    for end in line_ends().skip(1) {
        let whole = line_ends().take_while(|earlier| *earlier < end).last().unwrap();
        for tail in [&FIXTURE[whole..end - 1], &FIXTURE[whole..whole + 5], &[0; 100], b"\0\0\n\0"] {
            let (_, length) = History::read([&FIXTURE[..whole], tail].concat().as_slice()).unwrap();
            assert_eq!(length, whole as u64);
        }
    }
}

#[test]
fn damage_before_the_tail_and_a_newer_format_are_named() {
    let mut damaged = FIXTURE.to_vec();
    damaged[line_ends().nth(1).unwrap() + 20] ^= 1;
    assert_eq!(History::read(damaged.as_slice()).unwrap_err(), "line 3 is damaged");

    let mut header = History::read(FIXTURE).unwrap().0.header;
    header.version = 2;
    let newer = lines::encode(&Record::Run(header));
    assert!(History::read(newer.as_slice()).unwrap_err().starts_with("it has format 2"));
}

/// Each damaged line gets a new checksum, or the damage would never reach the parser.
#[test]
fn no_damage_panics() {
    let odd =
        ["18446744073709551615", "-9223372036854775808", "null", "[]", "\"\"", "{", "\"run\"", "1e999", "0"];
    let (mut rng, mut read) = (fastrand::Rng::with_seed(1), 0);
    let original: Vec<&str> = str::from_utf8(FIXTURE).unwrap().lines().map(|line| &line[9..]).collect();
    for _ in 0..500 {
        let mut records: Vec<String> = original.iter().map(ToString::to_string).collect();
        let (one, other) = (rng.usize(..records.len()), rng.usize(..records.len()));
        records.swap(one.max(1), other.max(1));
        let colons: Vec<usize> = records[one].match_indices(':').map(|(index, _)| index + 1).collect();
        let start = colons[rng.usize(..colons.len())];
        let length = records[one][start..].find([',', '}']).unwrap();
        records[one].replace_range(start..start + length, odd[rng.usize(..odd.len())]);
        let line = |json: &String| format!("{:08x} {json}\n", crc32fast::hash(json.as_bytes()));
        if let Ok((history, _)) = History::read(records.iter().map(line).collect::<String>().as_bytes()) {
            assert!(history.entries.keys().all(|serial| *serial <= history.next_serial));
            read += 1;
        }
    }
    assert!((50..450).contains(&read), "{read} of 500 were read");
}
