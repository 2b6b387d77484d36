//! `**map` in a call.

use crate::case::Case;

#[test]
fn a_maps_entries_are_arguments() {
    let case = Case::new(
        r#"
fn area(width: int, height: int = 2) { yield width * height }
task show(width: int, height: int = 3) { debug(area(**{width: width}, height=height)) }
let size = {width: 5}
show(**size)
show(**size, **{height: 1})
for options in [{content: "a", mode: none}, {content: "b", mode: "0600"}] { copy("out", **options) }
template("rendered", **{src: "t.j2", vars: size})
let found = stat(**{path: "out"})
debug(**{msg: found.mode})
"#,
    );
    let case = case.file("t.j2", "{{ width }}");
    assert_eq!(case.json(&[]).exits(0).said("localhost"), ["15", "5", "0600"]);
    assert_eq!([case.read("out"), case.read("rendered")], ["b", "5"]);
}

#[test]
fn a_credential_in_a_map_does_not_make_the_result_secret() {
    let case = Case::new(
        r#"
input password: secret
fn login() { yield {url_username: "me", url_password: password} }
let asked = uri("not a url", **login()) ignore_errors
let echoed = command("cat", **{stdin: password})
debug(asked.msg)
debug(echoed.stdout)
"#,
    );
    let said = case.json(&["-e", "password=hunter22"]).exits(0).hides("hunter22").said("localhost");
    assert!(said[0].contains("no scheme") && said[1] == "********", "{said:?}");
}

#[test]
fn keys_that_check_cannot_see_are_checked_before_the_step_is_sent() {
    let case = Case::new("input more: any\ncopy('out', content='x', **more)");
    let given = |more: &str| case.run(&["-e", &format!("{{\"more\": {more}}}")]);
    given(r#"{"mod": "0600"}"#).exits(1).shows("`copy` has no parameter `mod`").shows("did you mean `mode`?");
    given(r#"{"content": "y"}"#).exits(1).shows("`content` is given twice");
    given("[1]").exits(1).shows("`**` takes a map, not a list");
    assert!(!case.path("out").exists());
    let line = Case::new("input more: map\nshell(**more)").run(&["-e", "more={cmd: 'true'}"]);
    line.exits(1).shows("this command was computed elsewhere");
}
