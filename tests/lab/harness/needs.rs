//! What not every machine has. `scripts/test` leaves out the tests that need it, and knows them by a word in their names.

use std::process::Command;

const RELEASES: &str = "ROLLPLAY_LAB_RELEASES";

/// The running test's name. The demo has none.
fn test_name() -> Option<String> {
    std::thread::current().name().filter(|name| *name != "main").map(Into::into)
}

#[track_caller]
fn require_word(word: &str, needed: &str) {
    if let Some(test) = test_name() {
        assert!(test.contains(word), "{test} needs {needed}: put `{word}` in its name or its module's");
    }
}

#[track_caller]
pub(super) fn etcd(version: &str) {
    let minor = version.split('.').nth(1).and_then(|minor| minor.parse::<u32>().ok());
    match version {
        "3.4" | "3.4.23" | "3.5" | "3.5.16" => {}
        _ if minor < Some(5) => require_word("old_etcd", &format!("etcd {version}, which Debian lacks")),
        _ => require_word("new_etcd", &format!("etcd {version} from ${RELEASES}")),
    }
}

#[track_caller]
pub(super) fn kubernetes() {
    require_word("kubernetes", "Kubernetes, which comes through micromamba");
}

/// Only a `new_etcd` test sees the given releases, so that the others find the same versions on every machine.
#[track_caller]
pub(super) fn choose_releases(keeper: &mut Command) {
    match test_name() {
        Some(test) if test.contains("new_etcd") => assert!(
            std::env::var_os(RELEASES).is_some_and(|directory| !directory.is_empty()),
            "{test} needs etcd's release tarballs: name their directory in {RELEASES}"
        ),
        _ => {
            keeper.env_remove(RELEASES);
        }
    }
}
