use std::path::PathBuf;

use super::command::program_module;
use crate::schema::{CommandLine, Text};

program_module! {
    /// Sends a program of the controller's to the host, runs it there, and removes it.
    name: "script",
    transfer: Upload,
    cmd: Vec<String>,
    params: {
        /// The program, on the controller. It need not be executable there.
        src: PathBuf,
        /// Its arguments, as one line or as a list. No shell reads them.
        args: Option<CommandLine>,
        /// The interpreter, with any options. The default is the one in the `#!` line, or else `/bin/sh`.
        executable: Option<String>,
        /// Decrypt it if Ansible Vault encrypted it. The step is then secret.
        decrypt: bool = true,
    }
}

#[cfg(feature = "host")]
mod run {
    use std::fs::File;
    use std::io::Read;
    use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
    use std::path::Path;

    use super::{Args, Ran};
    use crate::host::files::Content;
    use crate::host::{Context, Done, OrFail, Result, Run, compression};

    impl Run for Args {
        fn run(self, context: &Context) -> Result<Done<Ran>> {
            let args = self.args.clone().unwrap_or_default().0;
            let cmd: Vec<_> =
                std::iter::once(self.src.display().to_string()).chain(args.iter().cloned()).collect();
            let mut folder = None;
            self.execute(context, &cmd, || {
                let parent = compression::scratch_directory(context);
                let private = std::fs::Permissions::from_mode(0o700);
                let made =
                    tempfile::Builder::new().prefix("rollplay.").permissions(private).tempdir_in(&parent);
                let folder = folder.insert(made.or_cannot("create a directory in", &parent)?);
                let path = folder.path().join(self.src.file_name().ok_or("`src` names no file")?);
                let file = File::options().write(true).create_new(true).mode(0o700).open(&path);
                Content::upload(context, 0)?.write_to(
                    context,
                    &mut file.or_cannot("create", &path)?,
                    &path,
                )?;
                let process = match self.interpreter(&path)?.split_first() {
                    Some((program, options)) => context.process(program).args(options).arg(&path),
                    None => context.process(&path),
                };
                Ok(process.args(&args))
            })
        }
    }

    impl Args {
        /// Nothing for a binary. The `#!` line is read here so that a `noexec` directory does no harm.
        fn interpreter(&self, path: &Path) -> Result<Vec<String>> {
            if let Some(given) = self.executable.as_ref().filter(|given| !given.trim().is_empty()) {
                return Ok(shlex::split(given).ok_or("`executable` has a quote that is not closed")?);
            }
            let mut start = Vec::new();
            File::open(path)
                .and_then(|file| file.take(256).read_to_end(&mut start))
                .or_cannot("read", path)?;
            let start = String::from_utf8_lossy(&start);
            let first = start.lines().next().unwrap_or_default();
            Ok(match first.strip_prefix("#!") {
                Some(line) => line.trim().splitn(2, [' ', '\t']).map(|word| word.trim().to_owned()).collect(),
                None if first.contains('\0') => Vec::new(),
                None => vec!["/bin/sh".into()],
            })
        }
    }
}
