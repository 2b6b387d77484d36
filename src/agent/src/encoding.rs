//! The character encodings in which a module can read and write text.

crate::choice! {
    pub enum Encoding {
        Utf8 = "utf-8" | "UTF-8" | "utf8",
        Latin1 = "iso-8859-1" | "ISO-8859-1" | "latin-1" | "latin1",
        Ascii = "ascii" | "us-ascii",
    }
}

impl Encoding {
    /// `None` for the encodings that UTF-8 includes, whose invalid bytes each caller treats in its own way.
    pub fn decode(self, bytes: &[u8]) -> Option<String> {
        (self == Self::Latin1).then(|| bytes.iter().copied().map(char::from).collect())
    }

    pub fn encode(self, text: &str) -> Result<Vec<u8>, String> {
        if self == Self::Utf8 {
            return Ok(text.into());
        }
        let byte = |character: char| {
            let byte = u8::try_from(character).ok().filter(|byte| self == Self::Latin1 || byte.is_ascii());
            byte.ok_or_else(|| format!("{character:?} cannot be written in {self}"))
        };
        text.chars().map(byte).collect()
    }
}
