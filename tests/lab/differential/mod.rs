//! Playbooks that Ansible and rollplay must run alike. docs/testing.md says how to write one.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

pub mod ansible;
mod case;
mod tasks;

pub use case::Case;

/// The test of `cases/NAME.yml`. Calls of [`Case`]'s methods may follow the name.
#[macro_export]
macro_rules! case {
    ($name:ident $(, $($settings:tt)*)?) => {
        #[test]
        fn $name() {
            $crate::differential::Case::named(stringify!($name))$($($settings)*)?.check();
        }
    };
}
