//! What a request asks for and a certificate grants: who holds which key, under which names, for what.

use std::collections::BTreeSet;
use std::net::IpAddr;

use x509_cert::der::asn1::{Ia5String, OctetString};
use x509_cert::der::oid::ObjectIdentifier;
use x509_cert::der::oid::db::rfc5280::{
    ID_CE_EXT_KEY_USAGE, ID_CE_SUBJECT_ALT_NAME, ID_KP_CLIENT_AUTH, ID_KP_SERVER_AUTH,
};
use x509_cert::der::{Any, Decode, Encode};
use x509_cert::ext::Extension;
use x509_cert::ext::pkix::name::GeneralName;
use x509_parser::prelude::{X509Certificate, X509Extension};

use super::{KeyKind, certificate, describe_subject};
use crate::host::Result;

const USAGES: [(&str, ObjectIdentifier); 2] = [("server", ID_KP_SERVER_AUTH), ("client", ID_KP_CLIENT_AUTH)];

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
        let listed = |oid: ObjectIdentifier| {
            let matching = extensions.iter().filter(|extension| extension.oid.as_bytes() == oid.as_bytes());
            let items = matching.filter_map(|extension| Vec::<Any>::from_der(extension.value).ok()).flatten();
            items.filter_map(|item| item.to_der().ok()).collect()
        };
        Self {
            subject: subject.into(),
            public_key: public_key.into(),
            names: listed(ID_CE_SUBJECT_ALT_NAME),
            usages: listed(ID_CE_EXT_KEY_USAGE),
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
        let name = match name.trim_matches(['[', ']']).parse::<IpAddr>() {
            Ok(address) => address.into(),
            _ if written.starts_with("URI:")
                && name.contains(':')
                && name.bytes().all(|byte| byte.is_ascii_graphic()) =>
            {
                GeneralName::UniformResourceIdentifier(Ia5String::new(name)?)
            }
            _ if is_domain && !written.starts_with("IP:") => {
                GeneralName::DnsName(Ia5String::new(&name.to_ascii_lowercase())?)
            }
            _ => {
                return Err(
                    format!("{written:?} is not a DNS name, an IP address, or `URI:` and a URI").into()
                );
            }
        };
        self.names.insert(name.to_der()?);
        Ok(())
    }

    /// Takes `server` or `client`.
    pub fn add_usage(&mut self, usage: &str) {
        self.usages.extend(
            USAGES.iter().filter(|(name, _)| *name == usage).filter_map(|(_, oid)| oid.to_der().ok()),
        );
    }

    /// Those that we have no word for are given as numbers.
    pub fn usages(&self) -> Vec<String> {
        let oids = self.usages.iter().filter_map(|usage| ObjectIdentifier::from_der(usage).ok());
        oids.map(|oid| {
            let known = USAGES.iter().find(|(_, known)| *known == oid);
            known.map_or_else(|| oid.to_string(), |(name, _)| (*name).into())
        })
        .collect()
    }

    pub fn is_anonymous(&self) -> bool {
        self.names.is_empty() && describe_subject(&self.subject).is_empty()
    }

    pub(super) fn extensions(&self) -> Result<Vec<Extension>> {
        // Names that stand in for an empty subject must be critical.
        let lists = [
            (ID_CE_SUBJECT_ALT_NAME, describe_subject(&self.subject).is_empty(), &self.names),
            (ID_CE_EXT_KEY_USAGE, false, &self.usages),
        ];
        let filled = lists.into_iter().filter(|(.., items)| !items.is_empty());
        filled
            .map(|(oid, critical, items)| {
                let items: Vec<_> = items.iter().map(|item| Any::from_der(item)).collect::<Result<_, _>>()?;
                extension(oid, critical, &items)
            })
            .collect()
    }

    /// Lines for a diff.
    pub fn describe(&self) -> String {
        let names = self.names.iter().filter_map(|name| {
            let shown = match GeneralName::from_der(name) {
                Ok(GeneralName::IpAddress(bytes)) => certificate::address(bytes.as_bytes())?.to_string(),
                _ => Any::from_der(name).ok()?.value().escape_ascii().to_string(),
            };
            Some(format!("name: {shown}\n"))
        });
        let subject = format!("subject: {}\n", describe_subject(&self.subject).join(", "));
        let usages = self.usages().into_iter().map(|usage| format!("usage: {usage}\n"));
        let key = KeyKind::describe(&self.public_key);
        [subject].into_iter().chain(names).chain(usages).chain([key]).collect()
    }
}

pub(super) fn extension(extn_id: ObjectIdentifier, critical: bool, value: &impl Encode) -> Result<Extension> {
    Ok(Extension { extn_id, critical, extn_value: OctetString::new(value.to_der()?)? })
}
