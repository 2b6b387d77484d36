/// Declares a module that gives paths their attributes, with the parameters and result fields for that.
macro_rules! attributing_module {
    (
        $(#[doc = $doc:literal])+
        name: $name:literal,
        effect: $effect:ident,
        transfer: $transfer:ident,
        rules: $rules:tt,
        params: { $($params:tt)* },
        result: $output:ident $({ $($result:tt)* })? $(,)?
    ) => {
        crate::module! {
            $(#[doc = $doc])+
            name: $name,
            effect: $effect,
            transfer: $transfer,
            rules: $rules,
            params: Args {
                $($params)*
                /// The owner, by name or ID.
                owner: Option<String>,
                /// The group, by name or ID.
                group: Option<String>,
                /// Flags as `chattr` takes them, such as `+i`.
                attributes | attr: Option<String>,
                /// The user in the SELinux label, or `_default` for the policy's.
                seuser: Option<String>,
                /// The same for the role.
                serole: Option<String>,
                /// The same for the type.
                setype: Option<String>,
                /// The same for the level.
                selevel: Option<String>,
            },
            result: $output $({
                $($result)*
                /// The mode that the path has now, in octal.
                mode: Option<String>,
                /// Its owner's name, or else the ID.
                owner: Option<String>,
                /// Its group's name, or else the ID.
                group: Option<String>,
                /// Its owner's ID.
                uid: Option<u32>,
                /// Its group's ID.
                gid: Option<u32>,
            })?,
        }

        #[cfg(feature = "host")]
        impl Args {
            fn wanted_attributes(
                &self,
                context: &crate::host::Context,
                mode: Option<&crate::schema::Mode>,
            ) -> crate::host::Result<crate::host::files::Attributes> {
                use crate::host::files::{Attributes, Label};

                let label = Label([&self.seuser, &self.serole, &self.setype, &self.selevel].map(Clone::clone));
                Attributes::new(context, mode, self.owner.as_deref(), self.group.as_deref())?
                    .with_marks(label, self.attributes.as_deref())
            }
        }

        #[cfg(feature = "host")]
        crate::shared::result_methods!(attributes $output $({ $($result)* })?);
    };
}

/// Declares a module that writes a file, with the parameters and result fields that all such modules have.
macro_rules! writing_module {
    (
        $(#[doc = $doc:literal])+
        name: $name:literal,
        transfer: $transfer:ident,
        rules: $rules:tt,
        params: { $($params:tt)* },
        result: $output:ident $({ $($result:tt)* })? $(,)?
    ) => {
        crate::shared::attributing_module! {
            $(#[doc = $doc])+
            ///
            /// The file is replaced in one step, and keeps its owner, mode and extended attributes.
            name: $name,
            effect: ChangesPaths,
            transfer: $transfer,
            rules: $rules,
            params: {
                $($params)*
                /// Before changing the content, copy it to a file whose name has the date and time.
                backup: bool = false,
                /// A command that must accept the new content first, with `%s` for its path. No shell runs it.
                validate: Option<String>,
                /// Write in place if the file cannot be replaced, as when it is a mount point.
                unsafe_writes: bool = false,
            },
            result: $output $({
                $($result)*
                /// The backup's path, if one was made.
                backup_file: Option<std::path::PathBuf>,
            })?,
        }

        #[cfg(feature = "host")]
        impl Args {
            fn writer(
                &self,
                context: &crate::host::Context,
                mode: Option<&crate::schema::Mode>,
            ) -> crate::host::Result<crate::host::files::Writer> {
                use crate::host::files::{Validator, Writer};

                let validate = self.validate.as_deref().filter(|command| !command.is_empty());
                Ok(Writer {
                    attributes: self.wanted_attributes(context, mode)?,
                    validator: validate.map(Validator::parse).transpose()?,
                    backup: self.backup,
                    unsafe_writes: self.unsafe_writes,
                })
            }
        }

        #[cfg(feature = "host")]
        crate::shared::result_methods!(written $output $({ $($result)* })?);
    };
}

/// A result that is reused, and so has no fields here, has these already.
#[cfg(feature = "host")]
macro_rules! result_methods {
    ($kind:ident $output:ident) => {};
    (attributes $output:ident $fields:tt) => {
        impl $output {
            fn held_as(
                mut self,
                context: &crate::host::Context,
                held: crate::host::files::Permissions,
            ) -> Self {
                self.mode = Some(format!("0{:03o}", held.mode));
                (self.owner, self.group) = (Some(held.owner(context)), Some(held.group(context)));
                (self.uid, self.gid) = (Some(held.uid), Some(held.gid));
                self
            }
        }
    };
    (written $output:ident $fields:tt) => {
        impl $output {
            /// Completes the result from what the writer did.
            fn after(
                mut self,
                context: &crate::host::Context,
                written: crate::host::files::Written,
            ) -> crate::host::Done<Self> {
                self.backup_file = written.backup;
                let result = self.held_as(context, written.permissions);
                crate::host::Done::new(written.changed, result).with_diffs(written.diffs)
            }
        }
    };
}

#[cfg(feature = "host")]
pub(crate) use result_methods;
pub(crate) use {attributing_module, writing_module};
