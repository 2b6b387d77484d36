//! The Rust types that stand for each [`Type`] in a module's declaration.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Deref;
use std::path::PathBuf;
use std::time::Duration;

use super::Type;

/// What a parameter or a field of a result may be.
pub trait Typed {
    const TYPE: Type;
    const OPTIONAL: bool = false;
}

macro_rules! typed {
    ($($kind:expr => $($type:ty),+;)+) => {
        $($(impl Typed for $type {
            const TYPE: Type = $kind;
        })+)+
    };
}

typed! {
    Type::Any => serde_json::Value;
    Type::Bool => bool;
    Type::Int => i32, i64, u16, u32, u64, usize;
    Type::Float => f64;
    Type::String => String;
    Type::Path => PathBuf;
    Type::Duration => Seconds;
    Type::Secret => Secret;
    Type::Map(&Type::Any) => crate::protocol::Fields;
}

impl<T: Typed> Typed for Option<T> {
    const TYPE: Type = T::TYPE;
    const OPTIONAL: bool = true;
}

impl<T: Typed> Typed for Vec<T> {
    const TYPE: Type = Type::List(&T::TYPE);
}

impl<T: Typed> Typed for BTreeMap<String, T> {
    const TYPE: Type = Type::Map(&T::TYPE);
}

macro_rules! wrappers {
    ($($name:ident($inner:ty) => $kind:ident;)+) => {$(
        #[doc = concat!("See [`Type::", stringify!($kind), "`].")]
        #[derive(Debug, Clone, Default, PartialEq, Eq)]
        pub struct $name(pub $inner);

        typed!(Type::$kind => $name;);

        impl Deref for $name {
            type Target = $inner;

            fn deref(&self) -> &$inner {
                &self.0
            }
        }
    )+};
}

wrappers! {
    Text(String) => Text;
    Mode(String) => Mode;
    Pattern(String) => Regex;
    Script(String) => Script;
    CommandLine(Vec<String>) => CommandLine;
}

/// See [`Type::Secret`].
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Secret(pub String);

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("Secret(..)")
    }
}

/// See [`Type::Duration`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Seconds(pub Duration);

impl TryFrom<f64> for Seconds {
    type Error = String;

    fn try_from(seconds: f64) -> Result<Self, String> {
        // The upper bound lets a module add any duration to the clock without overflow.
        if (0.0..=f64::from(u32::MAX)).contains(&seconds) {
            Ok(Self(Duration::from_secs_f64(seconds)))
        } else {
            Err(format!("a duration must be from 0 to {} seconds, not {seconds}", u32::MAX))
        }
    }
}
