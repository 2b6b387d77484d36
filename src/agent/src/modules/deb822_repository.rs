use crate::schema::Mode;
use crate::shared::State;

crate::module! {
    /// Writes or removes a `.sources` file of apt, with its key. sources.list(5) has more on each setting.
    ///
    /// It does not fetch the indexes: give the next package step `update_cache=true`.
    name: "deb822_repository",
    effect: Changes,
    params: Args {
        /// The repository's name. Its file has it in lower case, with dashes for spaces and no other marks.
        name: String,
        /// Whether it should exist.
        state: State = "present",
        /// `deb`, `deb-src` or both.
        types: Vec<Kind> = ["deb"],
        /// Where it is.
        uris: Option<Vec<String>>,
        /// Such as `stable`, or a path that ends in a slash.
        suites: Option<Vec<String>>,
        /// Such as `main`.
        components: Option<Vec<String>>,
        /// Its key: a URL, which is fetched into /etc/apt/keyrings; a path; fingerprints; or the key's text.
        signed_by: Option<String>,
        /// Whether it is used.
        enabled: Option<bool>,
        /// The architectures to fetch indexes for.
        architectures: Option<Vec<String>>,
        /// The languages to fetch descriptions in.
        languages: Option<Vec<String>>,
        /// The kinds of index to fetch.
        targets: Option<Vec<String>>,
        /// Whether it is trusted without a signature.
        trusted: Option<bool>,
        /// Whether it may be unsigned.
        allow_insecure: Option<bool>,
        /// Whether it may be weakly signed.
        allow_weak: Option<bool>,
        /// Whether it may stop being signed.
        allow_downgrade_to_insecure: Option<bool>,
        /// Whether indexes are fetched by their hash.
        by_hash: Option<bool>,
        /// Whether indexes are fetched as differences.
        pdiffs: Option<bool>,
        /// Whether its date is checked against the host's clock.
        check_date: Option<bool>,
        /// Whether an index that has expired is refused.
        check_valid_until: Option<bool>,
        /// How many seconds ahead its date may be.
        date_max_future: Option<u64>,
        /// Where its signed index is, if not in the usual place.
        inrelease_path: Option<String>,
        /// The file's permissions.
        mode: Mode = "0644",
    },
    result: Sources {
        /// The file's text, unless it is absent.
        repo: Option<String>,
        /// The file.
        dest: String,
        /// Where the key was put, if it was fetched.
        key_filename: Option<String>,
    },
}

crate::choice! {
    pub enum Kind { Deb = "deb", DebSrc = "deb-src" }
}

#[cfg(feature = "host")]
mod run {
    use std::fmt::Write;
    use std::path::Path;

    use super::{Args, Sources, State};
    use crate::host::files::{Attributes, Content, paths};
    use crate::host::packages::keys;
    use crate::host::packages::repository::{self, settings};
    use crate::host::{Changes, Context, Done, Result, Run};

    const KEYRINGS: &str = "/etc/apt/keyrings";

    impl Run for Args {
        fn run(self, context: &Context) -> Result<Done<Sources>> {
            let stem = self.stem()?;
            let dest = format!("/etc/apt/sources.list.d/{stem}.sources");
            let key_file = |extension| format!("{KEYRINGS}/{stem}.{extension}");
            Changes::to(&self.name).track(context, |changes| {
                if self.state == State::Absent {
                    for path in [&dest, &key_file("asc"), &key_file("gpg")] {
                        changes.remove(context, Path::new(path))?;
                    }
                    return Ok(Sources { dest, ..Sources::default() });
                }
                paths::require_parent(Path::new(&dest))?;
                let is_url = |key: &&str| key.contains("://") && !key.trim().contains('\n');
                let mut fetched = None;
                if let Some(url) = self.signed_by.as_deref().filter(is_url) {
                    let key = repository::read_key(context, url, true)?;
                    keys::require(&key, url)?;
                    fetched = Some((key_file(if keys::is_armoured(&key) { "asc" } else { "gpg" }), key));
                }
                let key_filename = fetched.as_ref().map(|(path, _)| path.clone());
                let text = self.text(key_filename.as_deref().or(self.signed_by.as_deref()))?;
                if let Some((path, key)) = fetched {
                    Attributes::default()
                        .with_mode(Some("0755"))?
                        .make_directories(context, Path::new(KEYRINGS))?;
                    let writer = repository::readable_writer(None)?;
                    changes.wrote(writer.install(context, Path::new(&path), &Content::bytes(&key))?);
                }
                let writer = repository::readable_writer(Some(&self.mode))?;
                changes.wrote(writer.install(context, Path::new(&dest), &Content::bytes(text.as_bytes()))?);
                Ok(Sources { repo: Some(text), dest, key_filename })
            })
        }
    }

