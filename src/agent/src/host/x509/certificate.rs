//! Reads certificates, including the old kinds that rustls will not parse.

use std::fmt::Display;
use std::net::IpAddr;
use std::path::Path;

use jiff::Timestamp;
use tokio_rustls::rustls::pki_types::{CertificateDer, pem::PemObject};
use x509_parser::prelude::{ExtendedKeyUsage, GeneralName, X509Certificate};
use x509_parser::time::ASN1Time;

use super::read_text;
use crate::host::{OrFail, Result};

/// Every certificate in a PEM file, and at least one.
pub fn load(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    from_pem(&read_text(path)?, path.display())
}

/// Every certificate in PEM text, and at least one. `source` is for errors.
pub fn from_pem(text: &str, source: impl Display) -> Result<Vec<CertificateDer<'static>>> {
    let chain: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(text.as_bytes()).collect();
    let chain = chain.or_fail(format_args!("cannot parse {source}"))?;
    if chain.is_empty() {
        return Err(format!("{source} holds no PEM certificate").into());
    }
    Ok(chain)
}

pub fn parse(der: &[u8]) -> Option<X509Certificate<'_>> {
    x509_parser::parse_x509_certificate(der).ok().map(|(_, certificate)| certificate)
}

/// The DNS names and the IP addresses among the subject's alternative names.
pub fn alternative_names(certificate: &X509Certificate) -> (Vec<String>, Vec<IpAddr>) {
    let (mut names, mut addresses) = (Vec::new(), Vec::new());
    let extension = certificate.subject_alternative_name().ok().flatten();
    for name in extension.iter().flat_map(|extension| &extension.value.general_names) {
        match *name {
            GeneralName::DNSName(name) => names.push(name.to_owned()),
            GeneralName::IPAddress(bytes) => addresses.extend(address(bytes)),
            _ => {}
        }
    }
    (names, addresses)
}

pub(super) fn address(bytes: &[u8]) -> Option<IpAddr> {
    let six = || <[u8; 16]>::try_from(bytes).map(|six| IpAddr::from(six).to_canonical());
    <[u8; 4]>::try_from(bytes).map(IpAddr::from).or_else(|_| six()).ok()
}

pub fn signed(certificate: &X509Certificate, ca: &X509Certificate) -> bool {
    certificate.issuer() == ca.subject() && certificate.verify_signature(Some(ca.public_key())).is_ok()
}

/// A certificate that lists no purposes is good for all.
pub fn may(certificate: &X509Certificate, purpose: fn(&ExtendedKeyUsage) -> bool) -> bool {
    certificate
        .extended_key_usage()
        .is_ok_and(|usage| usage.is_none_or(|usage| usage.value.any || purpose(usage.value)))
}

/// A version 1 root has no extension with which to say that it is a CA.
pub fn is_ca(certificate: &X509Certificate) -> bool {
    certificate.is_ca() || (certificate.extensions().is_empty() && is_root(certificate))
}

pub fn is_root(certificate: &X509Certificate) -> bool {
    certificate.issuer() == certificate.subject()
}

/// The last day of 9999, which means "no end", is just past what a timestamp holds.
pub fn timestamp(time: ASN1Time) -> Timestamp {
    Timestamp::from_second(time.timestamp()).unwrap_or(Timestamp::MAX)
}
