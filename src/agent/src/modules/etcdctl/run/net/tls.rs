//! Builds the TLS configuration from files on the host.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use tokio_rustls::rustls::ClientConfig;
use tokio_rustls::rustls::crypto::{CryptoProvider, ring};
use tokio_rustls::rustls::pki_types::{PrivateKeyDer, pem::PemObject};
use tokio_rustls::rustls::sign::{CertifiedKey, SingleCertAndKey};

use super::trust::Trust;
use super::{Access, certificate};
use crate::host::{OrFail, Result};

const SYSTEM_BUNDLES: [&str; 2] = ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"];

pub fn configure(access: &Access) -> Result<ClientConfig> {
    #[allow(deprecated, reason = "the alternative needs cmake, and old etcd has no post-quantum TLS")]
    let provider = Arc::new(ring::default_provider());
    let bundle = || SYSTEM_BUNDLES.iter().map(Path::new).find(|path| path.exists());
    let authorities = access.ca_cert.as_deref().or_else(bundle).map(certificate::load).transpose()?;
    let own = access.own_cert.as_ref().and_then(|path| certificate::load(path).ok()?.into_iter().next());
    let trust = Trust::new(authorities.unwrap_or_default(), own, &provider);
    let builder = ClientConfig::builder_with_provider(provider.clone())
        .with_safe_default_protocol_versions()
        .or_fail("cannot set up TLS")?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(trust));
    Ok(match &access.identity {
        Some((cert, key)) => builder.with_client_cert_resolver(Arc::new(identity(cert, key, &provider)?)),
        None => builder.with_no_client_auth(),
    })
}

/// Not `with_client_auth_cert`, which refuses a version 1 certificate that etcd would accept.
fn identity(cert: &Path, key: &Path, provider: &CryptoProvider) -> Result<SingleCertAndKey> {
    let chain = certificate::load(cert)?;
    let pem = fs::read(key).or_cannot("read", key)?;
    let signer = PrivateKeyDer::from_pem_slice(&pem)
        .ok()
        .and_then(|der| provider.key_provider.load_private_key(der).ok());
    let signer = signer.ok_or_else(|| {
        let usable = "unencrypted PEM: RSA of 2048 to 4096 bits, ECDSA on P-256 or P-384, or Ed25519";
        format!("{} holds no usable key ({usable})", key.display())
    })?;
    let leaf = chain.first().and_then(|der| certificate::parse(der));
    if leaf.zip(signer.public_key()).is_some_and(|(leaf, public)| leaf.public_key().raw != &*public) {
        return Err(format!("{} is not the key of {}", key.display(), cert.display()).into());
    }
    Ok(CertifiedKey::new(chain, signer).into())
}
