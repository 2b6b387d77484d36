//! Names and doc comments, tidied at compile time.

/// An identifier without its `r#`.
pub const fn plain_name(identifier: &'static str) -> &'static str {
    match identifier.as_bytes() {
        [b'r', b'#', ..] => identifier.split_at(2).1,
        _ => identifier,
    }
}

/// Drops the space that follows each `///`. Gives the bytes, and how many of them are used.
pub const fn unindent<const N: usize>(doc: &str) -> ([u8; N], usize) {
    let (doc, mut text) = (doc.as_bytes(), [0; N]);
    let (mut read, mut written) = (0, 0);
    while read < doc.len() {
        if doc[read] != b' ' || (read > 0 && doc[read - 1] != b'\n') {
            text[written] = doc[read];
            written += 1;
        }
        read += 1;
    }
    (text, written)
}

pub const fn utf8_prefix(bytes: &'static [u8], length: usize) -> &'static str {
    match str::from_utf8(bytes.split_at(length).0) {
        Ok(text) => text.trim_ascii(),
        Err(_) => "",
    }
}
