use std::path::PathBuf;

use super::writing::writing_module;
use crate::protocol::Fields;
use crate::schema::Mode;

writing_module! {
    /// Renders a Jinja file on the controller, and puts the text on the host.
    name: "template",
    transfer: Render,
    rules: [],
    params: {
        /// Where it goes. Into a directory, it goes under the name of `src`.
        dest: PathBuf,
        /// The template, on the controller.
        src: String,
        /// Names that the template sees besides the caller's.
        vars: Option<Fields>,
        /// Replace a file that differs. If false, a file that exists is left alone.
        force: bool = true,
        /// If `dest` is a symbolic link, write the file that it points to. If false, replace the link.
        follow: bool = false,
        /// The file's mode: octal, symbolic, or `preserve` for that of the template.
        mode: Option<Mode>,
    },
    result: Rendered {
        /// The file that was written.
        dest: PathBuf,
        /// The SHA-256 of the text, unless `force` kept it out.
        checksum: Option<String>,
        /// The size of the text in bytes.
        size: Option<u64>,
        /// The file's mode, in octal.
        mode: Option<String>,
    },
}

#[cfg(feature = "host")]
mod run {
    use super::{Args, Rendered};
    use crate::host::{Context, Done, Result, Run};
    use crate::modules::copy::Copied;
    use crate::modules::copy::run::Copier;

    impl Run for Args {
        fn run(self, context: &Context) -> Result<Done<Rendered>> {
            let mode = self.mode.as_ref();
            let writer = self.writer(context, Copier::explicit(mode))?;
            let mut copier = Copier::new(context, writer, mode, self.force, self.follow);
            let Done { changed, result, diffs } = copier.put_upload(self.src.as_ref(), &self.dest)?;
            let result = result.map(|Copied { dest, checksum, size, mode, backup_file }| Rendered {
                dest,
                checksum,
                size,
                mode,
                backup_file,
            });
            Ok(Done { changed, result, diffs })
        }
    }
}
