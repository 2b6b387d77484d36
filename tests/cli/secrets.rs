use crate::case::Case;

const TOKEN: &str = "hunter2-planted";

#[test]
fn a_secret_step_shows_neither_its_arguments_nor_its_result_nor_its_line() {
    let playbook = "let made = command('echo first-word') secret\ndebug(made.stdout)\ncopy('out', content=made.stdout)\n\
                    shell('echo second-word; exit 1') secret";
    let case = Case::new(playbook);
    case.run(&["-vv", "--diff"]).exits(1).hides("-word").shows("site.play:4");
    case.json(&["-vv"]).exits(1).hides("-word");
    case.rollplay(&["graph", "site.play"]).exits(0).hides("-word");
    assert_eq!(case.read("out"), "first-word");
}

#[test]
fn a_secret_still_decides_conditions_and_fits_types() {
    let playbook = "input token: secret\ninput port: secret\nif token == 'hunter2-planted' and port | int > 1 { debug('same') }";
    let ran = Case::new(playbook).json(&["-e", &format!("token={TOKEN} port=2379")]);
    assert_eq!(ran.exits(0).said("localhost"), ["same"]);
}

#[test]
fn an_inventorys_passwords_are_secret_without_being_declared() {
    let case = Case::new("debug(inventory.a.vars)").hosts(&[&format!("a ansible_become_password={TOKEN}")]);
    case.run(&[]).exits(0).shows("ansible_become_password").hides(TOKEN);
}

#[test]
fn a_let_can_make_a_secret() {
    let case =
        Case::new("let token = lookup('env', 'TOKEN') secret\ndebug(\"is {{ token }}\")").env("TOKEN", TOKEN);
    assert_eq!(case.json(&[]).exits(0).said("localhost"), ["is ********"]);
}

#[test]
fn a_short_secret_is_masked_in_a_labels_values_and_not_in_its_words() {
    let playbook = "input token: secret\ncopy('kept', content=token)\nlet same = 'co' ~ 'mm'\n\
                    command(\"echo common {{ same }}\")\ncommand('true') as \"Commit, commonly {{ same }}\"\n\
                    shell('echo once >> trace')\ncommand('test -e mended')";
    let case = Case::new(playbook);
    let ran = case.run(&["-e", "token=comm"]);
    ran.exits(1).shows("command echo common ********\n").shows("Commit, commonly ********\n");
    let case = case.file("mended", "");
    case.run(&["-e", "token=comm", "--resume"]).exits(0);
    assert_eq!(case.read("trace"), "once\n");
}

#[test]
fn a_secret_flag_of_default_has_its_own_value() {
    let case = Case::new("let no = false secret\ncopy('out', content='a' ~ ('' | default('b', no)))");
    case.run(&[]).exits(0);
    assert_eq!(case.read("out"), "a");
}
