//! The open documents, and the answer to each message.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{
    DidChangeTextDocument, DidCloseTextDocument, DidOpenTextDocument, DidSaveTextDocument, LogMessage,
    Notification as _, PublishDiagnostics,
};
use lsp_types::request::{
    self, Completion, Formatting, GotoDefinition, HoverRequest, Initialize, Request as _, Shutdown,
};
use lsp_types::{
    CompletionOptions, CompletionResponse, DidChangeTextDocumentParams, DidCloseTextDocumentParams,
    DidOpenTextDocumentParams, GotoDefinitionResponse, Hover, HoverContents, InitializeResult,
    LogMessageParams, MessageType, OneOf, PublishDiagnosticsParams, ServerCapabilities, ServerInfo,
    TextDocumentPositionParams, TextDocumentSyncKind, TextDocumentSyncOptions, TextEdit, Url,
};
use serde_json::{Value as Json, from_value, json};

use super::candidate::markdown;
use super::candidates::{candidates, written};
use super::cursor::{Cursor, Place};
use super::diagnostics::diagnostics;
use super::document::Document;
use super::members::with_shape;
use crate::syntax::format_as_saved;

type Answer<T> = Result<T, (ErrorCode, String)>;

#[derive(Default)]
pub struct Server {
    documents: BTreeMap<Url, Document>,
    /// The documents whose diagnostics the client has yet to get.
    stale: BTreeSet<Url>,
    pub is_shut_down: bool,
}

impl Server {
    pub fn reply(&mut self, Request { id, method, params }: Request) -> Response {
        let answer = catch_unwind(AssertUnwindSafe(|| self.answer(&method, params)));
        match answer
            .unwrap_or_else(|_| Err((ErrorCode::InternalError, format!("rollplay has a bug in {method}"))))
        {
            Ok(result) => Response::new_ok(id, result),
            Err((code, message)) => Response::new_err(id, code as i32, message),
        }
    }

    pub fn notice(&mut self, Notification { method, params }: Notification) -> serde_json::Result<()> {
        match method.as_str() {
            DidOpenTextDocument::METHOD => {
                let DidOpenTextDocumentParams { text_document: opened } = from_value(params)?;
                self.store(Document::new(opened.uri, opened.text, opened.version));
            }
            DidChangeTextDocument::METHOD => {
                let DidChangeTextDocumentParams { text_document: changed, mut content_changes } =
                    from_value(params)?;
                if let Some(change) = content_changes.pop() {
                    self.store(Document::new(changed.uri, change.text, changed.version));
                }
            }
            // Any of them may use the file as a library.
            DidSaveTextDocument::METHOD => self.stale.extend(self.documents.keys().cloned()),
            DidCloseTextDocument::METHOD => {
                let DidCloseTextDocumentParams { text_document: closed } = from_value(params)?;
                self.stale.extend(self.documents.remove(&closed.uri).map(|closed| closed.uri));
            }
            _ => {}
        }
        Ok(())
    }

    pub fn fresh_diagnostics(&mut self) -> Vec<Message> {
        let report = |uri: Url| {
            let document = self.documents.get(&uri);
            let found =
                catch_unwind(AssertUnwindSafe(|| document.map(diagnostics).unwrap_or_default())).ok()?;
            let params = PublishDiagnosticsParams::new(uri, found, document.map(|document| document.version));
            Some(Notification::new(PublishDiagnostics::METHOD.into(), params).into())
        };
        std::mem::take(&mut self.stale).into_iter().filter_map(report).collect()
    }

    fn store(&mut self, document: Document) {
        self.stale.insert(document.uri.clone());
        self.documents.insert(document.uri.clone(), document);
    }

