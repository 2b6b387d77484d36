//! Writes a module's result as JSON.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::Value;

use crate::protocol::Fields;
use crate::schema::{CommandLine, Mode, Pattern, Script, Seconds, Secret, Text};

pub trait ToWire {
    fn to_wire(&self) -> Value;

    /// An absent field is left out of its record.
    fn is_absent(&self) -> bool {
        false
    }
}

pub fn record_to_wire(names: &[&str], fields: &[&dyn ToWire]) -> Value {
    let present = names.iter().zip(fields).filter(|(_, field)| !field.is_absent());
    present.map(|(name, field)| ((*name).to_owned(), field.to_wire())).collect()
}

macro_rules! to_wire {
    ($($($type:ty),+ => |$value:ident| $written:expr;)+) => {$($(
        impl ToWire for $type {
            fn to_wire(&self) -> Value {
                let $value = self;
                $written
            }
        }
    )+)+};
}

to_wire! {
    bool, i32, i64, u16, u32, u64, usize, f64 => |scalar| (*scalar).into();
    Value => |value| value.clone();
    String, Fields => |owned| owned.clone().into();
    Text, Mode, Pattern, Script, CommandLine, Secret => |wrapper| wrapper.0.to_wire();
    Seconds => |seconds| seconds.0.as_secs_f64().into();
    // The step has done its work by now, so a name that is not UTF-8 must not fail it.
    PathBuf => |path| path.to_string_lossy().into();
}

impl<T: ToWire> ToWire for Option<T> {
    fn to_wire(&self) -> Value {
        self.as_ref().map_or(Value::Null, T::to_wire)
    }

    fn is_absent(&self) -> bool {
        self.is_none()
    }
}

impl<T: ToWire> ToWire for Vec<T> {
    fn to_wire(&self) -> Value {
        self.iter().map(T::to_wire).collect()
    }
}

impl<T: ToWire> ToWire for BTreeMap<String, T> {
    fn to_wire(&self) -> Value {
        let mut fields = Fields::new();
        for (key, item) in self {
            fields.insert(key.clone(), item.to_wire());
        }
        fields.into()
    }
}
