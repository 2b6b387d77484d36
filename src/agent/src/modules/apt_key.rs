use std::path::PathBuf;

use crate::shared::State;

crate::module! {
    /// Makes apt trust a signing key for every repository, or no longer. It needs neither apt-key nor gpg.
    ///
    /// `signed_by` of `deb822_repository` is safer, as it trusts a key for one repository alone.
    name: "apt_key",
    effect: Changes,
    rules: [
        AtMostOne(&["data", "file", "url", "keyserver"]),
        AtLeastOne(&["id", "data", "file", "url"]),
        Needs("keyserver", "id"),
    ],
    params: Args {
        /// Where to fetch the key.
        url: Option<String>,
        /// The key's fingerprint, or its end. Nothing is fetched if apt has it, and no other key is added.
        id: Option<String>,
        /// The key itself.
        data: Option<String>,
        /// A file on the host that holds the key.
        file: Option<PathBuf>,
        /// A key server to ask for `id`, such as `hkps://keys.example.org`.
        keyserver: Option<String>,
        /// The one file to look in and add to. The default is to look in all that apt trusts.
        keyring: Option<PathBuf>,
        /// Whether apt should have the key.
        state: State = "present",
        /// Whether the server's certificate is checked.
        validate_certs: bool = true,
    },
    result: Trusted {
        /// The last 16 digits of the key's fingerprint, or `id` if the key is nowhere to be seen.
        key_id: String,
        /// Its last 8 digits.
        short_id: String,
        /// The same as `key_id`.
        fp: String,
        /// `id` as it was given, or else `key_id`.
        id: String,
        /// The IDs of the primary keys that were trusted before the step.
        before: Vec<String>,
        /// Those that are trusted after it.
        after: Vec<String>,
    },
}

#[cfg(feature = "host")]
mod run {
    use std::path::{Path, PathBuf};

    use super::{Args, State, Trusted};
    use crate::host::files::{Content, Writer, paths};
    use crate::host::packages::keys::{self, Key};
    use crate::host::packages::repository;
    use crate::host::{Changes, Context, Done, Result, Run, platform};

    const MAIN: &str = "/etc/apt/trusted.gpg";
    const PARTS: &str = "/etc/apt/trusted.gpg.d";

    impl Run for Args {
        fn run(self, context: &Context) -> Result<Done<Trusted>> {
            let id = self.id.as_deref().map(keys::parse_id).transpose()?;
            let mut rings = self.rings()?;
            let named = |key: &Key| id.as_ref().is_some_and(|id| key.has_id(id));
            let mut wanted: Vec<_> =
                rings.iter().flat_map(|(_, keys)| keys).filter(|key| named(key)).cloned().collect();
            if wanted.is_empty() && (id.is_none() || self.state == State::Present) {
                wanted = self.obtain(context, id.as_deref())?;
            }
            let before = ids(&rings);
            Changes::to("apt's keys").track(context, |changes| {
                for key in &wanted {
                    let is_it = |other: &Key| other.fingerprint == key.fingerprint;
                    let is_held = rings.iter().any(|(_, keys)| keys.iter().any(is_it));
                    if self.state == State::Absent {
                        for (path, keys) in rings.iter_mut().filter(|(_, keys)| keys.iter().any(is_it)) {
                            keys.retain(|other| !is_it(other));
                            save(context, path, keys)?;
                        }
                    } else if !is_held {
                        let path = self.keyring.clone().unwrap_or_else(|| usual_ring(context, key));
                        let mut keys = match rings.iter().position(|(other, _)| *other == path) {
                            Some(index) => rings.remove(index).1,
                            None => read(&path)?,
                        };
                        keys.push(key.clone());
                        save(context, &path, &keys)?;
                        rings.push((path, keys));
                    }
                    changes.note(
                        &key.fingerprint,
                        if is_held { State::Present } else { State::Absent },
                        self.state,
                    );
                }
                let key_id = wanted.first().map(|key| key.long_id().to_owned()).or(id).unwrap_or_default();
                Ok(Trusted {
                    short_id: key_id.get(key_id.len().saturating_sub(8)..).unwrap_or_default().to_owned(),
                    fp: key_id.clone(),
                    id: self.id.clone().unwrap_or_else(|| key_id.clone()),
                    key_id,
                    before,
                    after: ids(&rings),
                })
            })
        }
    }

