mod editor;
mod names;

use serde_json::{Value as Json, json};

use self::editor::Editor;
use crate::case::Case;

fn range([line, start, end_line, end]: [u32; 4]) -> Json {
    json!({"start": {"line": line, "character": start}, "end": {"line": end_line, "character": end}})
}

#[test]
fn diagnostics_follow_the_unsaved_text_in_utf16_columns() {
    let mut editor = Editor::new(Case::new(""));
    let found = editor.write("\u{feff}debug('😀é' ~ nope)\r\ndebug('😀' ~ hsot)\r\n");
    assert_eq!([&found[0]["range"], &found[1]["range"]], [&range([0, 15, 0, 19]), &range([1, 13, 1, 17])]);
    assert_eq!(found[1]["message"], "unknown name `hsot`\ndid you mean `host`?");
    assert_eq!(editor.write("debug(1 +)\ndebug(08)").as_array().unwrap().len(), 2);
    assert_eq!(editor.write("shell('ls | wc')")[0]["severity"], 2);
    editor.notify("textDocument/didClose", &json!({"textDocument": {"uri": editor.uri}}));
    assert_eq!(editor.diagnostics(), json!([]));
}

#[test]
fn a_librarys_error_shows_at_its_use_until_it_is_saved_mended() {
    let case = Case::new("").file("my site/a.play", "use './b.play'\ntask t() { b.t() }");
    let mut editor = Editor::new(case.file("my site/b.play", "\ntask t() { debug(nope) }"));
    let found = editor.write("\nuse './a.play'\na.t()");
    let cause = &found[0]["relatedInformation"][0]["location"];
    assert_eq!([&found[0]["range"], &cause["range"]], [&range([1, 4, 1, 14]), &range([1, 17, 1, 21])]);
    assert_eq!(cause["uri"], editor.uri.replace("new.play", "b.play"));
    std::fs::write(editor.case.path("my site/b.play"), "task t() { }").unwrap();
    editor.notify("textDocument/didSave", &json!({"textDocument": {"uri": cause["uri"]}}));
    assert_eq!(editor.diagnostics(), json!([]));
}

#[test]
fn formatting_replaces_the_whole_text_unless_it_is_tidy_or_broken() {
    let mut editor = Editor::new(Case::new(""));
    let edit = json!([{"range": range([0, 0, 1, 13]), "newText": "debug(1)\ndebug('😀')\n"}]);
    assert_eq!(editor.ask("formatting", "‸debug(1)\ndebug( '😀' )"), edit);
    assert_eq!(editor.ask("formatting", "‸debug(1)\n"), json!([]));
    assert_eq!(editor.ask("formatting", "‸debug( 1"), Json::Null);
}

#[test]
fn bad_messages_are_refused_and_the_server_goes_on() {
    let mut editor = Editor::new(Case::new(""));
    let change = r#"{"method": "textDocument/didChange", "params": {"contentChanges": 1}}"#;
    for body in ["{", "[]", r#""\ud83d""#, change] {
        editor.send(body);
        assert_eq!(editor.receive()["method"], "window/logMessage", "{body}");
    }
    assert_eq!(editor.request("textDocument/rename", &json!({}))["error"]["code"], -32601);
    let negative = json!({"textDocument": {"uri": editor.uri}, "position": {"line": -1, "character": 0}});
    for params in [Json::Null, json!({"textDocument": {"uri": "file:///closed"}}), negative] {
        assert_eq!(editor.request("textDocument/hover", &params)["error"]["code"], -32602);
    }
    assert_eq!(editor.ask_at("hover", u32::MAX as usize, u32::MAX as usize), Json::Null);
    editor.request("shutdown", &Json::Null);
    editor.notify("exit", &Json::Null);
    assert_eq!(editor.quit(), Some(0));

    let mut editor = Editor::new(Case::new(""));
    editor.send_bytes(b"Content-Length: 100\r\n\r\n{");
    assert_eq!(editor.quit(), Some(1));
}

#[test]
fn every_keystroke_and_every_place_is_answered() {
    let text = "use \"std/é\" # allow(a)\ntask t(a: int) {\n let s = stat(\"😀\\{{ {{ a.b | c('\"') }}\", x=[1.5])\n  until s . e\n} }\n\"\"\"\n.";
    let mut editor = Editor::new(Case::new(""));
    for (at, _) in text.char_indices() {
        let (typed, rest) = text.split_at(at);
        assert!(editor.ask("completion", &format!("{typed}‸")).is_array());
        assert!(!editor.ask("hover", &format!("{typed}‸{rest}")).is_array());
    }
}
