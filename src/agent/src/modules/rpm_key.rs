use crate::shared::State;

crate::module! {
    /// Makes rpm trust a signing key, or no longer.
    name: "rpm_key",
    effect: Changes,
    params: Args {
        /// A URL or a file on the host, with one key or more. For a key that rpm has, also its ID.
        key: String,
        /// Whether rpm should have it.
        state: State = "present",
        /// The fingerprints that are expected. A key that has none of them is refused.
        fingerprint: Vec<String> = [],
        /// Whether the certificate of the URL's server is checked.
        validate_certs: bool = true,
    },
    result: Trusted {
        /// The fingerprints of the keys that `key` stands for.
        fingerprints: Vec<String>,
    },
}

#[cfg(feature = "host")]
mod run {
    use std::io::Write;
    use std::path::Path;

    use super::{Args, State, Trusted};
    use crate::host::packages::keys::{self, Key};
    use crate::host::packages::{repository, require_root};
    use crate::host::{Changes, Context, Done, OrFail, Result, Run};

    impl Run for Args {
        fn run(self, context: &Context) -> Result<Done<Trusted>> {
            let imported = imported(context)?;
            let keys = self.keys(context, &imported)?;
            Changes::to("rpm's keys").track(context, |changes| {
                for key in &keys {
                    let found = imported.iter().find(|(_, other)| other.fingerprint == key.fingerprint);
                    let before = found.map_or(State::Absent, |_| State::Present);
                    if before != self.state && !context.dry {
                        require_root()?;
                        match found {
                            Some((package, _)) => {
                                drop(context.tool("rpm").args(["--erase", package]).succeed()?);
                            }
                            None => import(context, key)?,
                        }
                    }
                    changes.note(&key.fingerprint, before, self.state);
                }
                Ok(Trusted { fingerprints: keys.iter().map(|key| key.fingerprint.clone()).collect() })
            })
        }
    }

    impl Args {
        fn keys(&self, context: &Context, imported: &[(String, Key)]) -> Result<Vec<Key>> {
            if let Some(id) = keys::parse_id(&self.key).ok().filter(|_| !Path::new(&self.key).exists()) {
                let found: Vec<_> =
                    imported.iter().map(|(_, key)| key.clone()).filter(|key| key.has_id(&id)).collect();
                if found.is_empty() && self.state == State::Present {
                    return Err(format!("rpm has no key {id}; to import it, give its file or URL").into());
                }
                return Ok(found);
            }
            let keys =
                keys::require(&repository::read_key(context, &self.key, self.validate_certs)?, &self.key)?;
            let expected =
                self.fingerprint.iter().map(|id| keys::parse_id(id)).collect::<Result<Vec<_>>>()?;
            match keys.iter().find(|key| !expected.is_empty() && !expected.iter().any(|id| key.has_id(id))) {
                Some(key) => Err(format!(
                    "{} holds the key {}, which is not in `fingerprint`",
                    self.key, key.fingerprint
                )
                .into()),
                None => Ok(keys),
            }
        }
    }

    /// Each key, with the name of the package that rpm keeps it as.
    fn imported(context: &Context) -> Result<Vec<(String, Key)>> {
        const SEPARATOR: &str = "<package>";
        let format = format!("{SEPARATOR}%{{NAME}}-%{{VERSION}}-%{{RELEASE}} %{{DESCRIPTION}}\\n");
        let query = context.tool("rpm").args(["--query", "--all", "--queryformat", &format, "gpg-pubkey"]);
        let text = query.succeed()?.stdout.text();
        let packages = text.split(SEPARATOR).filter_map(|entry| entry.split_once(' '));
        Ok(packages
            .filter_map(|(name, key)| Some((name.to_owned(), keys::parse(key.as_bytes())?.pop()?)))
            .collect())
    }

    fn import(context: &Context, key: &Key) -> Result<()> {
        let mut file = tempfile::NamedTempFile::new().or_fail("cannot create a temporary file")?;
        file.write_all(keys::armour(&key.packets).as_bytes()).or_fail("cannot store the key")?;
        context.tool("rpm").arg("--import").arg(file.path()).succeed().map(drop)
    }
}
