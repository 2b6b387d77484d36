//! Turns claims into a certificate.

use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;
use sha1::{Digest, Sha1};
use x509_cert::der::asn1::{GeneralizedTime, OctetString, UtcTime};
use x509_cert::der::oid::AssociatedOid;
use x509_cert::der::{DateTime, Decode, Encode};
use x509_cert::ext::Extension;
use x509_cert::ext::pkix::{
    AuthorityKeyIdentifier, BasicConstraints, KeyUsage, KeyUsages, SubjectKeyIdentifier,
};
use x509_cert::serial_number::SerialNumber;
use x509_cert::time::{Time, Validity};
use x509_cert::{Certificate, TbsCertificate, Version};
use x509_parser::prelude::{FromDer, ParsedExtension, SubjectPublicKeyInfo, X509Certificate};

use super::claims::extension;
use super::subject::decode_subject;
use super::{Claims, Key, KeyKind, armour, certificate, describe_subject};
use crate::host::{OrFail, Result};
use crate::shared::KeyType;

/// What the signer decides, whatever the request asks.
#[derive(Debug, Clone, Copy)]
pub struct Terms {
    pub is_ca: bool,
    pub not_before: Timestamp,
    pub not_after: Timestamp,
}

impl Terms {
    pub fn of(certificate: &X509Certificate) -> Self {
        let validity = certificate.validity();
        let [not_before, not_after] = [validity.not_before, validity.not_after].map(certificate::timestamp);
        Self { is_ca: certificate.is_ca(), not_before, not_after }
    }

    /// The lines of a diff. The day is enough, and is the same in a dry run and in the run after it.
    pub fn describe(self, claims: &Claims, issuer: &[u8]) -> String {
        let (issuer, day) = (describe_subject(issuer).join(", "), self.not_after.strftime("%F"));
        format!("{}issuer: {issuer}\nauthority: {}\nexpires: {day}\n", claims.describe(), self.is_ca)
    }
}

pub struct Issuer {
    /// Byte for byte as in its certificate, which is how Go looks an issuer up.
    pub name: Vec<u8>,
    key: Key,
    key_id: Option<Vec<u8>>,
    /// For an intermediate CA, the certificates that lead from it to the root.
    chain: String,
}

impl Issuer {
    pub fn itself(claims: &Claims, key_path: &Path) -> Result<Self> {
        let key = Key::load(key_path)?;
        if key.public != claims.public_key {
            let path = key_path.display();
            return Err(format!(
                "{path} is not the request's key, so it cannot self-sign. Give `issuer_cert` too"
            )
            .into());
        }
        Ok(Self { name: claims.subject.clone(), key, key_id: None, chain: String::new() })
    }

    /// The file may be a bundle: the issuer is the certificate in it that has this key and lasts longest.
    pub fn load(cert_path: &Path, key_path: &Path) -> Result<Self> {
        let (key, bundle) = (Key::load(key_path)?, certificate::load(cert_path)?);
        let bundle: Vec<_> = bundle.iter().filter_map(|der| certificate::parse(der)).collect();
        let path = cert_path.display();
        let own = bundle.iter().filter(|held| held.public_key().raw == key.public);
        let own = own.max_by_key(|held| held.validity().not_after);
        let own = own.ok_or_else(|| format!("{} is not the key of {path}", key_path.display()))?;
        if !certificate::is_ca(own) {
            return Err(format!("{path} is not a CA certificate").into());
        }
        let ends = Terms::of(own).not_after;
        if ends < Timestamp::now() {
            return Err(format!("the CA {path} expired at {ends}. Replace it first").into());
        }
        let key_id = own.extensions().iter().find_map(|extension| match extension.parsed_extension() {
            ParsedExtension::SubjectKeyIdentifier(id) => Some(id.0.to_vec()),
            _ => None,
        });
        let links = std::iter::successors(Some(own), |link| {
            bundle.iter().find(|above| certificate::signed(link, above))
        });
        let links = links.take(bundle.len()).take_while(|link| !certificate::is_root(link));
        let chain = links.map(|link| armour("CERTIFICATE", link.as_raw())).collect();
        Ok(Self { name: own.subject().as_raw().into(), key, key_id, chain })
    }

    pub fn has_signed(&self, certificate: &X509Certificate) -> bool {
        let key = SubjectPublicKeyInfo::from_der(&self.key.public);
        certificate.issuer().as_raw() == self.name
            && key.is_ok_and(|(_, key)| certificate.verify_signature(Some(&key)).is_ok())
    }

    /// The certificate and its chain, in PEM.
    pub fn sign(&self, claims: &Claims, terms: Terms) -> Result<String> {
        let serial = ring::rand::generate::<[u8; 16]>(&ring::rand::SystemRandom::new());
        let serial = serial.or_fail("cannot draw a serial number")?.expose();
        let tbs_certificate = TbsCertificate {
            version: Version::V3,
            serial_number: SerialNumber::new(&serial)?,
            signature: self.key.signature_algorithm()?,
            issuer: decode_subject(&self.name)?,
            validity: Validity { not_before: time(terms.not_before)?, not_after: time(terms.not_after)? },
            subject: decode_subject(&claims.subject)?,
            subject_public_key_info: Decode::from_der(&claims.public_key)?,
            issuer_unique_id: None,
            subject_unique_id: None,
            extensions: Some(self.extensions(claims, terms)?),
        };
        let signed = Certificate {
            signature_algorithm: tbs_certificate.signature.clone(),
            signature: self.key.sign(&tbs_certificate)?,
            tbs_certificate,
        };
        Ok(armour("CERTIFICATE", &signed.to_der()?) + &self.chain)
    }

    fn extensions(&self, claims: &Claims, terms: Terms) -> Result<Vec<Extension>> {
        let is_rsa = KeyKind::of(&claims.public_key).is_some_and(|kind| kind.r#type == KeyType::Rsa);
        let usage = KeyUsage(match (terms.is_ca, is_rsa) {
            (true, _) => KeyUsages::DigitalSignature | KeyUsages::KeyCertSign | KeyUsages::CRLSign,
            (false, true) => KeyUsages::DigitalSignature | KeyUsages::KeyEncipherment,
            (false, false) => KeyUsages::DigitalSignature.into(),
        });
        let constraints = BasicConstraints { ca: terms.is_ca, path_len_constraint: None };
        let key_id = SubjectKeyIdentifier(OctetString::new(Sha1::digest(&claims.public_key).to_vec())?);
        let mut extensions = vec![
            extension(KeyUsage::OID, true, &usage)?,
            extension(BasicConstraints::OID, true, &constraints)?,
            extension(SubjectKeyIdentifier::OID, false, &key_id)?,
        ];
        if let Some(id) = self.key_id.as_deref() {
            let id =
                AuthorityKeyIdentifier { key_identifier: Some(OctetString::new(id)?), ..Default::default() };
            extensions.push(extension(AuthorityKeyIdentifier::OID, false, &id)?);
        }
        extensions.extend(claims.extensions()?);
        Ok(extensions)
    }
}

/// RFC 5280 wants `UTCTime` up to 2049. The crate has no time before 1970.
fn time(moment: Timestamp) -> Result<Time> {
    let moment =
        DateTime::from_unix_duration(Duration::from_secs(moment.as_second().try_into().unwrap_or(0)))?;
    Ok(UtcTime::from_date_time(moment)
        .map_or_else(|_| GeneralizedTime::from_date_time(moment).into(), Time::from))
}
