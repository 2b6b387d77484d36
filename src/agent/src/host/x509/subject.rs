//! Distinguished names, written as a list of parts such as `O=example` and `CN=etcd`.

use x509_parser::prelude::{FromDer, X509Name};
use yasna::Tag;
use yasna::tags::{TAG_IA5STRING, TAG_PRINTABLESTRING, TAG_SET, TAG_UTF8STRING};

use super::der;
use crate::host::Result;

const ATTRIBUTES: [(&str, &[u64], Tag); 8] = [
    ("CN", &[2, 5, 4, 3], TAG_UTF8STRING),
    ("O", &[2, 5, 4, 10], TAG_UTF8STRING),
    ("OU", &[2, 5, 4, 11], TAG_UTF8STRING),
    ("L", &[2, 5, 4, 7], TAG_UTF8STRING),
    ("ST", &[2, 5, 4, 8], TAG_UTF8STRING),
    ("C", &[2, 5, 4, 6], TAG_PRINTABLESTRING),
    ("DC", &[0, 9, 2342, 19_200_300, 100, 1, 25], TAG_IA5STRING),
    ("emailAddress", &[1, 2, 840, 113_549, 1, 9, 1], TAG_IA5STRING),
];

pub fn encode_subject(parts: &[String]) -> Result<Vec<u8>> {
    let encode = |part: &String| {
        let (name, value) = part.split_once('=').unwrap_or_default();
        let Some((_, arcs, tag)) = ATTRIBUTES.iter().find(|(known, ..)| known.eq_ignore_ascii_case(name))
        else {
            let known = ATTRIBUTES.map(|(name, ..)| name).join(", ");
            return Err(format!(
                "{part:?} is not a part of a subject. Write NAME=value, with one of {known}"
            ));
        };
        let fits = match *tag {
            TAG_PRINTABLESTRING => value.len() == 2 && value.bytes().all(|byte| byte.is_ascii_alphabetic()),
            TAG_IA5STRING => value.is_ascii(),
            _ => true,
        };
        if !fits || value.is_empty() || value.contains(char::is_control) {
            return Err(format!("{value:?} cannot be a subject's {name}"));
        }
        let pair = der::sequence(&[der::oid(arcs), der::primitive(*tag, value.as_bytes())]);
        Ok(der::constructed(TAG_SET, &[pair]))
    };
    Ok(der::sequence(&parts.iter().map(encode).collect::<Result<Vec<_>, _>>()?))
}

pub fn describe_subject(encoded: &[u8]) -> Vec<String> {
    let Ok((_, name)) = X509Name::from_der(encoded) else { return Vec::new() };
    let parts = name.iter_attributes().map(|attribute| {
        let arcs: Vec<u64> = attribute.attr_type().iter().into_iter().flatten().collect();
        let known = ATTRIBUTES.iter().find(|(_, known, _)| *known == arcs);
        let label = known.map_or_else(|| attribute.attr_type().to_id_string(), |(label, ..)| (*label).into());
        format!("{label}={}", String::from_utf8_lossy(attribute.as_slice()))
    });
    parts.collect()
}