    impl Args {
        fn rings(&self) -> Result<Vec<(PathBuf, Vec<Key>)>> {
            if let Some(keyring) = &self.keyring {
                return Ok(vec![(keyring.clone(), read(keyring)?)]);
            }
            let mut files = paths::children(Path::new(PARTS))?;
            files.retain(|file| {
                file.extension().is_some_and(|extension| extension == "gpg" || extension == "asc")
            });
            // apt too passes over a file that it cannot use.
            Ok(files
                .into_iter()
                .chain([MAIN.into()])
                .filter_map(|file| Some((file.clone(), read(&file).ok()?)))
                .collect())
        }

        fn obtain(&self, context: &Context, id: Option<&str>) -> Result<Vec<Key>> {
            let asked = self.keyserver.as_deref().zip(id).map(|(server, id)| lookup_url(server, id));
            let source =
                self.url.clone().or(asked).or_else(|| Some(self.file.as_ref()?.display().to_string()));
            let (bytes, source) = match (&self.data, source) {
                (Some(data), _) => (data.clone().into_bytes(), "`data`".to_owned()),
                (None, Some(source)) => {
                    (repository::read_key(context, &source, self.validate_certs)?, source)
                }
                (None, None) => {
                    return Err("apt lacks that key; give `url`, `data`, `file` or `keyserver`".into());
                }
            };
            let mut keys = keys::require(&bytes, &source)?;
            if let Some(id) = id {
                keys.retain(|key| key.has_id(id));
                if keys.is_empty() {
                    return Err(format!("{source} does not hold the key {id}").into());
                }
            }
            Ok(keys)
        }
    }

    /// The versions of apt that come without apt-key no longer read its file.
    fn usual_ring(context: &Context, key: &Key) -> PathBuf {
        if platform::has_program(context, "apt-key") {
            MAIN.into()
        } else {
            format!("{PARTS}/{}.gpg", key.long_id()).into()
        }
    }

    fn lookup_url(server: &str, id: &str) -> String {
        let (scheme, host) = server.trim_end_matches('/').split_once("://").unwrap_or(("hkp", server));
        let port = if scheme == "hkp" && !host.contains(':') { ":11371" } else { "" };
        format!("{}://{host}{port}/pks/lookup?op=get&options=mr&search=0x{id}", scheme.replace("hkp", "http"))
    }

    fn ids(rings: &[(PathBuf, Vec<Key>)]) -> Vec<String> {
        rings.iter().flat_map(|(_, keys)| keys).map(|key| key.long_id().to_owned()).collect()
    }

    fn read(path: &Path) -> Result<Vec<Key>> {
        let bytes = paths::inspect_file(path)?.map(|_| paths::read(path, repository::MAX_KEY_BYTES, "read"));
        keys::parse(&bytes.transpose()?.unwrap_or_default())
            .ok_or_else(|| format!("{} is not a keyring that apt can read", path.display()).into())
    }

    fn save(context: &Context, path: &Path, keys: &[Key]) -> Result<()> {
        if keys.is_empty() && path.starts_with(PARTS) {
            return Changes::to("").remove(context, path).map(drop);
        }
        let mut bytes: Vec<u8> = keys.iter().flat_map(|key| key.packets.clone()).collect();
        if path.extension().is_some_and(|extension| extension == "asc") {
            bytes = keys::armour(&bytes).into_bytes();
        }
        let writer = if path.exists() { Writer::plain() } else { repository::readable_writer(None)? };
        writer.install(context, path, &Content::bytes(&bytes)).map(drop)
    }

    #[cfg(test)]
    mod tests {
        use super::lookup_url;

        #[test]
        fn a_key_server_is_asked_over_http() {
            for (server, start) in [
                ("keys.test", "http://keys.test:11371/"),
                ("hkp://keys.test:80", "http://keys.test:80/"),
                ("hkps://keys.test/", "https://keys.test/"),
            ] {
                assert_eq!(
                    lookup_url(server, "AB"),
                    format!("{start}pks/lookup?op=get&options=mr&search=0xAB")
                );
            }
        }
    }
}
