//! Distinguished names, written as a list of parts such as `O=example` and `CN=etcd`.

use x509_cert::attr::AttributeTypeAndValue;
use x509_cert::der::oid::ObjectIdentifier;
use x509_cert::der::oid::db::{rfc3280, rfc4519};
use x509_cert::der::{Any, Decode, Encode, Tag};
use x509_cert::name::{Name, RelativeDistinguishedName};
use x509_parser::prelude::{FromDer, X509Name};

use crate::host::Result;

const ATTRIBUTES: [(&str, ObjectIdentifier, Tag); 8] = [
    ("CN", rfc4519::CN, Tag::Utf8String),
    ("O", rfc4519::O, Tag::Utf8String),
    ("OU", rfc4519::OU, Tag::Utf8String),
    ("L", rfc4519::L, Tag::Utf8String),
    ("ST", rfc4519::ST, Tag::Utf8String),
    ("C", rfc4519::C, Tag::PrintableString),
    ("DC", rfc4519::DC, Tag::Ia5String),
    ("emailAddress", rfc3280::EMAIL_ADDRESS, Tag::Ia5String),
];

pub fn encode_subject(parts: &[String]) -> Result<Vec<u8>> {
    let encode = |part: &String| {
        let (name, value) = part.split_once('=').unwrap_or_default();
        let Some(&(_, oid, tag)) = ATTRIBUTES.iter().find(|(known, ..)| known.eq_ignore_ascii_case(name))
        else {
            let known = ATTRIBUTES.map(|(name, ..)| name).join(", ");
            return Err(format!(
                "{part:?} is not a part of a subject. Write NAME=value, with one of {known}"
            )
            .into());
        };
        let fits = match tag {
            Tag::PrintableString => value.len() == 2 && value.bytes().all(|byte| byte.is_ascii_alphabetic()),
            Tag::Ia5String => value.is_ascii(),
            _ => true,
        };
        if !fits || value.is_empty() || value.contains(char::is_control) {
            return Err(format!("{value:?} cannot be a subject's {name}").into());
        }
        let attribute = AttributeTypeAndValue { oid, value: Any::new(tag, value.as_bytes())? };
        Ok(RelativeDistinguishedName::try_from(vec![attribute])?)
    };
    Ok(Name::from(parts.iter().map(encode).collect::<Result<Vec<_>>>()?).to_der()?)
}

/// Go looks an issuer up by the bytes of its name, so one that would be written differently is refused.
pub(super) fn decode_subject(encoded: &[u8]) -> Result<Name> {
    let name = Name::from_der(encoded).ok().filter(|name| name.to_der().is_ok_and(|again| again == encoded));
    Ok(name.ok_or_else(|| {
        format!("the name `{}` is not in standard DER", describe_subject(encoded).join(", "))
    })?)
}

pub fn describe_subject(encoded: &[u8]) -> Vec<String> {
    let Ok((_, name)) = X509Name::from_der(encoded) else { return Vec::new() };
    let parts = name.iter_attributes().map(|attribute| {
        let known =
            ATTRIBUTES.iter().find(|(_, known, _)| known.as_bytes() == attribute.attr_type().as_bytes());
        let label = known.map_or_else(|| attribute.attr_type().to_id_string(), |(label, ..)| (*label).into());
        format!("{label}={}", String::from_utf8_lossy(attribute.as_slice()))
    });
    parts.collect()
}
