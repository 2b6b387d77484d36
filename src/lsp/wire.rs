//! JSON-RPC messages, each behind a `Content-Length` header.

use std::io::{self, BufRead, Read, Write};

use serde_json::Value as Json;

const LENGTH: &str = "content-length:";

/// `None` at the end of the input. After an error, the next message can still be read.
pub fn read(input: &mut impl BufRead) -> Option<Result<Json, String>> {
    let mut length = None;
    loop {
        let mut line = Vec::new();
        input.read_until(b'\n', &mut line).ok().filter(|count| *count > 0)?;
        let line = String::from_utf8_lossy(&line).to_ascii_lowercase();
        // It may follow the body of a message whose own length was missing or too short.
        if let Some((_, number)) = line.rsplit_once(LENGTH) {
            length = number.trim().parse::<u64>().ok();
        } else if line.trim().is_empty() {
            break;
        }
    }
    let Some(length) = length else { return Some(Err("a message has no Content-Length".into())) };
    // The buffer grows with what arrives, not with what is announced.
    let mut body = Vec::new();
    input.take(length).read_to_end(&mut body).ok()?;
    Some(
        serde_json::from_str(&String::from_utf8_lossy(&body))
            .map_err(|error| format!("a message is not JSON: {error}")),
    )
}

pub fn write(output: &mut impl Write, message: &Json) -> io::Result<()> {
    let body = message.to_string();
    write!(output, "Content-Length: {}\r\n\r\n{body}", body.len())?;
    output.flush()
}
