//! Files that nearly every step consults, such as /etc/passwd. Each is read again only once it has changed.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use crate::stamp::Stamp;

static KNOWN: Mutex<Vec<(PathBuf, Stamp, Arc<str>)>> = Mutex::new(Vec::new());

/// Empty if it cannot be read.
pub fn text_of(path: &Path) -> Arc<str> {
    let stamp = path.metadata().ok().and_then(|metadata| Stamp::of(&metadata));
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((.., text)) = known.iter().find(|(name, seen, _)| name == path && Some(*seen) == stamp) {
        return Arc::clone(text);
    }
    let Ok(bytes) = fs::read(path) else { return "".into() };
    let text = Arc::from(String::from_utf8_lossy(&bytes));
    known.retain(|(name, ..)| name != path);
    known.extend(stamp.map(|stamp| (path.into(), stamp, Arc::clone(&text))));
    text
}
