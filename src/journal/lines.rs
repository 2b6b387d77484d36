//! A record as a line: its CRC-32 in eight hexadecimal digits, a space, and JSON.
//!
//! The JSON is the record's outline. If that leaves anything out, its field `encrypted` holds the whole record.

use std::io::BufRead;

use serde::Deserialize;

use super::{Record, RunKey, VERSION, format_1};

/// The sum and its space.
const PREFIX: usize = 9;

pub fn encode(record: &Record, key: &RunKey) -> Result<Vec<u8>, String> {
    let mut line = Vec::with_capacity(1000);
    line.resize(PREFIX, 0);
    let outline = record.outline();
    serde_json::to_writer(&mut line, outline.as_ref().unwrap_or(record))
        .map_err(|error| error.to_string())?;
    if outline.is_some() {
        let whole = key.encrypt(serde_json::to_vec(record).map_err(|error| error.to_string())?)?;
        // In place of the closing brace.
        line.pop();
        for part in [r#","encrypted":""#, &whole, "\"}"] {
            line.extend_from_slice(part.as_bytes());
        }
    }
    let (sum, json) = line.split_at_mut(PREFIX);
    sum.copy_from_slice(prefix(json).as_bytes());
    line.push(b'\n');
    Ok(line)
}

fn prefix(json: &[u8]) -> String {
    format!("{:08x} ", crc32fast::hash(json))
}

/// The JSON of a line that is whole.
fn checked(line: &[u8]) -> Option<&[u8]> {
    let (sum, json) = line.strip_suffix(b"\n")?.split_at_checked(PREFIX)?;
    (sum == prefix(json).as_bytes()).then_some(json)
}

/// Without a key, it gives outlines.
pub struct Reader<'a> {
    key: Option<&'a RunKey>,
    /// From the first line.
    version: Option<u32>,
}

impl<'a> Reader<'a> {
    pub fn new(key: Option<&'a RunKey>) -> Self {
        Self { key, version: None }
    }

    /// `None` if the line is torn.
    pub fn decode(&mut self, line: &[u8]) -> Option<Result<Record, String>> {
        checked(line).map(|json| self.parse(json))
    }

    fn parse(&mut self, json: &[u8]) -> Result<Record, String> {
        #[derive(Deserialize)]
        struct Envelope<'a> {
            version: Option<u32>,
            encrypted: Option<&'a str>,
        }
        let unreadable = |error| format!("a record cannot be read: {error}");
        let envelope: Envelope = serde_json::from_slice(json).map_err(unreadable)?;
        self.version = self.version.or(envelope.version);
        match (self.version, self.key.zip(envelope.encrypted)) {
            (Some(version), _) if version > VERSION => {
                return Err(format!(
                    "it has format {version}, and this rollplay reads up to {VERSION}; use a newer one"
                ));
            }
            (Some(1), _) => format_1::migrate(json),
            (_, Some((key, whole))) => {
                serde_json::from_slice(&key.decrypt(whole).ok_or("its key does not decrypt it")?)
            }
            (_, None) => serde_json::from_slice(json),
        }
        .map_err(unreadable)
    }

    /// Hands over each record, and gives the length of all that is whole. A torn tail is dropped.
    pub fn read(
        mut self,
        mut input: impl BufRead,
        mut take: impl FnMut(Record) -> Result<(), String>,
    ) -> Result<u64, String> {
        let (mut line, mut whole, mut torn) = (Vec::new(), 0, None);
        for number in 1_u64.. {
            line.clear();
            if input.read_until(b'\n', &mut line).map_err(|error| error.to_string())? == 0 {
                break;
            }
            match (self.decode(&line), torn) {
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
}
