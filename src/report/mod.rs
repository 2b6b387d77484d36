//! Shows events on a terminal, as plain lines or as JSON.