    impl Args {
        fn stem(&self) -> Result<String> {
            let name = self.name.to_lowercase();
            let words: Vec<_> = name.split([' ', '_']).filter(|word| !word.is_empty()).collect();
            let stem = words.join("-").replace(|it: char| !it.is_ascii_alphanumeric() && it != '-', "");
            if stem.is_empty() {
                return Err(format!("{:?} has no letter or digit to name a file by", self.name).into());
            }
            Ok(stem)
        }

        /// In Ansible's order, so that a file of Ansible's is found unchanged.
        fn text(&self, signed_by: Option<&str>) -> Result<String> {
            let is_blank =
                |list: &Option<Vec<String>>| list.iter().flatten().all(|item| item.trim().is_empty());
            if self.types.is_empty() || is_blank(&self.uris) || is_blank(&self.suites) {
                return Err("a repository needs `uris` and `suites`, and one of `types`, or apt refuses to run at all".into());
            }
            let mut given = Vec::from(settings!(self =>
                allow_downgrade_to_insecure allow_insecure allow_weak architectures by_hash check_date
                check_valid_until components date_max_future enabled inrelease_path languages name pdiffs suites
                targets trusted types uris
            ));
            given.insert(
                given.partition_point(|(key, _)| *key < "signed_by"),
                ("signed_by", signed_by.into()),
            );
            let mut text = String::new();
            for (key, value) in given {
                let Some(value) = repository::text(&value, ["no", "yes"], " ") else { continue };
                let lines: Vec<_> = value.trim().lines().map(str::trim).collect();
                let _ = match lines[..] {
                    [] | [_] => writeln!(text, "{}: {}", field_name(key), value.trim()),
                    _ if key == "signed_by" => {
                        let lines: Vec<_> =
                            lines.iter().map(|line| if line.is_empty() { "." } else { line }).collect();
                        writeln!(text, "Signed-By:\n    {}", lines.join("\n    "))
                    }
                    _ => return Err(format!("`{key}` cannot hold a line break").into()),
                };
            }
            Ok(text)
        }
    }

    fn field_name(parameter: &str) -> String {
        match parameter {
            "name" => "X-Repolib-Name".into(),
            "uris" => "URIs".into(),
            _ => {
                let words = parameter.split('_').map(|word| word[..1].to_uppercase() + &word[1..]);
                words.collect::<Vec<_>>().join("-")
            }
        }
    }

    #[cfg(test)]
    mod tests {
        use super::super::Kind;
        use super::Args;

        #[test]
        fn an_empty_list_is_as_bad_as_a_missing_one() {
            let list = |item: &str| Some(vec![item.to_owned()]);
            let whole =
                Args { types: vec![Kind::Deb], uris: list("file:/a"), suites: list("./"), ..Args::default() };
            assert!(whole.text(None).is_ok());
            for args in [
                Args { uris: Some(Vec::new()), ..whole.clone() },
                Args { suites: list(" "), ..whole.clone() },
                Args { types: Vec::new(), ..whole },
            ] {
                assert!(args.text(None).unwrap_err().message.contains("a repository needs"));
            }
        }
    }
}
