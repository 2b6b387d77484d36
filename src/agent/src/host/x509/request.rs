//! Certificate signing requests, as in PKCS#10.

use tokio_rustls::rustls::pki_types::{CertificateSigningRequestDer, pem::PemObject};
use x509_cert::attr::Attributes;
use x509_cert::der::{Decode, Encode};
use x509_cert::request::{CertReq, CertReqInfo, ExtensionReq, Version};
use x509_cert::spki::SubjectPublicKeyInfo;
use x509_parser::cri_attributes::ParsedCriAttribute;
use x509_parser::prelude::{FromDer, X509CertificationRequest};

use super::subject::decode_subject;
use super::{Claims, Key, armour};
use crate::host::{OrFail, Result};

pub struct Request {
    pub claims: Claims,
    pub pem: String,
}

impl Request {
    pub fn new(claims: Claims, key: &Key) -> Result<Self> {
        let (extensions, mut attributes) = (claims.extensions()?, Attributes::new());
        if !extensions.is_empty() {
            attributes.insert(ExtensionReq(extensions).try_into()?)?;
        }
        let info = CertReqInfo {
            version: Version::V1,
            subject: decode_subject(&claims.subject)?,
            public_key: SubjectPublicKeyInfo::from_der(&claims.public_key)?,
            attributes,
        };
        let signed = CertReq { algorithm: key.signature_algorithm()?, signature: key.sign(&info)?, info };
        Ok(Self { claims, pem: armour("CERTIFICATE REQUEST", &signed.to_der()?) })
    }

    /// Fails unless the holder of the key signed it.
    pub fn parse(pem: String) -> Result<Self> {
        let der = CertificateSigningRequestDer::from_pem_slice(pem.as_bytes())
            .map_err(|_| "the request is not PEM that starts with BEGIN CERTIFICATE REQUEST")?;
        let (_, request) = X509CertificationRequest::from_der(&der).or_fail("the request is malformed")?;
        request.verify_signature().or_fail("the request's signature does not hold")?;
        let info = &request.certification_request_info;
        let extensions = info.iter_attributes().find_map(|attribute| match attribute.parsed_attribute() {
            ParsedCriAttribute::ExtensionRequest(requested) => Some(requested.extensions.as_slice()),
            _ => None,
        });
        let claims = Claims::new(info.subject.as_raw(), info.subject_pki.raw, extensions.unwrap_or_default());
        Ok(Self { claims, pem })
    }
}
