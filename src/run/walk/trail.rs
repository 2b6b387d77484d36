//! Step identity: the path of plays, calls and loop items that leads to a step.
//!
//! It holds no line number, so it survives edits elsewhere in the playbook.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt::Write;
use std::rc::Rc;

use sha2::{Digest, Sha256};

const LONGEST_SEGMENT: usize = 60;

#[derive(Default)]
pub struct Trail {
    path: String,
    /// How often each segment has been used directly under this path.
    used: RefCell<HashMap<String, usize>>,
}

impl Trail {
    /// The identity of the next thing of this name here. A repeat is numbered.
    pub fn next(&self, name: &str) -> String {
        let segment = segment(name);
        let mut used = self.used.borrow_mut();
        let mut id = [self.path.as_str(), "/", segment.as_str()].concat();
        let count = used.entry(segment).or_default();
        *count += 1;
        if *count > 1 {
            let _ = write!(id, "#{count}");
        }
        id
    }

    pub fn take_back(&self, name: &str) {
        self.used.borrow_mut().entry(segment(name)).and_modify(|count| *count = count.saturating_sub(1));
    }

    /// The identity of the next thing of this kind that is no step. No segment has a `#` of its own.
    pub fn mark(&self, kind: &str) -> String {
        let id = self.peek(kind);
        *self.used.borrow_mut().entry(format!("#{kind}")).or_default() += 1;
        id
    }

    /// What [`Self::mark`] would give.
    pub fn peek(&self, kind: &str) -> String {
        let earlier = self.used.borrow().get(&format!("#{kind}")).copied().unwrap_or(0);
        format!("{}/#{kind}{}", self.path, earlier + 1)
    }

    pub fn at(path: String) -> Rc<Self> {
        Rc::new(Self { path, used: RefCell::default() })
    }

    pub fn enter(&self, name: &str) -> Rc<Self> {
        Self::at(self.next(name))
    }

    /// The same place, for another host to count from.
    pub fn fork(&self) -> Rc<Self> {
        Self::at(self.path.clone())
    }

    pub fn path(&self) -> &str {
        &self.path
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
