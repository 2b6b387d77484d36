use crate::case::Case;

const TOKEN: &str = "hunter2-planted";

#[test]
fn nothing_computed_from_a_secret_is_shown() {
    let playbook = r#"
input token: secret
task use_it(text: string) { command("echo {{ text }}") as "Echo {{ text }}" }
let derived = token | b64encode
let settings = {user: "alice", password: token}
debug("user {{ settings.user }}, password {{ settings.password }}")
debug([derived, token[1:], token | upper, settings, host.vars, "{{ settings }}"])
let echoed = use_it(derived)
debug(echoed)
for part in token.split("-") { debug(part) }
copy("plain", content=token)
template("rendered", src="t.j2")
command("cat plain") readonly
lineinfile("plain", line="more")
shell('echo "$T" | base64; exit 1') env {T: token} ignore_errors
slurp("absent-{{ derived }}") ignore_errors
do { debug({a: 1}[token]) } rescue { debug(error) }
do { debug(version(token)) } rescue { debug(error) }
fail("rejected {{ token | reverse }}")
"#;
    for flags in [&["-vvv", "--diff"][..], &["-vvv", "--diff", "--json"]] {
        let case = Case::new(playbook).file("t.j2", "key={{ token | upper }}\n");
        let ran = case.run(&[flags, &["-e", &format!("token={TOKEN}")]].concat());
        ran.exits(1).shows("user alice, password ********").shows("rejected ********");
        for trace in ["unter2", "planted", "HUNTER2", "aHVudGVyMi1wbGFudGVk", "detnalp"] {
            ran.hides(trace);
        }
        assert_eq!(case.read("rendered"), "key=HUNTER2-PLANTED\n");
    }
}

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
