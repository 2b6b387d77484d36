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
        let mut id = format!("{}/{segment}", self.path);
        let count = used.entry(segment).or_default();
        *count += 1;
        if *count > 1 {
            let _ = write!(id, "#{count}");
        }
        id
    }

    pub fn enter(&self, name: &str) -> Rc<Self> {
        Rc::new(Self { path: self.next(name), used: RefCell::default() })
    }

    /// The same place, for another host to count from.
    pub fn fork(&self) -> Rc<Self> {
        Rc::new(Self { path: self.path.clone(), used: RefCell::default() })
    }

    pub fn path(&self) -> &str {
        &self.path
    }
}

fn segment(name: &str) -> String {
    let mut segment: String = name.chars().take(LONGEST_SEGMENT).collect();
    let shortened = segment.len() < name.len();
    segment = segment.replace('%', "%25").replace('/', "%2F").replace('#', "%23").replace('\n', "%0A");
    if shortened {
        let _ = write!(segment, "~{:.12x}", Sha256::digest(name));
    }
    segment
}
