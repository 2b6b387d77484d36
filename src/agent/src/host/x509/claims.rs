//! What a request asks for and a certificate grants: who holds which key, under which names, for what.

use std::collections::BTreeSet;
use std::net::IpAddr;

use x509_parser::oid_registry::{OID_X509_EXT_EXTENDED_KEY_USAGE, OID_X509_EXT_SUBJECT_ALT_NAME};
use x509_parser::prelude::{X509Certificate, X509Extension};
use yasna::Tag;

use super::{KeyKind, certificate, der, describe_subject};
use crate::host::Result;

const DNS: u64 = 2;
const URI: u64 = 6;
const IP: u64 = 7;

const USAGES: [(&str, [u64; 9]); 2] =
    [("server", [1, 3, 6, 1, 5, 5, 7, 3, 1]), ("client", [1, 3, 6, 1, 5, 5, 7, 3, 2])];

/// Each part stays encoded, so that a reissued certificate keeps even what we cannot name.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Claims {
    pub subject: Vec<u8>,
    pub public_key: Vec<u8>,
    names: BTreeSet<Vec<u8>>,
    usages: BTreeSet<Vec<u8>>,
}

impl Claims {
    pub(super) fn new(subject: &[u8], public_key: &[u8], extensions: &[X509Extension]) -> Self {
        let listed = |oid| {
            let matching = extensions.iter().filter(|extension| extension.oid == oid);
            matching.filter_map(|extension| der::items(extension.value)).flatten().collect()
        };
        Self {
            subject: subject.into(),
            public_key: public_key.into(),
            names: listed(OID_X509_EXT_SUBJECT_ALT_NAME),
            usages: listed(OID_X509_EXT_EXTENDED_KEY_USAGE),
        }
    }

    pub fn of(certificate: &X509Certificate) -> Self {
        Self::new(certificate.subject().as_raw(), certificate.public_key().raw, certificate.extensions())
    }

    /// Takes a DNS name, an IP address or a URI, with or without OpenSSL's prefix for it.
    pub fn add_name(&mut self, written: &str) -> Result<()> {
        let name =
            ["DNS:", "IP:", "URI:"].iter().find_map(|kind| written.strip_prefix(kind)).unwrap_or(written);
        let is_label = |label: &str| {
            (1..64).contains(&label.len())
                && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
        };
        let is_domain = name.strip_prefix("*.").unwrap_or(name).split('.').all(is_label)
            && !name.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
        let (tag, bytes) = match name.trim_matches(['[', ']']).parse() {
            Ok(IpAddr::V4(address)) => (IP, address.octets().to_vec()),
            Ok(IpAddr::V6(address)) => (IP, address.octets().to_vec()),
            _ if written.starts_with("URI:")
                && name.contains(':')
                && name.bytes().all(|byte| byte.is_ascii_graphic()) =>
            {
                (URI, name.into())
            }
            _ if is_domain && !written.starts_with("IP:") => (DNS, name.to_ascii_lowercase().into()),
            _ => {
                return Err(
                    format!("{written:?} is not a DNS name, an IP address, or `URI:` and a URI").into()
                );
            }
        };
        self.names.insert(der::primitive(Tag::context(tag), &bytes));
        Ok(())
    }

    /// Takes `server` or `client`.
    pub fn add_usage(&mut self, usage: &str) {
        self.usages.extend(USAGES.iter().filter(|(name, _)| *name == usage).map(|(_, arcs)| der::oid(arcs)));
    }

    /// Those that we have no word for are given as numbers.
    pub fn usages(&self) -> Vec<String> {
        #[expect(
            clippy::redundant_closure_for_method_calls,
            reason = "the method's lifetimes are too narrow"
        )]
        let oids =
            self.usages.iter().filter_map(|usage| yasna::parse_ber(usage, |reader| reader.read_oid()).ok());
        oids.map(|oid| {
            let known = USAGES.iter().find(|(_, arcs)| oid.components() == arcs);
            known.map_or_else(|| oid.to_string(), |(name, _)| (*name).into())
        })
        .collect()
    }

    pub fn is_anonymous(&self) -> bool {
        self.names.is_empty() && describe_subject(&self.subject).is_empty()
    }

    pub(super) fn extensions(&self) -> Vec<Vec<u8>> {
        // Names that stand in for an empty subject must be critical.
        let lists =
            [(17, describe_subject(&self.subject).is_empty(), &self.names), (37, false, &self.usages)];
        let filled = lists.into_iter().filter(|(.., items)| !items.is_empty());
        filled
            .map(|(number, critical, items)| {
                der::extension(number, critical, &der::sequence(&items.iter().cloned().collect::<Vec<_>>()))
            })
            .collect()
    }

    /// Lines for a diff.
    pub fn describe(&self) -> String {
        #[expect(
            clippy::redundant_closure_for_method_calls,
            reason = "the method's lifetimes are too narrow"
        )]
        let names = self
            .names
            .iter()
            .filter_map(|name| yasna::parse_ber(name, |reader| reader.read_tagged_der()).ok());
        let names = names.map(|name| match certificate::address(name.value()) {
            Some(address) if name.tag() == Tag::context(IP) => format!("name: {address}\n"),
            _ => format!("name: {}\n", name.value().escape_ascii()),
        });
        let subject = format!("subject: {}\n", describe_subject(&self.subject).join(", "));
        let usages = self.usages().into_iter().map(|usage| format!("usage: {usage}\n"));
        let key = KeyKind::describe(&self.public_key);
        [subject].into_iter().chain(names).chain(usages).chain([key]).collect()
    }
}
