//! Builds the TLS configuration from files on the host.

use std::path::Path;
use std::sync::Arc;

use tokio_rustls::rustls::ClientConfig;
use tokio_rustls::rustls::sign::{CertifiedKey, SingleCertAndKey};

use super::trust::Trust;
use crate::host::Result;
use crate::host::x509::{self, Key, certificate};

const SYSTEM_BUNDLES: [&str; 5] = [
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
];

/// Whom a client trusts, and who it is.
pub struct Credentials<'a> {
    /// Without it, the system's.
    pub ca_certs: Option<&'a Path>,
    /// What an error calls them.
    pub ca_source: &'static str,
    /// A local server's own certificate, which needs no CA.
    pub own_cert: Option<&'a Path>,
    /// A certificate and its key.
    pub identity: Option<(&'a Path, &'a Path)>,
    pub rules: Rules,
}

/// Which servers' certificates pass.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rules {
    /// The web's. A certificate that is itself among the CAs passes too.
    Web,
    /// Also the old kinds that etcd accepts: version 1, signed with SHA-1, or named only by a common name.
    Etcd,
    AcceptAny,
}

impl Credentials<'_> {
    pub fn configure(&self) -> Result<ClientConfig> {
        let bundle = || SYSTEM_BUNDLES.iter().map(Path::new).find(|path| path.exists());
        let ca_certs = self.ca_certs.or_else(bundle).filter(|_| self.rules != Rules::AcceptAny);
        let ca_certs = ca_certs.map(certificate::load).transpose()?;
        let own = self.own_cert.and_then(|path| certificate::load(path).ok()?.into_iter().next());
        let builder = x509::client_with(Arc::new(Trust::new(ca_certs.unwrap_or_default(), own, self)))?;
        Ok(match self.identity {
            Some((cert, key)) => builder.with_client_cert_resolver(Arc::new(identity(cert, key)?)),
            None => builder.with_no_client_auth(),
        })
    }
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
