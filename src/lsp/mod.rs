//! A language server: diagnostics, completion, hover, go to definition and formatting.
//!
//! Completion, hover and definition share one path. `cursor` says what kind of name belongs at a place,
//! and `candidates` lists the names of that kind; the last two then pick the one that is written there.

mod candidate;
mod candidates;
mod cursor;
mod diagnostics;
mod document;
mod library;
mod members;
mod scope;
mod server;
mod stdlib_copy;

use std::io::{self, BufRead, ErrorKind, Write};
use std::sync::mpsc;

use lsp_server::Message;
use lsp_types::notification::{Exit, Notification};

use self::server::{Server, log_error};

/// Serves until `exit` or the end of the input. Tells whether the client asked to shut down first.
pub fn serve(mut input: impl BufRead + 'static + Send, output: &mut impl Write) -> io::Result<bool> {
    // `Connection::stdio` would not read ahead, and would end at the first malformed message.
    let (sender, messages) = mpsc::channel();
    std::thread::Builder::new().spawn(move || {
        std::iter::from_fn(|| Message::read(&mut input).transpose())
            .take_while(|message| {
                message.as_ref().err().is_none_or(|error| error.kind() == ErrorKind::InvalidData)
            })
            .try_for_each(|message| sender.send(message).ok())
    })?;
    let mut server = Server::default();
    while let Ok(first) = messages.recv() {
        // Whatever has been typed meanwhile comes first, so that only the newest text is checked.
        for message in std::iter::once(first).chain(messages.try_iter()) {
            let reply = match message {
                Ok(Message::Notification(notice)) if notice.method == Exit::METHOD => {
                    return Ok(server.is_shut_down);
                }
                Ok(Message::Notification(notice)) => server.notice(notice).err().map(log_error),
                Ok(Message::Request(request)) => Some(server.reply(request).into()),
                Ok(Message::Response(_)) => None,
                Err(error) => Some(log_error(error)),
            };
            reply.iter().try_for_each(|reply| reply.write(output))?;
        }
        server.fresh_diagnostics().iter().try_for_each(|report| report.write(output))?;
    }
    Ok(server.is_shut_down)
}
