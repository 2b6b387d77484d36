use std::path::PathBuf;

crate::module! {
    /// Creates a file or directory with a new name, which only the step's user can read. It stays until it
    /// is removed, for example by `file` in an `always` block.
    name: "tempfile",
    effect: ChangesPaths,
    params: Args {
        /// The directory to create it in. The default is `$TMPDIR`, or else `/tmp`.
        path: Option<PathBuf>,
        /// What to create.
        state: State = "file",
        /// The start of the name.
        prefix: String = "rollplay.",
        /// The end of the name.
        suffix: String = "",
    },
    result: Created {
        /// The absolute path of what was created.
        path: PathBuf,
        /// `file` or `directory`.
        state: String,
        /// Its mode, in octal.
        mode: String,
    },
}

crate::choice! {
    pub enum State { File = "file", Directory = "directory" }
}

#[cfg(feature = "host")]
mod run {
    use std::fs::{DirBuilder, File};
    use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
    use std::path::Path;

    use super::{Args, Created, State};
    use crate::host::files::Permissions;
    use crate::host::{Context, Done, OrFail, Result, Run, compression};

    impl Run for Args {
        fn run(self, context: &Context) -> Result<Done<Created>> {
            if self.prefix.contains('/') || self.suffix.contains('/') {
                return Err("`prefix` and `suffix` cannot hold a `/`; give the directory as `path`".into());
            }
            if context.dry {
                return Ok(Done::unknown(true));
            }
            let given = self.path.filter(|path| !path.as_os_str().is_empty());
            let directory = given.unwrap_or_else(|| compression::scratch_directory(context));
            let create = |path: &Path| match self.state {
                State::File => File::options().write(true).create_new(true).mode(0o600).open(path).map(drop),
                State::Directory => DirBuilder::new().mode(0o700).create(path),
            };
            let mut builder = tempfile::Builder::new();
            builder.prefix(&self.prefix).suffix(&self.suffix).rand_bytes(8).disable_cleanup(true);
            let made = builder
                .make_in(&directory, create)
                .or_cannot(&format!("create a {} in", self.state), &directory)?;
            let path = made.path().to_owned();
            let mode = Permissions::of(&path.metadata().or_cannot("look at", &path)?).octal();
            Ok(Done::new(true, Created { path, state: self.state.to_string(), mode }))
        }
    }
}
