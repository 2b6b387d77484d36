//! What a member's certificates are good for.

use std::net::IpAddr;
use std::path::Path;

use crate::host::net::names;
use crate::host::x509::certificate::{alternative_names, load, may, parse, signed};
use crate::host::{Context, Result};
use crate::modules::etcdctl::Certificate;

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
