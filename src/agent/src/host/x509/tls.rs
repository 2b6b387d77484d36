//! The start of every TLS client's configuration.

use std::sync::Arc;

use tokio_rustls::rustls::client::WantsClientCert;
use tokio_rustls::rustls::client::danger::ServerCertVerifier;
use tokio_rustls::rustls::crypto::{CryptoProvider, ring};
use tokio_rustls::rustls::{ClientConfig, ConfigBuilder};

use crate::host::{OrFail, Result};

pub fn provider() -> Arc<CryptoProvider> {
    #[allow(deprecated, reason = "the alternative needs cmake, and old etcd has no post-quantum TLS")]
    Arc::new(ring::default_provider())
}

pub fn client_with(
    verifier: Arc<dyn ServerCertVerifier>,
) -> Result<ConfigBuilder<ClientConfig, WantsClientCert>> {
    let builder = ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions();
    Ok(builder.or_fail("cannot set up TLS")?.dangerous().with_custom_certificate_verifier(verifier))
}
