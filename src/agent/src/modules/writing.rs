/// Declares a module that writes a file, with the parameters and result fields that all such modules have.
macro_rules! writing_module {
    (
        $(#[doc = $doc:literal])+
        name: $name:literal,
        transfer: $transfer:ident,
        rules: $rules:tt,
        params: { $($params:tt)* },
        result: $output:ident { $($result:tt)* } $(,)?
    ) => {
        crate::module! {
            $(#[doc = $doc])+
            ///
            /// The file is replaced in one step, and keeps its owner, mode and extended attributes.
            name: $name,
            effect: ChangesPaths,
            transfer: $transfer,
            rules: $rules,
            params: Args {
                $($params)*
                /// The file's owner, by name or ID.
                owner: Option<String>,
                /// The file's group, by name or ID.
                group: Option<String>,
                /// Before changing the content, copy it to a file whose name has the date and time.
                backup: bool = false,
                /// A command that must accept the new content first, with `%s` for its path. No shell runs it.
                validate: Option<String>,
                /// Write in place if the file cannot be replaced, as when it is a mount point.
                unsafe_writes: bool = false,
            },
            result: $output {
                $($result)*
                /// The backup's path, if one was made.
                backup_file: Option<std::path::PathBuf>,
            },
        }

        #[cfg(feature = "host")]
        impl Args {
            fn writer(
                &self,
                context: &crate::host::Context,
                mode: Option<&crate::schema::Mode>,
            ) -> crate::host::Result<crate::host::files::Writer> {
                use crate::host::files::{Attributes, Validator, Writer};

                let validate = self.validate.as_deref().filter(|command| !command.is_empty());
                Ok(Writer {
                    attributes: Attributes::new(context, mode, self.owner.as_deref(), self.group.as_deref())?,
                    validator: validate.map(Validator::parse).transpose()?,
                    backup: self.backup,
                    unsafe_writes: self.unsafe_writes,
                })
            }
        }
    };
}

pub(super) use writing_module;
