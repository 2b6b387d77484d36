//! Playbooks that Ansible and rollplay must run alike. docs/develop/testing.md says how to write one.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

pub mod ansible;
mod case;
mod control_flow;
mod tasks;
mod thorough;

pub use case::Case;

use crate::harness::Family;

/// The test of `cases/NAME.yml`. Calls of [`Case`]'s methods may follow the name.
#[macro_export]
macro_rules! case {
    ($(#[$attribute:meta])* $name:ident $(, $($settings:tt)*)?) => {
        #[test]
        $(#[$attribute])*
        fn $name() {
            $crate::differential::Case::named(stringify!($name))$($($settings)*)?.check();
        }
    };
}

case!(facts, .family(Family::Python).watch("/etc/hostname"));
case!(jinja);
case!(copies);
case!(edits);
case!(paths);
