//! Turns claims into a certificate.

use std::path::Path;

use jiff::Timestamp;
use sha1::{Digest, Sha1};
use x509_parser::prelude::{FromDer, ParsedExtension, SubjectPublicKeyInfo, X509Certificate};
use yasna::Tag;

use super::{Claims, Key, KeyKind, armour, certificate, der, describe_subject};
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
        let signed = self.key.sign(|algorithm| {
            der::sequence(&[
                der::constructed(Tag::context(0), &[der::unsigned(&[2])]),
                der::unsigned(&serial),
                algorithm,
                self.name.clone(),
                der::sequence(&[terms.not_before, terms.not_after].map(der::time)),
                claims.subject.clone(),
                claims.public_key.clone(),
                der::constructed(Tag::context(3), &[der::sequence(&self.extensions(claims, terms))]),
            ])
        })?;
        Ok(armour("CERTIFICATE", &signed) + &self.chain)
    }

    fn extensions(&self, claims: &Claims, terms: Terms) -> Vec<Vec<u8>> {
        const SIGNS: u8 = 0x80;
        const ENCIPHERS_KEYS: u8 = 0x20;
        const SIGNS_CERTIFICATES_AND_LISTS: u8 = 0x06;
        let is_rsa = KeyKind::of(&claims.public_key).is_some_and(|kind| kind.r#type == KeyType::Rsa);
        let usage = match (terms.is_ca, is_rsa) {
            (true, _) => SIGNS | SIGNS_CERTIFICATES_AND_LISTS,
            (false, true) => SIGNS | ENCIPHERS_KEYS,
            (false, false) => SIGNS,
        };
        let constraints = der::sequence(&[if terms.is_ca { der::truth() } else { Vec::new() }]);
        let mut extensions = vec![
            der::extension(15, true, &der::bits(&[usage], 8 - usage.trailing_zeros() as usize)),
            der::extension(19, true, &constraints),
            der::extension(14, false, &der::octets(&Sha1::digest(&claims.public_key))),
        ];
        let issuer_id = self.key_id.as_ref().map(|id| der::sequence(&[der::primitive(Tag::context(0), id)]));
        extensions.extend(issuer_id.map(|id| der::extension(35, false, &id)));
        extensions.extend(claims.extensions());
        extensions
    }
}
