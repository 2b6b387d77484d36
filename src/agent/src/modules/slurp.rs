use std::path::PathBuf;

crate::module! {
    /// Reads a file of up to 16 MiB on the host. `fetch` takes larger ones.
    name: "slurp",
    effect: Read,
    params: Args {
        /// The file.
        src | path: PathBuf,
    },
    result: Slurped {
        /// The content, in Base64.
        content: String,
        /// The content as text, if it is UTF-8.
        text: Option<String>,
        /// Always `base64`.
        encoding: String,
        /// The path, with `~` expanded.
        source: PathBuf,
    },
}

#[cfg(feature = "host")]
mod run {
    use base64::prelude::{BASE64_STANDARD, Engine};

    use super::{Args, Slurped};
    use crate::host::files::paths;
    use crate::host::{Context, Done, Result, Run};

    /// As Base64 and as text together, this fits in a frame.
    const MAX_BYTES: u64 = 16 << 20;

    impl Run for Args {
        fn run(self, _: &Context) -> Result<Done<Slurped>> {
            paths::inspect_file(paths::require("src", &self.src)?)?
                .ok_or_else(|| paths::missing(&self.src))?;
            let bytes = paths::read(&self.src, MAX_BYTES, "slurp")?;
            Ok(Done::unchanged(Slurped {
                content: BASE64_STANDARD.encode(&bytes),
                text: String::from_utf8(bytes).ok(),
                encoding: "base64".into(),
                source: self.src,
            }))
        }
    }
}
