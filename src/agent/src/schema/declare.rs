//! The macros with which a module declares its parameters and result, once.

/// Declares a module: `pub static SCHEMA`, and a struct each for its parameters and its result.
///
/// ```
/// use std::path::PathBuf;
///
/// use rollplay_agent::schema::{Seconds, Type};
///
/// rollplay_agent::module! {
///     /// Empties a cache.
///     name: "purge",
///     effect: ChangesPaths,
///     transfer: None,                      // optional
///     rules: [Needs("type", "older_than")], // optional
///     params: Args {
///         /// Where the cache is.
///         path | dest | name: PathBuf,
///         /// Only entries of this type.
///         r#type: Option<String>,
///         /// Only entries older than this.
///         older_than: Seconds = 5m,
///     },
///     result: Purged {
///         /// How many entries went.
///         count: u64,
///     },
/// }
///
/// assert_eq!(SCHEMA.params[0].aliases, ["dest", "name"]);
/// assert_eq!(SCHEMA.params[1].name, "type");
/// assert_eq!(SCHEMA.params[2].default, Some("5m"));
/// assert!(matches!(SCHEMA.params[2].kind, Type::Duration));
/// ```
///
/// A field's type is any [`Typed`](crate::schema::Typed). It is required unless it is an `Option` or has a
/// default, which is written as in a playbook. Without the struct names (`params: { … }, result: { … }`)
/// only the schema is declared, which suits a module that runs on the controller.
#[macro_export]
macro_rules! module {
    (
        $(#[doc = $doc:literal])+
        name: $name:literal,
        effect: $effect:expr,
        $(transfer: $transfer:ident,)?
        $(rules: [$($rule:expr),* $(,)?],)?
        params: $($args:ident)? { $($params:tt)* },
        result: $($output:ident)? { $($result:tt)* } $(,)?
    ) => {
        $(#[doc = $doc])+
        pub static SCHEMA: $crate::schema::Module = {
            #[allow(unused_imports, clippy::enum_glob_use)]
            use $crate::schema::{Effect::*, Rule::*};
            $crate::schema::Module {
                name: $name,
                doc: $crate::__declare!(doc $($doc)+),
                effect: $effect,
                transfer: [$($crate::schema::Transfer::$transfer,)? $crate::schema::Transfer::None][0],
                params: $crate::__declare!(fields $($params)*),
                result: $crate::__declare!(fields $($result)*),
                rules: &[$($($rule),*)?],
            }
        };
        $crate::__declare!(structs $($args)? { $($params)* } $($output)? { $($result)* });
    };
}

/// Declares a struct that can be a parameter or a field of a result. Fields are as in [`module!`].
#[macro_export]
macro_rules! record {
    ($(#[$meta:meta])* pub struct $name:ident { $($fields:tt)* }) => {
        $crate::__declare!(struct $(#[$meta])* #[derive(serde::Serialize, serde::Deserialize)]
            $name { $($fields)* });

        impl $crate::schema::Typed for $name {
            const TYPE: $crate::schema::Type =
                $crate::schema::Type::Record($crate::__declare!(fields $($fields)*));
        }
    };
}

/// Declares an enum of words: `pub enum State { Started = "started" | "running", Stopped = "stopped" }`.
#[macro_export]
macro_rules! choice {
    (
        $(#[$meta:meta])*
        pub enum $name:ident {
            $($(#[$variant_meta:meta])* $variant:ident = $word:literal $(| $alias:literal)*),+ $(,)?
        }
    ) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        pub enum $name {
            $($(#[$variant_meta])* #[serde(rename = $word $(, alias = $alias)*)] $variant),+
        }

        impl $crate::schema::Typed for $name {
            const TYPE: $crate::schema::Type = $crate::schema::Type::Choice(&[$($word $(, $alias)*),+]);
        }

        impl ::std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut ::std::fmt::Formatter) -> ::std::fmt::Result {
                formatter.write_str(match self { $(Self::$variant => $word),+ })
            }
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __declare {
    (doc $($line:literal)+) => {{
        const RAW: &str = concat!($($line, "\n"),+);
        const TEXT: &([u8; RAW.len()], usize) = &$crate::schema::unindent(RAW);
        $crate::schema::utf8_prefix(&TEXT.0, TEXT.1)
    }};

    (fields $($(#[doc = $doc:literal])+ $name:ident $(| $alias:ident)*: $type:ty $(= $default:tt)?),* $(,)?) => {
        &[$({
            let default: Option<&str> = [$(Some(stringify!($default)),)? None][0];
            $crate::schema::Field {
                name: $crate::schema::plain_name(stringify!($name)),
                aliases: const { &[$($crate::schema::plain_name(stringify!($alias))),*] },
                doc: $crate::__declare!(doc $($doc)+),
                kind: <$type as $crate::schema::Typed>::TYPE,
                required: !<$type as $crate::schema::Typed>::OPTIONAL && default.is_none(),
                default,
            }
        }),*]
    };

    (structs { $($params:tt)* } { $($result:tt)* }) => {};
    (structs $args:ident { $($params:tt)* } $output:ident { $($result:tt)* }) => {
        $crate::__declare!(struct #[derive(serde::Deserialize)] #[serde(deny_unknown_fields)]
            $args { $($params)* });
        $crate::__declare!(struct #[derive(Default, serde::Serialize)] $output { $($result)* });

        impl $crate::schema::Params for $args {
            type Result = $output;
        }
    };

    (struct $(#[$meta:meta])* $struct:ident {
        $($(#[doc = $doc:literal])+ $name:ident $(| $alias:ident)*: $type:ty $(= $default:tt)?),* $(,)?
    }) => {
        #[derive(Debug, Clone)]
        $(#[$meta])*
        #[allow(clippy::struct_excessive_bools, clippy::struct_field_names)]
        pub struct $struct {$(
            $(#[doc = $doc])+
            #[serde(skip_serializing_if = "rollplay_agent::schema::Typed::is_absent")]
            pub $name: $type,
        )*}
    };
}

/// An identifier without its `r#`.
pub const fn plain_name(identifier: &'static str) -> &'static str {
    match identifier.as_bytes() {
        [b'r', b'#', ..] => identifier.split_at(2).1,
        _ => identifier,
    }
}

/// Drops the space that follows each `///`. Gives the bytes, and how many of them are used.
pub const fn unindent<const N: usize>(doc: &str) -> ([u8; N], usize) {
    let (doc, mut text) = (doc.as_bytes(), [0; N]);
    let (mut read, mut written) = (0, 0);
    while read < doc.len() {
        if doc[read] != b' ' || (read > 0 && doc[read - 1] != b'\n') {
            text[written] = doc[read];
            written += 1;
        }
        read += 1;
    }
    (text, written)
}

pub const fn utf8_prefix(bytes: &'static [u8], length: usize) -> &'static str {
    match str::from_utf8(bytes.split_at(length).0) {
        Ok(text) => text.trim_ascii(),
        Err(_) => "",
    }
}
