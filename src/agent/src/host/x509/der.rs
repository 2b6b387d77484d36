//! The pieces of DER that requests and certificates share.

use jiff::Timestamp;
use yasna::models::{ObjectIdentifier, TaggedDerValue};
use yasna::tags::{TAG_GENERALIZEDTIME, TAG_UTCTIME};
use yasna::{Tag, construct_der};

pub fn sequence(items: &[Vec<u8>]) -> Vec<u8> {
    constructed(yasna::tags::TAG_SEQUENCE, items)
}

/// The items keep their order, so a set must have only one.
pub fn constructed(tag: Tag, items: &[Vec<u8>]) -> Vec<u8> {
    let value = TaggedDerValue::from_tag_pc_and_bytes(tag, yasna::PCBit::Constructed, items.concat());
    construct_der(|writer| writer.write_tagged_der(&value))
}

pub fn primitive(tag: Tag, bytes: &[u8]) -> Vec<u8> {
    construct_der(|writer| writer.write_tagged_der(&TaggedDerValue::from_tag_and_bytes(tag, bytes.into())))
}

pub fn oid(arcs: &[u64]) -> Vec<u8> {
    construct_der(|writer| writer.write_oid(&ObjectIdentifier::from_slice(arcs)))
}

pub fn octets(bytes: &[u8]) -> Vec<u8> {
    construct_der(|writer| writer.write_bytes(bytes))
}

pub fn unsigned(big_endian: &[u8]) -> Vec<u8> {
    construct_der(|writer| writer.write_bigint_bytes(big_endian, true))
}

pub fn truth() -> Vec<u8> {
    construct_der(|writer| writer.write_bool(true))
}

pub fn bits(bytes: &[u8], length: usize) -> Vec<u8> {
    construct_der(|writer| writer.write_bitvec_bytes(bytes, length))
}

/// RFC 5280 wants two digits for the years from 1950 to 2049.
pub fn time(moment: Timestamp) -> Vec<u8> {
    let short = (1950..2050).contains(&moment.to_zoned(jiff::tz::TimeZone::UTC).year());
    let text = moment.strftime("%Y%m%d%H%M%SZ").to_string();
    if short {
        primitive(TAG_UTCTIME, &text.as_bytes()[2..])
    } else {
        primitive(TAG_GENERALIZEDTIME, text.as_bytes())
    }
}

/// `number` ends the extension's identifier, which starts with 2.5.29.
pub fn extension(number: u64, critical: bool, value: &[u8]) -> Vec<u8> {
    sequence(&[oid(&[2, 5, 29, number]), if critical { truth() } else { Vec::new() }, octets(value)])
}

/// The items of a sequence, each still encoded.
pub fn items(sequence: &[u8]) -> Option<Vec<Vec<u8>>> {
    #[expect(clippy::redundant_closure_for_method_calls, reason = "the method's lifetimes are too narrow")]
    yasna::parse_ber(sequence, |reader| reader.collect_sequence_of(|item| item.read_der())).ok()
}
