//! The macro with which a module declares its parameters and result, once.

/// Declares a module's `pub static SCHEMA`.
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
///     params: {
///         /// Where the cache is.
///         path | dest | name: PathBuf,
///         /// Only entries of this type.
///         r#type: Option<String>,
///         /// Only entries older than this.
///         older_than: Seconds = 5m,
///     },
///     result: {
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
/// default, which is written as in a playbook.
///
/// A module that runs on a host also names a struct for each: `params: Args { … }, result: Purged { … }`.
/// With `result: Purged` alone, it gives a result that another module has declared.
///
/// A check that answers in its result names each [`Verdict`](crate::schema::Verdict) before `transfer`:
/// `verdicts: [(healthy, reason)],`.
#[macro_export]
macro_rules! module {
    (
        $(#[doc = $doc:literal])+
        name: $name:literal,
        effect: $effect:expr,
        $(actions: $actions:expr,)?
        $(verdicts: [$(($passed:ident, $reason:ident)),*],)?
        $(transfer: $transfer:ident,)?
        $(rules: [$($rule:expr),* $(,)?],)?
        params: $($args:ident)? { $($params:tt)* },
        result: $($output:ident)? $({ $($result:tt)* })? $(,)?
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
                params: $crate::__declare!(fields $($args)? { $($params)* }),
                result: $crate::__declare!(fields $($output)? $({ $($result)* })?),
                rules: &[$($($rule),*)?],
                actions: [$($actions,)? &[] as &[$crate::schema::Action]][0],
                verdicts: &[$($($crate::schema::Verdict { passed: stringify!($passed), reason: stringify!($reason) }),*)?],
                takes_any: false,
                is_ansible: false,
            }
        };
        $crate::__declare!(structs $($args)? { $($params)* } $($output)? $({ $($result)* })?);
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

    (name $name:ident) => { const { $crate::schema::plain_name(stringify!($name)) } };

    (default) => { None::<&str> };
    (default $default:tt) => { Some(stringify!($default)) };

    (fields $struct:ident $($declared:tt)?) => { $struct::FIELDS };
    (fields {
        $($(#[doc = $doc:literal])+ $name:ident $(| $alias:ident)*: $type:ty $(= $default:tt)?),* $(,)?
    }) => {
        &[$({
            let default = $crate::__declare!(default $($default)?);
            $crate::schema::Field {
                name: $crate::__declare!(name $name),
                aliases: const { &[$($crate::schema::plain_name(stringify!($alias))),*] },
                doc: $crate::__declare!(doc $($doc)+),
                kind: <$type as $crate::schema::Typed>::TYPE,
                required: !<$type as $crate::schema::Typed>::OPTIONAL && default.is_none(),
                default,
            }
        }),*]
    };

    (structs { $($params:tt)* } { $($result:tt)* }) => {};
    (structs $args:ident { $($params:tt)* } $output:ident $({ $($result:tt)* })?) => {
        $crate::record! { pub struct $args { $($params)* } }
        $($crate::record! { pub struct $output { $($result)* } })?

        #[cfg(feature = "host")]
        impl $crate::host::Params for $args {
            type Result = $output;
        }
    };
}
