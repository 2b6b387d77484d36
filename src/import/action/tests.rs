use super::Action;
use crate::import::jinja::tests::{assert_cases, yaml};
use crate::value::yaml::Kind;

fn action(task: &str) -> crate::import::jinja::Converted<Action> {
    let Kind::Map(entries) = yaml(task).kind else { panic!("{task} is not a map") };
    Action::parse(&entries)
}

#[test]
fn calls() {
    assert_cases(include_str!("cases.txt"), |task| action(task)?.call());
}

#[test]
fn the_importers_own_modules_are_parsed_too() {
    let include = action("local_action: include_tasks {{ a }}.yml b='c d'").unwrap();
    assert_eq!((include.module.as_str(), include.is_local), ("include_tasks", true));
    assert_eq!(include.free_form.as_ref().unwrap().text(), "{{ a }}.yml");
    assert_eq!(include.argument("b").unwrap().text(), "c d");
}
