//! The way to the member: its URL, and the certificates that let us in.

use std::path::{Path, PathBuf};

use super::settings::Settings;
use crate::modules::etcdctl::Args;
use crate::modules::etcdctl::run::net::{self, Access, certificate};

const USUAL_CA: &str = "/etc/etcd/ca.crt";
const USUAL_IDENTITY: (&str, &str) = ("/etc/etcd/peer.crt", "/etc/etcd/peer.key");

/// What the call gives, then what the configuration says, then the usual layout.
pub fn choose(args: &Args, settings: &Settings) -> Access {
    let usual_ca = Some(PathBuf::from(USUAL_CA)).filter(|path| path.exists());
    let own_urls =
        || ["advertise-client-urls", "listen-client-urls"].into_iter().flat_map(|name| settings.urls(name));
    let secure = args.ca_cert.is_some() || settings.get("cert-file").is_some() || usual_ca.is_some();
    let url =
        net::client_url(args.endpoint.as_deref().or(own_urls().next()).unwrap_or("127.0.0.1:2379"), secure);
    let is_own = own_urls().any(|own| net::client_url(own, secure) == url);
    let http_url = settings.urls("listen-client-http-urls").next().filter(|_| is_own);

    let client_ca = settings.trusted_cas("");
    let own_cert = settings.path("cert-file").or_else(|| {
        (settings.get("auto-tls") == Some("true"))
            .then(|| settings.data_dir().join("fixtures/client/cert.pem"))
    });
    let given_identity = args.client_cert.clone().zip(args.client_key.clone());
    Access {
        url,
        http_url: http_url.map(|url| net::client_url(url, secure)),
        identity: given_identity.or_else(|| identity(settings, client_ca.as_deref())),
        ca_cert: args.ca_cert.clone().or(client_ca).or_else(|| settings.trusted_cas("peer-")).or(usual_ca),
        own_cert: own_cert.filter(|_| args.ca_cert.is_none()),
    }
}

/// Of the certificates on the host, the first that the member would accept from a client.
fn identity(settings: &Settings, client_ca: Option<&Path>) -> Option<(PathBuf, PathBuf)> {
    let configured = |cert, key| settings.path(cert).zip(settings.path(key));
    let candidates = [
        configured("peer-cert-file", "peer-key-file"),
        Some((USUAL_IDENTITY.0.into(), USUAL_IDENTITY.1.into())),
        configured("peer-client-cert-file", "peer-client-key-file"),
        configured("client-cert-file", "client-key-file"),
        configured("cert-file", "key-file"),
    ];
    let present = candidates.into_iter().flatten().filter(|(cert, _)| cert.exists());
    present.min_by_key(|(cert, _)| !certificate::suits_client(cert, client_ca))
}
