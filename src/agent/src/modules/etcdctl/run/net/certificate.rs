//! Reads X.509 certificates, including the old kinds that rustls will not parse.

use std::fs;
use std::net::IpAddr;
use std::path::Path;

use tokio_rustls::rustls::pki_types::{CertificateDer, pem::PemObject};
use x509_parser::prelude::{ExtendedKeyUsage, GeneralName, X509Certificate};

use super::names;
use crate::host::{Context, OrFail, Result};
use crate::modules::etcdctl::Certificate;

/// Every certificate in a PEM file, and at least one.
pub fn load(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let pem = fs::read(path).or_cannot("read", path)?;
    let chain: Vec<_> =
        CertificateDer::pem_slice_iter(&pem).collect::<Result<_, _>>().or_cannot("parse", path)?;
    if chain.is_empty() {
        return Err(format!("{} holds no PEM certificate", path.display()).into());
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
            GeneralName::IPAddress(bytes) => {
                addresses.extend(<[u8; 4]>::try_from(bytes).map(IpAddr::from));
                addresses.extend(<[u8; 16]>::try_from(bytes).map(|six| IpAddr::from(six).to_canonical()));
            }
            _ => {}
        }
    }
    (names, addresses)
}

/// A certificate that lists no purposes is good for all.
pub fn may(certificate: &X509Certificate, purpose: fn(&ExtendedKeyUsage) -> bool) -> bool {
    certificate
        .extended_key_usage()
        .is_ok_and(|usage| usage.is_none_or(|usage| usage.value.any || purpose(usage.value)))
}

/// Whether a member that trusts `ca` is likely to accept this certificate from a client.
pub fn suits_client(path: &Path, ca: Option<&Path>) -> bool {
    let chain = load(path).unwrap_or_default();
    let chain: Vec<_> = chain.iter().filter_map(|der| parse(der)).collect();
    let issued_by = |ca| {
        let authorities = load(ca).unwrap_or_default();
        let mut authorities = authorities.iter().filter_map(|der| parse(der));
        authorities.any(|authority| chain.iter().any(|link| signed(link, &authority)))
    };
    chain.first().is_some_and(|leaf| may(leaf, |usage| usage.client_auth)) && ca.is_none_or(issued_by)
}

pub fn signed(certificate: &X509Certificate, authority: &X509Certificate) -> bool {
    certificate.issuer() == authority.subject()
        && certificate.verify_signature(Some(authority.public_key())).is_ok()
}

pub fn describe(context: &Context, path: &Path) -> Result<Certificate> {
    let chain = load(path)?;
    let leaf = chain.first().and_then(|der| parse(der));
    let leaf = leaf.ok_or_else(|| format!("{} holds a malformed certificate", path.display()))?;
    let (names, addresses) = alternative_names(&leaf);
    let resolved = names.iter().filter(|name| !name.starts_with('*'));
    let resolved = resolved.flat_map(|name| names::resolve(context, name).unwrap_or_default());
    Ok(Certificate {
        path: path.to_owned(),
        addresses: addresses.iter().map(IpAddr::to_string).collect(),
        resolved: resolved.map(|address| address.to_string()).collect(),
        names,
        expired: leaf.validity().not_after < x509_parser::time::ASN1Time::now(),
    })
}
