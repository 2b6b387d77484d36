//! Finds, reads and changes the configuration of the host's member.

mod access;
mod changes;
mod configure;
mod container;
mod kubelet;
mod pod;
mod process;
mod service;
mod settings;
mod syntax;
mod unit;
mod validate;

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::net::{IpAddr, UdpSocket};
use std::path::PathBuf;

pub use configure::configure;
use service::Service;
pub use settings::Settings;
pub use validate::validate;

use super::net::{Access, certificate};
use super::{hex_id, store};
use crate::host::net::names;
use crate::host::{Context, Result};
use crate::modules::etcdctl::{Answer, Args, Certificate};

pub fn current(context: &Context, args: &Args) -> Result<Settings> {
    Service::find(context, args).current()
}

pub fn access(context: &Context, args: &Args) -> Result<Access> {
    // A plain endpoint needs nothing from files that the user may be unable to read.
    let is_plain = args.endpoint.as_ref().is_some_and(|url| url.starts_with("http://"));
    let settings = current(context, args);
    Ok(access::choose(args, &if is_plain { settings.unwrap_or_default() } else { settings? }))
}

/// Needs no setting, so it works on a member whose configuration is broken or gone.
pub fn locate(context: &Context, args: &Args) -> Answer {
    Service::find(context, args).identify()
}

pub fn describe(context: &Context, args: &Args) -> Result<Answer> {
    let service = Service::find(context, args);
    let (next, current) = (Settings::merge(&service.next_start()?)?, service.current()?);
    let access = access::choose(args, &current);
    let (client_cert, client_key) = access.identity.unzip();
    let (id, cluster_id) = store::identity(&current.wal_dir()).unzip();
    let paths = paths(&next);
    Ok(Answer {
        endpoint: Some(access.url),
        id: id.map(hex_id),
        cluster_id: cluster_id.map(hex_id),
        defined_in: Some(next.defined_in(&service.files())),
        env_file: service.unit.env_files().pop().filter(|_| service.pod.is_none()),
        settings_file: Some(configure::destination(&service, &next).1),
        needs_reload: Some(service.pod.is_none() && service.unit.needs_reload()),
        binary: Some(service.binary()),
        data_dir: Some(current.data_dir()),
        keeps_data: Some(
            service.process.as_ref().is_none_or(|process| process.has_open_file_in(&next.wal_dir())),
        ),
        unusable: Some(unusable(&next, &paths)),
        paths: Some(paths),
        ca_cert: access.ca_cert,
        client_cert,
        client_key,
        server_cert: certificate_of(context, &next, "")?,
        peer_cert: certificate_of(context, &next, "peer-")?,
        peer_cas: Some(
            next.trusted_cas("peer-").map(|bundle| certificate::fingerprints(&bundle)).unwrap_or_default(),
        ),
        running: service.process.is_some().then_some(current.values),
        shadowed: Some(next.shadowed),
        config_file: next.config_file,
        settings: Some(next.values),
        ..service.identify()
    })
}

fn paths(settings: &Settings) -> BTreeMap<String, PathBuf> {
    let names = settings.values.keys().filter(|name| name.ends_with("-file") || name.ends_with("-dir"));
    let mut paths: BTreeMap<_, _> =
        names.filter_map(|name| Some((name.clone(), settings.path(name)?))).collect();
    paths.extend(settings.config_file.clone().map(|path| ("config-file".into(), path)));
    paths
}

fn unusable(settings: &Settings, paths: &BTreeMap<String, PathBuf>) -> Vec<String> {
    // etcd reads the certificates of a side only if that side has TLS.
    let is_read = |name: &str| {
        let side = if name.starts_with("peer-") { "listen-peer-urls" } else { "listen-client-urls" };
        ["cert-file", "key-file", "ca-file", "crl-file"].iter().any(|ending| name.ends_with(ending))
            && settings.urls(side).any(|url| url.starts_with("https"))
    };
    let is_foreign = |url: &str| {
        let address = names::split(url).ok().and_then(|(_, host, _)| host.parse::<IpAddr>().ok());
        address.is_some_and(|address| {
            UdpSocket::bind((address, 0)).is_err_and(|error| error.kind() == ErrorKind::AddrNotAvailable)
        })
    };
    let missing = paths.iter().filter(|(name, path)| is_read(name) && !path.exists()).map(|(name, _)| name);
    let listens = settings
        .values
        .keys()
        .filter(|name| name.starts_with("listen-") && settings.urls(name).any(is_foreign));
    missing.chain(listens).cloned().collect()
}

fn certificate_of(context: &Context, settings: &Settings, prefix: &str) -> Result<Option<Certificate>> {
    let (key, cas) = (settings.path(&format!("{prefix}key-file")), settings.trusted_cas(prefix));
    let path = settings.path(&format!("{prefix}cert-file")).filter(|path| path.exists());
    path.map(|path| certificate::describe(context, &path, key.as_deref(), cas.as_deref())).transpose()
}
