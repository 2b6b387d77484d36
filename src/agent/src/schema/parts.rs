//! The macros that declare a module's own types.

/// Declares a struct that can be a parameter or a field of a result. Fields are as in [`crate::module!`].
macro_rules! record {
    (
        $(#[$meta:meta])*
        pub struct $struct:ident {
            $($(#[doc = $doc:literal])+ $name:ident $(| $alias:ident)*: $type:ty $(= $default:tt)?),* $(,)?
        }
    ) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Default)]
        #[allow(clippy::struct_excessive_bools, clippy::struct_field_names)]
        pub struct $struct {$(
            $(#[doc = $doc])+
            pub $name: $type,
        )*}

        impl $struct {
            pub const FIELDS: &'static [crate::schema::Field] = crate::__declare!(fields {
                $($(#[doc = $doc])+ $name $(| $alias)*: $type $(= $default)?),*
            });
        }

        impl crate::schema::Typed for $struct {
            const TYPE: crate::schema::Type = crate::schema::Type::Record(Self::FIELDS);
        }

        #[cfg(feature = "host")]
        impl crate::host::FromWire for $struct {
            fn read(&mut self, context: &crate::host::Context, value: serde_json::Value) -> crate::host::Result<()> {
                crate::host::Given::new(context, value)?
                    $(.take(
                        crate::__declare!(name $name),
                        crate::__declare!(default $($default)?),
                        &mut self.$name,
                    )?)*
                    .finish()
            }
        }

        #[cfg(feature = "host")]
        impl crate::host::ToWire for $struct {
            fn to_wire(&self) -> serde_json::Value {
                const NAMES: &[&str] = &[$(crate::__declare!(name $name)),*];
                crate::host::record_to_wire(NAMES, &[$(&self.$name),*])
            }
        }
    };
}

/// Declares an enum of words: `pub enum State { Started = "started" | "running", Stopped = "stopped" }`.
macro_rules! choice {
    (
        $(#[$meta:meta])*
        pub enum $name:ident {
            $($(#[$variant_meta:meta])* $variant:ident = $word:literal $(| $alias:literal)*),+ $(,)?
        }
    ) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum $name {
            $($(#[$variant_meta])* $variant),+
        }

        impl $name {
            pub fn named(word: &str) -> Option<Self> {
                match word {
                    $($word $(| $alias)* => Some(Self::$variant),)+
                    _ => None,
                }
            }

            pub fn word(self) -> &'static str {
                match self { $(Self::$variant => $word),+ }
            }
        }

        /// The first, which only holds the place until an argument is read.
        impl Default for $name {
            fn default() -> Self {
                [$(Self::$variant),+][0]
            }
        }

        impl crate::schema::Typed for $name {
            const TYPE: crate::schema::Type = crate::schema::Type::Choice(&[$($word $(, $alias)*),+]);
        }

        impl ::std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut ::std::fmt::Formatter) -> ::std::fmt::Result {
                formatter.write_str(self.word())
            }
        }

        #[cfg(feature = "host")]
        impl crate::host::FromWire for $name {
            fn read(&mut self, _: &crate::host::Context, value: serde_json::Value) -> crate::host::Result<()> {
                *self = value.as_str().and_then(Self::named).ok_or("it is none of the choices")?;
                Ok(())
            }
        }

        #[cfg(feature = "host")]
        impl crate::host::ToWire for $name {
            fn to_wire(&self) -> serde_json::Value {
                self.word().into()
            }
        }
    };
}

pub(crate) use {choice, record};
