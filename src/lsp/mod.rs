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
mod wire;

use std::io::{self, BufRead, Write};
use std::sync::mpsc;

use self::server::Server;

/// Serves until `exit` or the end of the input. Tells whether the client asked to shut down first.
pub fn serve(mut input: impl BufRead + 'static + Send, output: &mut impl Write) -> io::Result<bool> {
    let (sender, messages) = mpsc::channel();
    std::thread::Builder::new().spawn(move || {
        while let Some(message) = wire::read(&mut input) {
            let _ = sender.send(message);
        }
    })?;
    let mut server = Server::default();
    while let Ok(first) = messages.recv() {
        // Whatever has been typed meanwhile comes first, so that only the newest text is checked.
        for message in std::iter::once(first).chain(messages.try_iter()) {
            if message.as_ref().is_ok_and(|message| message["method"] == "exit") {
                return Ok(server.is_shut_down);
            }
            server.handle(message).iter().try_for_each(|reply| wire::write(output, reply))?;
        }
        server.fresh_diagnostics().iter().try_for_each(|report| wire::write(output, report))?;
    }
    Ok(server.is_shut_down)
}
