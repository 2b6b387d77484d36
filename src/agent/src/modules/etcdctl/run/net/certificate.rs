//! What a member's certificates are good for.

use std::net::IpAddr;
use std::path::Path;

use sha2::Digest;
use x509_parser::prelude::{ASN1Time, X509Certificate, X509Error};

use crate::host::files::checksum;
use crate::host::net::names;
use crate::host::x509::certificate::{alternative_names, load, may, parse, signed};
use crate::host::x509::{Key, KeyKind};
use crate::host::{Context, Result};
use crate::modules::etcdctl::Certificate;
use crate::sha256::Sha256;
use crate::shared::KeyType;

/// With RSA, and with ECDSA.
const SHA1_SIGNATURES: [&str; 2] = ["1.2.840.113549.1.1.5", "1.2.840.10045.4.1"];

/// Whether a member that trusts `ca` is likely to accept this certificate from a client.
pub fn suits_client(path: &Path, ca: Option<&Path>) -> bool {
    let chain = load(path).unwrap_or_default();
    let chain: Vec<_> = chain.iter().filter_map(|der| parse(der)).collect();
    let issued_by = |ca| {
        let ca_certs = load(ca).unwrap_or_default();
        let mut ca_certs = ca_certs.iter().filter_map(|der| parse(der));
        ca_certs.any(|ca| chain.iter().any(|link| signed(link, &ca)))
    };
    chain.first().is_some_and(|leaf| may(leaf, |usage| usage.client_auth)) && ca.is_none_or(issued_by)
}

/// The server would only say that the handshake failed.
pub fn require_usable_key(path: &Path) -> Result<()> {
    let chain = load(path).unwrap_or_default();
    let leaf = chain.first().and_then(|der| parse(der));
    match leaf.and_then(|leaf| KeyKind::of(leaf.public_key().raw)) {
        Some(KeyKind { r#type: KeyType::Ec, bits: 385.. }) => Err(format!(
            "{} has a P-521 key, as etcd's auto-tls makes them, and rollplay's TLS has no such curve. \
             Give the member a certificate with an RSA, P-256, P-384 or Ed25519 key",
            path.display()
        )
        .into()),
        _ => Ok(()),
    }
}

/// The SHA-256 of each CA's public key.
pub fn fingerprints(bundle: &Path) -> Vec<String> {
    load(bundle).unwrap_or_default().iter().filter_map(|der| parse(der)).map(|ca| fingerprint(&ca)).collect()
}

fn fingerprint(certificate: &X509Certificate) -> String {
    checksum::hex(&Sha256::digest(certificate.public_key().raw))
}

/// An algorithm that we cannot verify is given the benefit of the doubt, as etcd may know it.
fn may_have_signed(ca: &X509Certificate, certificate: &X509Certificate) -> bool {
    certificate.issuer() == ca.subject()
        && certificate.verify_signature(Some(ca.public_key())) != Err(X509Error::SignatureVerificationError)
}

pub fn describe(
    context: &Context,
    path: &Path,
    key: Option<&Path>,
    bundle: Option<&Path>,
) -> Result<Certificate> {
    let (chain, cas) = (load(path)?, bundle.and_then(|bundle| load(bundle).ok()).unwrap_or_default());
    let chain: Vec<_> = chain.iter().filter_map(|der| parse(der)).collect();
    let leaf = chain.first().ok_or_else(|| format!("{} holds a malformed certificate", path.display()))?;
    let mut cas = cas.iter().filter_map(|der| parse(der));
    let ca = cas.find(|ca| ca == leaf || chain.iter().any(|link| may_have_signed(ca, link)));
    let (names, addresses) = alternative_names(leaf);
    let resolved = names.iter().filter(|name| !name.starts_with('*'));
    let resolved = resolved.flat_map(|name| names::resolve(context, name).unwrap_or_default());
    let common_name = leaf.subject().iter_common_name().find_map(|name| name.as_str().ok());
    Ok(Certificate {
        path: path.to_owned(),
        addresses: addresses.iter().map(IpAddr::to_string).collect(),
        resolved: resolved.map(|address| address.to_string()).collect(),
        names,
        expired: leaf.validity().not_after < ASN1Time::now(),
        days_left: (leaf.validity().not_after.timestamp() - ASN1Time::now().timestamp()).div_euclid(86_400),
        common_name: common_name.unwrap_or_default().into(),
        for_servers: may(leaf, |usage| usage.server_auth),
        for_clients: may(leaf, |usage| usage.client_auth),
        uses_sha1: SHA1_SIGNATURES.contains(&&*leaf.signature_algorithm.algorithm.to_id_string()),
        has_wrong_key: key
            .and_then(|key| Key::load(key).ok())
            .is_some_and(|key| key.public != leaf.public_key().raw),
        ca: ca.as_ref().map(fingerprint).unwrap_or_default(),
    })
}
