//! A record as a line: its CRC-32 in eight hexadecimal digits, a space, and its JSON.

use std::io::BufRead;

use super::{Record, VERSION};

/// The sum and its space.
const PREFIX: usize = 9;

pub fn encode(record: &Record) -> Vec<u8> {
    let mut line = Vec::with_capacity(1000);
    line.resize(PREFIX, 0);
    // Records hold nothing that JSON cannot.
    let _ = serde_json::to_writer(&mut line, record);
    let (sum, json) = line.split_at_mut(PREFIX);
    sum.copy_from_slice(prefix(json).as_bytes());
    line.push(b'\n');
    line
}

fn prefix(json: &[u8]) -> String {
    format!("{:08x} ", crc32fast::hash(json))
}

/// The JSON of a line that is whole.
fn checked(line: &[u8]) -> Option<&[u8]> {
    let (sum, json) = line.strip_suffix(b"\n")?.split_at_checked(PREFIX)?;
    (sum == prefix(json).as_bytes()).then_some(json)
}

/// `None` if the line is torn.
pub fn decode(line: &[u8]) -> Option<Result<Record, String>> {
    #[derive(serde::Deserialize)]
    struct Versioned {
        version: u32,
    }
    let json = checked(line)?;
    let version = || serde_json::from_slice::<Versioned>(json).map(|header| header.version);
    Some(match serde_json::from_slice(json) {
        Ok(Record::Run(header)) if header.version > VERSION => Err(newer(header.version)),
        Ok(record) => Ok(record),
        Err(error) => Err(version().map_or_else(|_| format!("a record cannot be read: {error}"), newer)),
    })
}

fn newer(version: u32) -> String {
    format!("it has format {version}, and this rollplay reads up to {VERSION}; use a newer one")
}

/// Hands over each record, and gives the length of all that is whole. A torn tail is dropped.
pub fn read(
    mut input: impl BufRead,
    mut take: impl FnMut(Record) -> Result<(), String>,
) -> Result<u64, String> {
    let (mut line, mut whole, mut torn) = (Vec::new(), 0, None);
    for number in 1_u64.. {
        line.clear();
        if input.read_until(b'\n', &mut line).map_err(|error| error.to_string())? == 0 {
            break;
        }
        match (decode(&line), torn) {
            (None, _) => _ = torn.get_or_insert(number),
            (Some(_), Some(torn)) => return Err(format!("line {torn} is damaged")),
            (Some(record), None) => {
                take(record?)?;
                whole += line.len() as u64;
            }
        }
    }
    Ok(whole)
}
