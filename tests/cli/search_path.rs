//! Where `use` looks for a library.

use crate::case::{Case, PLAYBOOK};

fn library(word: &str) -> String {
    format!("task say() {{ debug('{word}') }}")
}

#[test]
fn a_library_beside_the_file_wins_and_then_the_first_directory_that_has_it() {
    let case = Case::new("use 'team/greet'\ngreet.say()").env("ROLLPLAY_PATH", "one::two");
    case.check().exits(1).shows("team/greet.play").shows("ROLLPLAY_PATH: one, two");
    let case = case.file("two/team/greet.play", "use 'inner'\ntask say() { inner.say() }");
    let mut case = case.file("two/team/inner.play", library("two"));
    assert_eq!(case.json(&[]).exits(0).said("localhost"), ["two"]);
    for directory in ["one", "."] {
        case = case.file(&format!("{directory}/team/greet.play"), library(directory));
        assert_eq!(case.json(&[]).exits(0).said("localhost"), [directory]);
    }
}

#[test]
fn an_anchored_path_and_the_standard_library_are_never_searched_for() {
    let case = Case::new("use './greet'").env("ROLLPLAY_PATH", "one");
    let case = case.file("one/greet.play", library("a")).file("one/std/greet.play", library("a"));
    case.check().exits(1).shows("cannot read").hides("ROLLPLAY_PATH");
    case.file(PLAYBOOK, "use 'std/greet'").check().exits(1).shows("the standard library has no such file");
}
