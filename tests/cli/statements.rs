use crate::case::Case;

#[test]
fn a_file_with_no_play_is_a_local_script() {
    let case = Case::new(
        r#"
copy("greeting", content="hello {{ host.name }}")
let read = command("cat greeting") readonly
debug(read.stdout)
"#,
    );
    assert_eq!(case.json(&[]).exits(0).said("localhost"), ["hello localhost"]);
    assert_eq!(case.read("greeting"), "hello localhost");
    assert_eq!(case.json(&[]).exits(0).statuses("localhost"), ["ok", "ok", "ok"]);
}
