use std::path::PathBuf;

use super::copy::Copied;
use crate::encoding::Encoding;
use crate::protocol::Fields;
use crate::schema::Mode;
use crate::shared::writing_module;

writing_module! {
    /// Renders a Jinja file on the controller, and puts the text on the host.
    ///
    /// For other delimiters, start the file with a line such as `#jinja2: variable_start_string: '[['`.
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
        /// Drop the line end after a `{% … %}` tag.
        trim_blocks: bool = true,
        /// Drop the indentation before one.
        lstrip_blocks: bool = false,
        /// What each line of the template is to end in: `"\n"`, `"\r"` or `"\r\n"`. The default is `"\n"`,
        /// unless it has no tag at all.
        newline_sequence: Option<String>,
        /// The encoding of the file that is written.
        output_encoding: Encoding = "utf-8",
        /// Replace a file that differs. If false, a file that exists is left alone.
        force: bool = true,
        /// If `dest` is a symbolic link, write the file that it points to. If false, replace the link.
        follow: bool = false,
        /// The file's mode: octal, symbolic, or `preserve` for that of the template.
        mode: Option<Mode>,
    },
    result: Copied,
}

#[cfg(feature = "host")]
mod run {
    use super::{Args, Copied};
    use crate::encoding::Encoding;
    use crate::host::files::Content;
    use crate::host::{Context, Done, OrFail, Result, Run};
    use crate::modules::copy::run::Copier;

    impl Run for Args {
        fn run(self, context: &Context) -> Result<Done<Copied>> {
            let mode = self.mode.as_ref();
            let writer = self.writer(context, Copier::explicit(mode))?;
            let mut copier = Copier::new(context, writer, mode, self.force, self.follow);
            let encoded = &mut Vec::new();
            let mut content = Content::upload(context, 0)?;
            if self.output_encoding != Encoding::Utf8 {
                content.write_to(context, encoded, &self.dest)?;
                *encoded = self
                    .output_encoding
                    .encode(&String::from_utf8_lossy(encoded))
                    .or_cannot("write", &self.dest)?;
                content = Content::bytes(encoded);
            }
            copier.put_rendered(self.src.as_ref(), &self.dest, &content)
        }
    }
}
