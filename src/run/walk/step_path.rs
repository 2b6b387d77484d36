//! Where a walk stands, as two paths through the plays, calls and loop items that lead there.
//!
//! The *identity* is what the journal knows a thing by. It holds no label, no value and no line number, so it
//! survives edits elsewhere in the playbook. The *shown* path is for the operator, and is made of labels.

use std::cell::RefCell;
use std::fmt::Write;
use std::rc::Rc;

use foldhash::HashMap;
use sha2::{Digest, Sha256};

const LONGEST_SEGMENT: usize = 60;

/// Begins the identity of all that the journal is not to keep.
pub const UNRECORDED: &str = "!";

#[derive(Default)]
pub struct StepPath {
    shown: Path,
    /// `None` in a run of format 1, whose identities are the shown paths.
    identity: Option<Path>,
}

#[derive(Default)]
struct Path {
    text: String,
    /// How often each segment has been used directly under it.
    used: RefCell<HashMap<String, usize>>,
}

impl Path {
    fn at(text: String) -> Self {
        Self { text, used: RefCell::default() }
    }

    fn count(&self, segment: String) -> usize {
        *self.used.borrow_mut().entry(segment).and_modify(|count| *count += 1).or_insert(1)
    }

    /// A repeat is numbered.
    fn next(&self, name: &str) -> String {
        let segment = segment(name);
        let mut path = [self.text.as_str(), "/", segment.as_str()].concat();
        if let count @ 2.. = self.count(segment) {
            let _ = write!(path, "#{count}");
        }
        path
    }

    fn take_back(&self, segment: String) {
        self.used.borrow_mut().entry(segment).and_modify(|count| *count = count.saturating_sub(1));
    }
}

impl StepPath {
    pub fn root(by_label: bool) -> Rc<Self> {
        Rc::new(Self { shown: Path::default(), identity: (!by_label).then(Path::default) })
    }

    fn identifying(&self) -> &Path {
        self.identity.as_ref().unwrap_or(&self.shown)
    }

    pub fn identity(&self) -> &str {
        &self.identifying().text
    }

    pub fn shown(&self) -> &str {
        &self.shown.text
    }

    /// The shown path of the next thing with this label.
    pub fn show(&self, label: &str) -> String {
        self.shown.next(label)
    }

    /// The identity of the next thing of this name, unless that is its shown path.
    pub fn identify(&self, name: &str) -> Option<String> {
        Some(self.identity.as_ref()?.next(name))
    }

    /// The identity of the next thing of this kind that is no step. No segment has a `#` of its own.
    pub fn mark(&self, kind: &str) -> String {
        format!("{}/#{kind}{}", self.identity(), self.identifying().count(format!("#{kind}")))
    }

    pub fn take_back_label(&self, label: &str) {
        self.shown.take_back(segment(label));
    }

    pub fn take_back_name(&self, name: &str) {
        self.identity.iter().for_each(|path| path.take_back(segment(name)));
    }

    pub fn take_back_mark(&self, kind: &str) {
        self.identifying().take_back(format!("#{kind}"));
    }

    pub fn at(shown: String, identity: Option<String>) -> Rc<Self> {
        Rc::new(Self { shown: Path::at(shown), identity: identity.map(Path::at) })
    }

    pub fn enter(&self, label: &str, name: &str) -> Rc<Self> {
        Self::at(self.show(label), self.identify(name))
    }

    pub fn enter_unrecorded(&self, label: &str) -> Rc<Self> {
        Self::at(self.show(label), Some(UNRECORDED.into()))
    }

    /// The same place, for another host to count from.
    pub fn fork(&self) -> Rc<Self> {
        Self::at(self.shown.text.clone(), self.identity.as_ref().map(|path| path.text.clone()))
    }
}

fn segment(name: &str) -> String {
    let (mut segment, mut characters) = (String::with_capacity(LONGEST_SEGMENT + 16), name.chars());
    for character in characters.by_ref().take(LONGEST_SEGMENT) {
        match character {
            '%' | '/' | '#' | '\n' => _ = write!(segment, "%{:02X}", u32::from(character)),
            plain => segment.push(plain),
        }
    }
    if characters.next().is_some() {
        let _ = write!(segment, "~{:.12x}", Sha256::digest(name));
    }
    segment
}
