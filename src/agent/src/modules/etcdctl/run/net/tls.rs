//! Builds the TLS configuration from files on the host.

use std::path::Path;
use std::sync::Arc;

use tokio_rustls::rustls::ClientConfig;
use tokio_rustls::rustls::sign::{CertifiedKey, SingleCertAndKey};

use super::Access;
use super::trust::Trust;
use crate::host::Result;
use crate::host::x509::{self, Key, certificate};

const SYSTEM_BUNDLES: [&str; 2] = ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"];

pub fn configure(access: &Access) -> Result<ClientConfig> {
    let bundle = || SYSTEM_BUNDLES.iter().map(Path::new).find(|path| path.exists());
    let authorities = access.ca_cert.as_deref().or_else(bundle).map(certificate::load).transpose()?;
    let own = access.own_cert.as_ref().and_then(|path| certificate::load(path).ok()?.into_iter().next());
    let trust = Trust::new(authorities.unwrap_or_default(), own, &x509::provider());
    let builder = x509::client_with(Arc::new(trust))?;
    Ok(match &access.identity {
        Some((cert, key)) => builder.with_client_cert_resolver(Arc::new(identity(cert, key)?)),
        None => builder.with_no_client_auth(),
    })
}

/// Not `with_client_auth_cert`, which refuses a version 1 certificate that etcd would accept.
fn identity(cert: &Path, key: &Path) -> Result<SingleCertAndKey> {
    let chain = certificate::load(cert)?;
    let Key { signer, public } = Key::load(key)?;
    let leaf = chain.first().and_then(|der| certificate::parse(der));
    if leaf.is_some_and(|leaf| leaf.public_key().raw != public) {
        return Err(format!("{} is not the key of {}", key.display(), cert.display()).into());
    }
    Ok(CertifiedKey::new(chain, signer).into())
}
