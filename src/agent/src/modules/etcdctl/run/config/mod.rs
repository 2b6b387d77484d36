//! Finds the host's etcd configuration, and from it the way to the member.

mod container;
mod settings;
mod syntax;
mod unit;

use std::path::{Path, PathBuf};

use super::net::{self, Access, certificate};
use crate::host::{Context, Result};
use crate::modules::etcdctl::{Answer, Args};
use settings::Settings;
use unit::Unit;

const USUAL_CA: &str = "/etc/etcd/ca.crt";
const USUAL_IDENTITY: (&str, &str) = ("/etc/etcd/peer.crt", "/etc/etcd/peer.key");

pub fn access(context: &Context, args: &Args) -> Result<Access> {
    if args.endpoint.as_ref().is_some_and(|url| url.starts_with("http://")) {
        return Ok(choose(args, &Settings::default()));
    }
    let unit = Unit::load(context, &args.unit);
    Ok(choose(args, &unit.running().map_or_else(|| unit.next_start(), Ok)?))
}

pub fn describe(context: &Context, args: &Args) -> Result<Answer> {
    let unit = Unit::load(context, &args.unit);
    let next = unit.next_start()?;
    let current = unit.running().unwrap_or_else(|| next.clone());
    let access = choose(args, &current);
    let (client_cert, client_key) = access.identity.unzip();
    let peer_cert = next.path("peer-cert-file").map(|path| certificate::describe(context, &path));
    Ok(Answer {
        endpoint: Some(access.url),
        defined_in: Some(next.defined_in(&unit.files())),
        env_file: unit.env_files().pop(),
        binary: Some(unit.binary()),
        data_dir: Some(current.data_dir()),
        ca_cert: access.ca_cert,
        client_cert,
        client_key,
        peer_cert: peer_cert.transpose()?,
        shadowed: Some(next.shadowed),
        config_file: next.config_file,
        settings: Some(next.values),
        ..identify(&unit)
    })
}

/// Needs no setting, so it works on a member whose configuration is broken or gone.
pub fn locate(context: &Context, args: &Args) -> Answer {
    identify(&Unit::load(context, &args.unit))
}

fn identify(unit: &Unit) -> Answer {
    let (runtime, image) = unit.container().map(|container| (container.runtime, container.image)).unzip();
    Answer {
        unit: Some(unit.name().into()),
        image_files: image.as_ref().map(|image| unit.files_naming(image)),
        image,
        runtime,
        ..Answer::default()
    }
}

/// What the call gives, then what the configuration says, then the usual layout.
fn choose(args: &Args, settings: &Settings) -> Access {
    let usual_ca = Some(PathBuf::from(USUAL_CA)).filter(|path| path.exists());
    let configured_url = ["advertise-client-urls", "listen-client-urls"]
        .iter()
        .flat_map(|name| settings.get(name).unwrap_or_default().split(','))
        .map(str::trim)
        .find(|url| url.starts_with("http"));
    let secure = args.ca_cert.is_some() || settings.get("cert-file").is_some() || usual_ca.is_some();
    let url =
        net::client_url(args.endpoint.as_deref().or(configured_url).unwrap_or("127.0.0.1:2379"), secure);

    let client_ca = settings.path("trusted-ca-file").or_else(|| settings.path("ca-file"));
    let peer_ca = || settings.path("peer-trusted-ca-file").or_else(|| settings.path("peer-ca-file"));
    let own_cert = settings.path("cert-file").or_else(|| {
        (settings.get("auto-tls") == Some("true"))
            .then(|| settings.data_dir().join("fixtures/client/cert.pem"))
    });
    let given_identity = args.client_cert.clone().zip(args.client_key.clone());
    Access {
        url,
        identity: given_identity.or_else(|| identity(settings, client_ca.as_deref())),
        ca_cert: args.ca_cert.clone().or(client_ca).or_else(peer_ca).or(usual_ca),
        own_cert: own_cert.filter(|_| args.ca_cert.is_none()),
    }
}

/// Of the certificates on the host, the first that the member would accept from a client.
fn identity(settings: &Settings, client_ca: Option<&Path>) -> Option<(PathBuf, PathBuf)> {
    let configured = |cert, key| settings.path(cert).zip(settings.path(key));
    let candidates = [
        configured("peer-cert-file", "peer-key-file"),
        Some((USUAL_IDENTITY.0.into(), USUAL_IDENTITY.1.into())),
        configured("cert-file", "key-file"),
    ];
    let present = candidates.into_iter().flatten().filter(|(cert, _)| cert.exists());
    present.min_by_key(|(cert, _)| !certificate::suits_client(cert, client_ca))
}
