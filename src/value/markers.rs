//! Values that stand for something other than data.

use std::fmt;
use std::sync::Arc;

use minijinja::Value;
use minijinja::value::{Object, ObjectRepr};

/// Leaves out the argument, list item or map entry that it is given as.
#[derive(Debug)]
pub struct Omit;

/// In a dry run, what depends on a change that was not made. Anything computed from it is unknown.
#[derive(Debug)]
pub struct Unknown;

/// The handle of an `async` step.
#[derive(Debug, Clone, Copy)]
pub struct Job(pub usize);

impl Omit {
    pub fn is(value: &Value) -> bool {
        value.downcast_object_ref::<Self>().is_some()
    }
}

impl Unknown {
    pub fn is(value: &Value) -> bool {
        value.downcast_object_ref::<Self>().is_some()
    }
}

impl Job {
    pub fn of(value: &Value) -> Option<Self> {
        value.downcast_object_ref().copied()
    }
}

macro_rules! opaque {
    ($($marker:ty => $text:literal),*) => {$(
        impl Object for $marker {
            fn repr(self: &Arc<Self>) -> ObjectRepr {
                ObjectRepr::Plain
            }

            fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str($text)
            }
        }

        impl From<$marker> for Value {
            fn from(marker: $marker) -> Self {
                Self::from_object(marker)
            }
        }
    )*};
}

opaque!(Omit => "<omit>", Unknown => "<unknown>", Job => "<job>");
