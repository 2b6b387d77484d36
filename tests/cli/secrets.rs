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
