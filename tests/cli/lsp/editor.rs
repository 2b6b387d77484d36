//! An editor's side of the protocol, on the real binary's standard input and output.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value as Json, json};

use crate::case::Case;

/// Marks the cursor in a test's text.
pub const CURSOR: char = '‸';

pub struct Editor {
    pub case: Case,
    /// Of the open document, which is never saved.
    pub uri: String,
    server: Child,
    output: BufReader<ChildStdout>,
}

impl Editor {
    pub fn new(case: Case) -> Self {
        let cache = case.path("cache").display().to_string();
        let case = case.env("XDG_CACHE_HOME", &cache);
        let mut server = case.command(&["lsp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(server.stdout.take().unwrap());
        let uri = format!("file://{}/my%20site/new.play", case.path("").canonicalize().unwrap().display());
        let mut editor = Self { case, uri, server, output };
        assert_eq!(editor.request("initialize", &json!({}))["result"]["capabilities"]["hoverProvider"], true);
        let document = json!({"uri": editor.uri, "languageId": "rollplay", "version": 0, "text": ""});
        editor.notify("textDocument/didOpen", &json!({"textDocument": document}));
        assert_eq!(editor.diagnostics(), json!([]));
        editor
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) {
        self.server.stdin.as_mut().unwrap().write_all(bytes).unwrap();
    }

    pub fn send(&mut self, body: &str) {
        self.send_bytes(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes());
    }

    pub fn receive(&mut self) -> Json {
        let mut header = String::new();
        for _ in 0..2 {
            self.output.read_line(&mut header).unwrap();
        }
        let mut body = vec![0; header.trim().strip_prefix("Content-Length: ").unwrap().parse().unwrap()];
        self.output.read_exact(&mut body).unwrap();
        serde_json::from_slice(&body).unwrap()
    }

    pub fn notify(&mut self, method: &str, params: &Json) {
        self.send(&json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    pub fn request(&mut self, method: &str, params: &Json) -> Json {
        self.send(&json!({"jsonrpc": "2.0", "id": method, "method": method, "params": params}).to_string());
        let reply = self.receive();
        assert_eq!(reply["id"], method, "{reply}");
        reply
    }

    pub fn diagnostics(&mut self) -> Json {
        self.receive()["params"]["diagnostics"].take()
    }

    /// Gives the new text's diagnostics.
    pub fn write(&mut self, text: &str) -> Json {
        let change =
            json!({"textDocument": {"uri": self.uri, "version": 1}, "contentChanges": [{"text": text}]});
        self.notify("textDocument/didChange", &change);
        self.diagnostics()
    }

    pub fn ask_at(&mut self, what: &str, line: usize, character: usize) -> Json {
        let position = json!({"line": line, "character": character});
        let options = json!({"tabSize": 2, "insertSpaces": true});
        let params = json!({"textDocument": {"uri": self.uri}, "position": position, "options": options});
        let mut reply = self.request(&format!("textDocument/{what}"), &params);
        assert!(reply["error"].is_null(), "{reply}");
        reply["result"].take()
    }

    /// Writes the text, and asks at its cursor.
    pub fn ask(&mut self, what: &str, text: &str) -> Json {
        self.write(&text.replace(CURSOR, ""));
        let lines: Vec<&str> = text.split_once(CURSOR).unwrap().0.split('\n').collect();
        self.ask_at(what, lines.len() - 1, lines[lines.len() - 1].encode_utf16().count())
    }

    /// Closes the server's input, and gives its exit code.
    pub fn quit(mut self) -> Option<i32> {
        self.server.wait().unwrap().code()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.server.wait();
    }
}
