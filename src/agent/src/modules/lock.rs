use std::path::PathBuf;

use crate::schema::Seconds;

crate::module! {
    /// Takes a named lock on the host, and holds it until the run ends. If another run has it, the step fails
    /// and says whose run that is. A lock is never left behind: it goes with the agent that holds it.
    /// A resume or a new connection takes it again, and fails if another run has had it in between. A dry run
    /// only looks.
    name: "lock",
    effect: Holds,
    params: Args {
        /// Letters, digits, `.`, `_` and `-`.
        name: String,
        /// How long to wait for another run to let go.
        wait: Seconds = 1s,
        /// Where the lock's file is kept. Runs keep each other out only if they agree on it.
        directory: PathBuf = "/run/lock",
    },
    result: Locked {
        /// The lock's file.
        path: PathBuf,
    },
}

#[cfg(feature = "host")]
mod run {
    use std::fs::{File, Permissions};
    use std::io::{self, ErrorKind, Read};
    use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt, PermissionsExt};
    use std::path::Path;
    use std::sync::{Mutex, PoisonError};
    use std::time::{Duration, Instant};

    use rustix::fs::OFlags;

    use super::{Args, Locked};
    use crate::host::files::Lock;
    use crate::host::{Context, Done, OrFail, Result, Run};
    use crate::protocol::Holder;

    /// Open until the agent exits.
    static HELD: Mutex<Vec<File>> = Mutex::new(Vec::new());

    impl Run for Args {
        fn run(self, context: &Context) -> Result<Done<Locked>> {
            let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
            if self.name.is_empty() || !self.name.bytes().all(plain) {
                return Err("`name` may hold only letters, digits, `.`, `_` and `-`".into());
            }
            let holder = context.holder.ok_or("the request does not say whose run this is")?;
            let path = self.directory.join(format!("rollplay-{}.lock", self.name));
            let started = Instant::now();
            while let Some(other) = take(context, &path, holder)? {
                if started.elapsed() >= self.wait.0 {
                    return Err(format!("the lock `{}` is held by {other}", self.name).into());
                }
                context.sleep(Duration::from_millis(50))?;
            }
            Ok(Done::unchanged(Locked { path }))
        }
    }

    /// Gives who has it instead. It is held shared, so that a run's other agents can join, also after a lost link.
    fn take(context: &Context, path: &Path, holder: &Holder) -> Result<Option<String>> {
        let _guard = Lock::on(context, path)?;
        let file = match open(path, !context.dry) {
            Err(error) if context.dry && error.kind() == ErrorKind::NotFound => return Ok(None),
            file => file.or_cannot("open", path)?,
        };
        let is_free = file.try_lock().is_ok();
        let mut text = String::new();
        let _ = (&file).take(1024).read_to_string(&mut text);
        match text.trim_end().split_once('\n') {
            Some((run, _)) if run == holder.run => {}
            Some((_, who)) if holder.again => {
                let held = format!("since this run had the lock, it has been held by {who}");
                return Err(
                    format!("{held}; what this run knows may be out of date, so start a fresh one").into()
                );
            }
            other if !is_free => return Ok(Some(other.map_or("another process", |(_, who)| who).into())),
            _ => {}
        }
        if context.dry {
            return Ok(None);
        }
        if is_free {
            let text = format!("{}\n{}\n", holder.run, holder.description);
            file.set_len(0).and_then(|()| file.write_all_at(text.as_bytes(), 0)).or_cannot("write", path)?;
        }
        file.try_lock_shared().or_cannot("lock", path)?;
        HELD.lock().unwrap_or_else(PoisonError::into_inner).push(file);
        Ok(None)
    }

    /// Anyone may write in the directory, so the file must not lead anywhere else.
    fn open(path: &Path, create: bool) -> io::Result<File> {
        let mut options = File::options();
        options
            .read(true)
            .write(true)
            .custom_flags((OFlags::NOFOLLOW | OFlags::NONBLOCK).bits().cast_signed());
        // The kernel may refuse to "create" another user's file there, even for root.
        let file = match options.open(path) {
            Err(error) if create && error.kind() == ErrorKind::NotFound => {
                let file = options.create_new(true).open(path)?;
                file.set_permissions(Permissions::from_mode(0o666))?;
                file
            }
            file => file?,
        };
        let found = file.metadata()?;
        if found.is_file() && found.nlink() == 1 {
            Ok(file)
        } else {
            Err(io::Error::other("it is not a plain file"))
        }
    }
}
