//! The open documents, and the answer to each message.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind};

use serde_json::{Value as Json, json};

use super::candidate::markdown;
use super::candidates::{candidates, written};
use super::cursor::{Cursor, Place};
use super::diagnostics::diagnostics;
use super::document::Document;
use super::members::with_shape;
use crate::syntax::format_as_saved;

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;
const INTERNAL_ERROR: i32 = -32603;
const REQUEST_FAILED: i32 = -32803;

const SYNC_WHOLE_TEXT: u8 = 1;

type Answer = Result<Json, (i32, String)>;

#[derive(Default)]
pub struct Server {
    documents: BTreeMap<String, Document>,
    /// The documents whose diagnostics the client has yet to get.
    stale: BTreeSet<String>,
    pub is_shut_down: bool,
}

impl Server {
    /// Gives the reply, if one is due.
    pub fn handle(&mut self, message: Result<Json, String>) -> Option<Json> {
        let message = match message {
            Ok(message) => message,
            Err(why) => return Some(reply(&Json::Null, Err((PARSE_ERROR, why)))),
        };
        let (id, params) = (&message["id"], &message["params"]);
        let answer = match message["method"].as_str() {
            Some(method) if id.is_null() => {
                self.notice(method, params);
                return None;
            }
            Some(_) if self.is_shut_down => Err((INVALID_REQUEST, "the server has been shut down".into())),
            Some(method) => catch_unwind(AssertUnwindSafe(|| self.answer(method, params)))
                .unwrap_or_else(|_| Err((INTERNAL_ERROR, format!("rollplay has a bug in {method}")))),
            None => Err((INVALID_REQUEST, "a message has no method".into())),
        };
        Some(reply(id, answer))
    }

    pub fn fresh_diagnostics(&mut self) -> Vec<Json> {
        let report = |uri: String| {
            let document = self.documents.get(&uri);
            let found =
                catch_unwind(AssertUnwindSafe(|| document.map(diagnostics).unwrap_or_default())).ok()?;
            let mut params = json!({"uri": uri, "diagnostics": found});
            if let Some(version) = document.and_then(|document| document.version) {
                params["version"] = version.into();
            }
            Some(json!({"jsonrpc": "2.0", "method": "textDocument/publishDiagnostics", "params": params}))
        };
        std::mem::take(&mut self.stale).into_iter().filter_map(report).collect()
    }

    fn notice(&mut self, method: &str, params: &Json) {
        let about = &params["textDocument"];
        let Some(uri) = about["uri"].as_str() else { return };
        let text = match method {
            "textDocument/didOpen" => about["text"].as_str(),
            "textDocument/didChange" => {
                params["contentChanges"].as_array().and_then(|changes| changes.last()?["text"].as_str())
            }
            // Any of them may use the file as a library.
            "textDocument/didSave" => return self.stale.extend(self.documents.keys().cloned()),
            "textDocument/didClose" => {
                return self.stale.extend(self.documents.remove(uri).map(|closed| closed.uri));
            }
            _ => None,
        };
        if let Some(text) = text {
            self.documents.insert(uri.into(), Document::new(uri, text, about["version"].as_i64()));
            self.stale.insert(uri.into());
        }
    }

    fn answer(&mut self, method: &str, params: &Json) -> Answer {
        match method {
            "initialize" => Ok(json!({
                "serverInfo": {"name": "rollplay", "version": env!("CARGO_PKG_VERSION")},
                "capabilities": {
                    "textDocumentSync": {"openClose": true, "change": SYNC_WHOLE_TEXT, "save": true},
                    "completionProvider": {"triggerCharacters": [".", "(", "|", "\""]},
                    "hoverProvider": true,
                    "definitionProvider": true,
                    "documentFormattingProvider": true,
                },
            })),
            "shutdown" => {
                self.is_shut_down = true;
                Ok(Json::Null)
            }
            "textDocument/completion" => self.cursor(params).map(|cursor| completion(&cursor)),
            "textDocument/hover" => self.cursor(params).map(|cursor| hover(&cursor)),
            "textDocument/definition" => definition(&self.cursor(params)?),
            "textDocument/formatting" => self.document(params).map(formatting),
            _ => Err((METHOD_NOT_FOUND, format!("rollplay does not answer {method}"))),
        }
    }

    fn document(&self, params: &Json) -> Result<&Document, (i32, String)> {
        let uri = &params["textDocument"]["uri"];
        let document = uri.as_str().and_then(|uri| self.documents.get(uri));
        document.ok_or_else(|| (INVALID_PARAMS, format!("the document {uri} is not open")))
    }

    fn cursor(&self, params: &Json) -> Result<Cursor<'_>, (i32, String)> {
        let (document, position) = (self.document(params)?, &params["position"]);
        let offset = document
            .offset(position)
            .ok_or_else(|| (INVALID_PARAMS, format!("{position} is no position")))?;
        Ok(Cursor::new(document, offset))
    }
}

fn reply(id: &Json, answer: Answer) -> Json {
    match answer {
        Ok(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
        Err((code, message)) => {
            json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}})
        }
    }
}

fn completion(cursor: &Cursor) -> Json {
    let range = cursor.document.range(&cursor.word);
    let candidates = if cursor.place == Place::NewName { vec![] } else { candidates(cursor) };
    candidates.iter().map(|candidate| candidate.completion(&range)).collect()
}

fn hover(cursor: &Cursor) -> Json {
    let candidate = written(cursor).map(|candidate| with_shape(candidate, cursor));
    let described = candidate.filter(|candidate| !candidate.doc.is_empty());
    json!(
        described.map(
            |candidate| json!({"contents": markdown(&candidate.doc), "range": cursor.document.range(&cursor.word)})
        )
    )
}

fn definition(cursor: &Cursor) -> Answer {
    let Some(target) = written(cursor).and_then(|candidate| candidate.target) else { return Ok(Json::Null) };
    cursor.document.location(&target).map_err(|why| (REQUEST_FAILED, why))
}

/// A text with syntax errors gets no edit; its diagnostics say why.
fn formatting(document: &Document) -> Json {
    let source = &document.source;
    match format_as_saved(&source.name, &document.text) {
        Ok(text) if text == document.text => json!([]),
        Ok(text) => {
            let mut range = document.range(&source.span(0..source.text.len()));
            range["start"]["character"] = 0.into();
            json!([{"range": range, "newText": text}])
        }
        Err(_) => Json::Null,
    }
}
