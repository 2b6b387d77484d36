use std::path::PathBuf;

use crate::schema::Mode;
use crate::shared::{KeyType, writing_module};

writing_module! {
    /// Makes a private key, as unencrypted PKCS#8 in PEM. Neither the result nor the diff holds the key.
    ///
    /// Without `force`, a file that exists is never overwritten: it is kept if it holds such a key, and is
    /// otherwise an error.
    name: "x509_key",
    transfer: None,
    rules: [Needs("size", "type")],
    params: {
        /// The key's file.
        path | dest: PathBuf,
        /// Its algorithm. Without it a key of any type is kept, and a new one is `ec`.
        r#type: Option<KeyType>,
        /// Its bits: 2048, 3072 or 4096 for `rsa`, and 256 or 384 for `ec`. A new key has the smallest.
        size: Option<usize>,
        /// Make a new key, whatever the file holds.
        force: bool = false,
        /// The file's mode. A new file has 0600.
        mode: Option<Mode>,
    },
    result: Made {
        /// The key's algorithm.
        r#type: Option<KeyType>,
        /// Its size in bits.
        size: usize,
    },
}

#[cfg(feature = "host")]
mod run {
    use super::{Args, KeyType, Made};
    use crate::host::files::paths;
    use crate::host::x509::{self, Key, KeyKind};
    use crate::host::{Context, Done, Result, Run};
    use crate::schema::Mode;

    impl Run for Args {
        fn run(self, context: &Context) -> Result<Done<Made>> {
            let wanted = KeyKind::new(self.r#type.unwrap_or(KeyType::Ec), self.size)?;
            let exists = paths::inspect_file(paths::require("path", &self.path)?)?.is_some();
            let private = (!exists).then(|| Mode("0600".into()));
            let writer = self.writer(context, self.mode.as_ref().or(private.as_ref()))?;
            let old = exists.then(|| x509::read_text(&self.path)).transpose()?.unwrap_or_default();
            let existing = Key::from_pem(&old).and_then(|key| KeyKind::of(&key.public));

            let (kind, text) = match existing {
                _ if self.force || old.is_empty() => {
                    // A dry run writes nothing, and an RSA key takes a while.
                    (wanted, if context.dry { "a new key".into() } else { wanted.generate(context)? })
                }
                Some(existing) if self.accepts(existing) => (existing, old),
                _ => {
                    let existing = existing
                        .map_or_else(|| "no usable key".into(), |existing| format!("an {existing} key"));
                    let path = self.path.display();
                    return Err(format!(
                        "{path} holds {existing}. To replace it with an {wanted} key, set `force=true`"
                    )
                    .into());
                }
            };
            let before = existing.map(|existing| format!("private key: {existing}\n")).unwrap_or_default();
            let written = x509::save(
                context,
                &writer,
                &self.path,
                &text,
                [before, format!("new private key: {kind}\n")],
            )?;
            Ok(Made { r#type: Some(kind.r#type), size: kind.bits, ..Made::default() }.after(context, written))
        }
    }

    impl Args {
        fn accepts(&self, existing: KeyKind) -> bool {
            self.r#type.is_none_or(|wanted| wanted == existing.r#type)
                && self.size.is_none_or(|bits| bits == existing.bits)
        }
    }
}
