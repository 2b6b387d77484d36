//! Certificate signing requests, as in PKCS#10.

use tokio_rustls::rustls::pki_types::{CertificateSigningRequestDer, pem::PemObject};
use x509_parser::cri_attributes::ParsedCriAttribute;
use x509_parser::prelude::{FromDer, X509CertificationRequest};
use yasna::Tag;
use yasna::tags::TAG_SET;

use super::{Claims, Key, armour, der};
use crate::host::{OrFail, Result};

const EXTENSION_REQUEST: [u64; 7] = [1, 2, 840, 113_549, 1, 9, 14];

pub struct Request {
    pub claims: Claims,
    pub pem: String,
}

impl Request {
    pub fn new(claims: Claims, key: &Key) -> Result<Self> {
        let extensions = claims.extensions();
        let requested = der::sequence(&[
            der::oid(&EXTENSION_REQUEST),
            der::constructed(TAG_SET, &[der::sequence(&extensions)]),
        ]);
        let attributes =
            der::constructed(Tag::context(0), &[if extensions.is_empty() { Vec::new() } else { requested }]);
        let signed = key.sign(|_| {
            der::sequence(&[
                der::unsigned(&[0]),
                claims.subject.clone(),
                claims.public_key.clone(),
                attributes,
            ])
        })?;
        Ok(Self { claims, pem: armour("CERTIFICATE REQUEST", &signed) })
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
