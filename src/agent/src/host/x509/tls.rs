//! The start of every TLS client's configuration.

use std::sync::Arc;

use tokio_rustls::rustls::client::WantsClientCert;
use tokio_rustls::rustls::client::danger::ServerCertVerifier;
use tokio_rustls::rustls::crypto::CryptoProvider;
use tokio_rustls::rustls::crypto::ring::{self, kx_group};
use tokio_rustls::rustls::{ClientConfig, ConfigBuilder};

use crate::host::{OrFail, Result};

pub fn provider() -> Arc<CryptoProvider> {
    #[allow(deprecated, reason = "the alternative needs cmake, and old etcd has no post-quantum TLS")]
    let usual = ring::default_provider();
    // The order of Go and OpenSSL. rustls starts with P-384, which takes both ends many times as long.
    let kx_groups = vec![kx_group::X25519, kx_group::SECP256R1, kx_group::SECP384R1];
    Arc::new(CryptoProvider { kx_groups, ..usual })
}

pub fn client_with(
    verifier: Arc<dyn ServerCertVerifier>,
) -> Result<ConfigBuilder<ClientConfig, WantsClientCert>> {
    let builder = ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions();
    Ok(builder.or_fail("cannot set up TLS")?.dangerous().with_custom_certificate_verifier(verifier))
}
