use std::path::PathBuf;

crate::module! {
    /// Copies a file from the host to the controller, unless the same content is there.
    name: "fetch",
    effect: Read,
    transfer: Download,
    params: Args {
        /// The file on the host.
        src: PathBuf,
        /// A directory on the controller. The file is stored as `dest/HOST/src`.
        dest: String,
        /// Store the file as `dest` itself, or if that ends in `/`, directly in it.
        flat: bool = false,
        /// Fail if `src` does not exist.
        fail_on_missing: bool = true,
        /// Has no effect: what arrives is always checked.
        validate_checksum: bool = true,
        /// Fail if the file has more bytes than this. The default is 64 GiB.
        max_size: Option<u64>,
    },
    result: Fetched {
        /// Where the file is on the controller.
        dest: Option<String>,
        /// The SHA-1 of its content. It is left out if `src` does not exist.
        checksum: Option<String>,
        /// Its SHA-256.
        sha256: Option<String>,
        /// Its size in bytes.
        size: Option<u64>,
    },
}

/// `max_size`. The agent checks it to fail early, and the controller because it does not trust the agent.
pub struct SizeLimit(pub Option<u64>);

impl SizeLimit {
    pub fn check(&self, size: u64) -> Result<(), String> {
        match self.0.unwrap_or(64 << 30) {
            limit if size > limit => Err(format!("the file has more than {limit} bytes; raise `max_size`")),
            _ => Ok(()),
        }
    }
}

#[cfg(feature = "host")]
mod run {
    use sha1::{Digest, Sha1};

    use super::{Args, Fetched, SizeLimit};
    use crate::host::files::{checksum, paths};
    use crate::host::{Context, Done, Result, Run};

    impl Run for Args {
        fn run(self, context: &Context) -> Result<Done<Fetched>> {
            let src = paths::require("src", &self.src)?;
            let total = match paths::inspect_file(src)? {
                None if self.fail_on_missing => return Err(paths::missing(src)),
                None => return Ok(Done::unchanged(Fetched::default())),
                Some(found) => found.len(),
            };
            SizeLimit(self.max_size).check(total)?;
            let read = |send: bool| {
                let (mut sha1, mut sent) = (Sha1::new(), 0);
                let mut consume = |chunk: &[u8]| {
                    sha1.update(chunk);
                    if send {
                        context.peer.download(chunk)?;
                        sent += chunk.len() as u64;
                        context.peer.transferred(sent, Some(total));
                    }
                    Ok(())
                };
                let (size, sha256) =
                    checksum::measure(|each| checksum::each_chunk(context, src, each), &mut consume)?;
                consume(&[])?;
                let changed = context.local_sha256 != Some(&sha256);
                Result::<_>::Ok(Done::new(
                    changed,
                    Fetched {
                        dest: None,
                        checksum: Some(checksum::hex(&sha1.finalize())),
                        sha256: Some(sha256),
                        size: Some(size),
                    },
                ))
            };
            if context.dry || context.local_sha256.is_some() {
                let compared = read(false)?;
                if context.dry || !compared.changed {
                    return Ok(compared);
                }
            }
            read(true)
        }
    }
}
