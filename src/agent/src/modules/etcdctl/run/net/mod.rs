//! Connections to a member: TLS, HTTP and gRPC.

pub mod certificate;
mod endpoint;

use std::error::Error;
use std::path::PathBuf;

pub use endpoint::{Endpoint, Page};
use tokio_rustls::rustls::ClientConfig;

use crate::host::net::{Credentials, cause};
use crate::host::{Failure, Result};

/// Where a member listens, and the files that let us in.
pub struct Access {
    pub url: String,
    /// Where it serves HTTP, if `listen-client-http-urls` keeps that apart from gRPC.
    pub http_url: Option<String>,
    pub ca_cert: Option<PathBuf>,
    /// The local member's own certificate, which needs no CA.
    pub own_cert: Option<PathBuf>,
    /// A certificate and its key.
    pub identity: Option<(PathBuf, PathBuf)>,
}

impl Access {
    fn tls(&self) -> Result<ClientConfig> {
        self.own_cert.iter().try_for_each(|path| certificate::require_usable_key(path))?;
        let credentials = Credentials {
            ca_certs: self.ca_cert.as_deref(),
            ca_source: "`ca_cert`",
            own_cert: self.own_cert.as_deref(),
            identity: self.identity.as_ref().map(|(cert, key)| (cert.as_path(), key.as_path())),
            rules: crate::host::net::Rules::Etcd,
        };
        credentials.configure()
    }
}

/// Adds a missing scheme, and turns "every address" into the loopback one.
pub fn client_url(text: &str, secure: bool) -> String {
    let (scheme, address) = text.split_once("://").unwrap_or((if secure { "https" } else { "http" }, text));
    let url = format!("{scheme}://{}", address.trim_end_matches('/'));
    url.replace("//0.0.0.0:", "//127.0.0.1:").replace("//[::]:", "//[::1]:")
}

impl From<etcd_client::Error> for Failure {
    fn from(error: etcd_client::Error) -> Self {
        let message = match &error {
            etcd_client::Error::GRpcStatus(status) => {
                status.source().map_or(status.message().to_owned(), cause)
            }
            etcd_client::Error::TransportError(error) => cause(error),
            other => other.to_string(),
        };
        let advice =
            if is_refusal(&message) { "; give the `user` and `password` of one who may do this" } else { "" };
        format!("{}{advice}", message.trim_start_matches("etcdserver: ")).into()
    }
}

/// Whether etcd turned a request down for want of a login or a permission.
pub fn is_refusal(message: &str) -> bool {
    ["permission denied", "user name is empty", "user name not found", "invalid auth token"]
        .iter()
        .any(|words| message.contains(words))
}

#[cfg(test)]
mod tests {
    #[test]
    fn listen_addresses_become_client_urls() {
        assert_eq!(super::client_url("https://0.0.0.0:2379/", false), "https://127.0.0.1:2379");
        assert_eq!(super::client_url("[::]:2379", false), "http://[::1]:2379");
        assert_eq!(super::client_url("10.0.0.0:2379", true), "https://10.0.0.0:2379");
    }
}
