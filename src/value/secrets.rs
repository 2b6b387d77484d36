//! The texts that one run's output must not show.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Masking anything shorter would shred the output, and give the secret away by its gaps.
pub(super) const SHORTEST_MASKED: usize = 4;
/// In the failure of a step that was given a secret, any piece of one that is this long is masked.
const SHORTEST_PIECE: usize = 6;
/// The filter has two to the power of this many places.
const FILTER_BITS: u32 = 20;

thread_local! {
    static CURRENT: RefCell<Option<Secrets>> = const { RefCell::new(None) };
}

/// Clones share the set.
#[derive(Clone, Default)]
pub struct Secrets(Arc<Mutex<Texts>>);

/// Gives the thread back the set that it had before.
pub struct Entered(Option<Secrets>);

impl Secrets {
    /// While the guard lives, the thread adds to this set, and masks by it.
    #[must_use]
    pub fn enter(&self) -> Entered {
        Entered(CURRENT.replace(Some(self.clone())))
    }

    pub fn current() -> Self {
        CURRENT.with_borrow(Clone::clone).unwrap_or_default()
    }

    /// A set of its own, with the same texts so far.
    pub fn fork(&self) -> Self {
        Self(Arc::new(Mutex::new(self.texts().clone())))
    }

    fn texts(&self) -> MutexGuard<'_, Texts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Entered {
    fn drop(&mut self) {
        CURRENT.set(self.0.take());
    }
}

/// Outside a run there is no set, and this does nothing.
pub(super) fn with_texts<T: Default>(work: impl FnOnce(&mut Texts) -> T) -> T {
    CURRENT
        .with_borrow(|current| current.as_ref().map(|secrets| work(&mut secrets.texts())))
        .unwrap_or_default()
}

/// A search costs the same for any number of them. An automaton would be built anew for each one that is added.
#[derive(Clone, Default)]
pub(super) struct Texts {
    /// Masked everywhere.
    lines: HashSet<Arc<[u8]>>,
    /// Of the lines, by their first bytes.
    lengths: HashMap<[u8; SHORTEST_MASKED], BTreeSet<usize>>,
    /// A bit for each key of `lengths`, which rules out most places in a text at once.
    filter: Vec<u64>,
    /// Mostly a file's ordinary lines, which must not be masked everywhere else.
    documents: HashSet<Arc<[u8]>>,
    pieces: HashSet<[u8; SHORTEST_PIECE]>,
    /// Few runs need pieces, so these are cut only then.
    uncut: Vec<Arc<[u8]>>,
}

/// A word of the filter, and a bit in that.
fn filter_place(start: [u8; SHORTEST_MASKED]) -> (usize, u64) {
    let place = u32::from_le_bytes(start).wrapping_mul(0x9e37_79b1) >> (u32::BITS - FILTER_BITS);
    (place as usize / 64, 1 << (place % 64))
}

impl Texts {
    pub fn add_line(&mut self, line: &str) {
        let Some(&start) = line.as_bytes().first_chunk().filter(|_| !self.has_line(line)) else { return };
        let ((word, bit), line) = (filter_place(start), Arc::<[u8]>::from(line.as_bytes()));
        self.filter.resize((1 << FILTER_BITS) / 64, 0);
        self.filter[word] |= bit;
        self.lengths.entry(start).or_default().insert(line.len());
        self.uncut.push(Arc::clone(&line));
        self.lines.insert(line);
    }

    pub fn add_document(&mut self, text: &str) {
        if !self.documents.contains(text.as_bytes()) {
            let document = Arc::<[u8]>::from(text.as_bytes());
            self.uncut.push(Arc::clone(&document));
            self.documents.insert(document);
        }
    }

    pub fn has_line(&self, line: &str) -> bool {
        self.lines.contains(line.as_bytes())
    }

    /// Where the text holds a line of at least this length.
    pub fn lines_in(&self, text: &str, shortest: usize) -> Vec<Range<usize>> {
        let (text, mut places) = (text.as_bytes(), Vec::new());
        if self.lines.is_empty() {
            return places;
        }
        for (at, &start) in text.array_windows().enumerate() {
            let (word, bit) = filter_place(start);
            if self.filter[word] & bit != 0
                && let Some(lengths) = self.lengths.get(&start)
            {
                let mut fitting = lengths.range(shortest..).rev().map(|length| at..at + length);
                places.extend(
                    fitting.find(|place| text.get(place.clone()).is_some_and(|it| self.lines.contains(it))),
                );
            }
        }
        places
    }

    pub fn pieces_in(&mut self, text: &str) -> Vec<Range<usize>> {
        for secret in self.uncut.drain(..) {
            self.pieces.extend(secret.array_windows::<SHORTEST_PIECE>());
        }
        let found =
            text.as_bytes().array_windows().enumerate().filter(|(_, piece)| self.pieces.contains(*piece));
        found.map(|(at, _)| at..at + SHORTEST_PIECE).collect()
    }
}