    fn answer(&mut self, method: &str, params: Json) -> Answer<Json> {
        match method {
            _ if self.is_shut_down => {
                Err((ErrorCode::InvalidRequest, "the server has been shut down".into()))
            }
            Initialize::METHOD => Ok(json!(introduction())),
            Shutdown::METHOD => {
                self.is_shut_down = true;
                Ok(Json::Null)
            }
            Completion::METHOD => typed::<Completion>(params, |it| {
                Ok(Some(completion(&self.cursor(&it.text_document_position)?)))
            }),
            HoverRequest::METHOD => typed::<HoverRequest>(params, |it| {
                Ok(hover(&self.cursor(&it.text_document_position_params)?))
            }),
            GotoDefinition::METHOD => typed::<GotoDefinition>(params, |it| {
                definition(&self.cursor(&it.text_document_position_params)?)
            }),
            Formatting::METHOD => {
                typed::<Formatting>(params, |it| self.document(&it.text_document.uri).map(formatting))
            }
            _ => Err((ErrorCode::MethodNotFound, format!("rollplay does not answer {method}"))),
        }
    }

    fn document(&self, uri: &Url) -> Answer<&Document> {
        self.documents
            .get(uri)
            .ok_or_else(|| (ErrorCode::InvalidParams, format!("the document {uri} is not open")))
    }

    fn cursor(&self, place: &TextDocumentPositionParams) -> Answer<Cursor<'_>> {
        let document = self.document(&place.text_document.uri)?;
        Ok(Cursor::new(document, document.offset(place.position)))
    }
}

/// For the editor's log, about a message that has no ID to reply to.
pub fn log_error(error: impl Display) -> Message {
    let params =
        LogMessageParams { typ: MessageType::ERROR, message: format!("a message was ignored: {error}") };
    Notification::new(LogMessage::METHOD.into(), params).into()
}

fn typed<R: request::Request>(
    params: Json,
    answer: impl FnOnce(R::Params) -> Answer<R::Result>,
) -> Answer<Json> {
    let params = from_value(params).map_err(|error| (ErrorCode::InvalidParams, error.to_string()))?;
    Ok(json!(answer(params)?))
}

fn introduction() -> InitializeResult {
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::FULL),
        save: Some(true.into()),
        ..Default::default()
    };
    let trigger_characters = Some([".", "(", "|", "\""].map(String::from).into());
    InitializeResult {
        server_info: Some(ServerInfo {
            name: "rollplay".into(),
            version: Some(env!("CARGO_PKG_VERSION").into()),
        }),
        capabilities: ServerCapabilities {
            text_document_sync: Some(sync.into()),
            completion_provider: Some(CompletionOptions { trigger_characters, ..Default::default() }),
            hover_provider: Some(true.into()),
            definition_provider: Some(OneOf::Left(true)),
            document_formatting_provider: Some(OneOf::Left(true)),
            ..Default::default()
        },
    }
}

fn completion(cursor: &Cursor) -> CompletionResponse {
    let range = cursor.document.range(&cursor.word);
    let candidates = if cursor.place == Place::NewName { vec![] } else { candidates(cursor) };
    CompletionResponse::Array(candidates.iter().map(|candidate| candidate.completion(range)).collect())
}

fn hover(cursor: &Cursor) -> Option<Hover> {
    let candidate =
        Some(with_shape(written(cursor)?, cursor)).filter(|candidate| !candidate.doc.is_empty())?;
    let range = Some(cursor.document.range(&cursor.word));
    Some(Hover { contents: HoverContents::Markup(markdown(&candidate.doc)), range })
}

fn definition(cursor: &Cursor) -> Answer<Option<GotoDefinitionResponse>> {
    let Some(target) = written(cursor).and_then(|candidate| candidate.target) else { return Ok(None) };
    Ok(Some(cursor.document.location(&target).map_err(|why| (ErrorCode::RequestFailed, why))?.into()))
}

/// A text with syntax errors gets no edit; its diagnostics say why.
fn formatting(document: &Document) -> Option<Vec<TextEdit>> {
    let source = &document.source;
    let text = format_as_saved(&source.name, &document.text).ok()?;
    let mut range = document.range(&source.span(0..source.text.len()));
    range.start.character = 0;
    Some(if text == document.text { vec![] } else { vec![TextEdit::new(range, text)] })
}
