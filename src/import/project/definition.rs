//! Variables as the YAML defines them.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::rc::Rc;

use super::yaml::{self, Keywords};
use super::{Project, quoted};
use crate::graph::Place;
use crate::import::Converted;
use crate::import::jinja::{self, Read};
use crate::value::yaml::Node;

const UNSTEADY: [&str; 5] = ["'pipe'", "\"pipe\"", "random", "shuffle", "now("];

pub type Definitions = Rc<[Rc<Definition>]>;

pub struct Definition {
    pub name: String,
    pub value: Node,
    /// The same for values that are written alike.
    pub digest: u64,
    pub reads: Vec<Read>,
    /// It may give another value at each read.
    pub is_unsteady: bool,
    pub comments: Vec<String>,
    key: Option<Node>,
}

impl Definition {
    pub fn new(name: &str, value: &Node) -> Self {
        let mut hasher = DefaultHasher::new();
        format!("{:?}", value.to_value(&|scalar| scalar.value.clone())).hash(&mut hasher);
        let (name, reads) = (name.to_owned(), jinja::reads(value));
        let is_unsteady = value.any_scalar(&|scalar| {
            scalar.text.contains("{{")
                && !scalar.text.contains("seed")
                && UNSTEADY.iter().any(|word| scalar.text.contains(word))
        });
        Self {
            name,
            value: value.clone(),
            is_unsteady,
            digest: hasher.finish(),
            reads,
            comments: vec![],
            key: None,
        }
    }

    /// Its YAML, as a comment.
    pub fn quoted(&self) -> String {
        quoted(self.key.as_ref().unwrap_or(&self.value), &self.value)
    }
}

impl Project {
    /// The entries of a `vars` map, or of an old list of such maps.
    pub fn definitions(&mut self, node: &Node) -> Converted<Definitions> {
        if let Some(known) = self.definitions.get(&Place::of(&node.span)) {
            // Their comments go with them, also when the file is converted again.
            for Definition { key, value, .. } in known.iter().map(Rc::as_ref) {
                self.comments.take(key.as_ref().unwrap_or(value), value);
            }
            return Ok(Rc::clone(known));
        }
        let mut found = Vec::new();
        for map in yaml::one_or_many(node) {
            for (key, value) in Keywords::of(&map, "a set of variables")?.entries.iter() {
                let comments = self.comments.take(key, value);
                found.push(Definition {
                    comments,
                    key: Some(key.clone()),
                    ..Definition::new(key.text(), value)
                });
            }
        }
        let found: Definitions = found.into_iter().map(Rc::new).collect();
        self.definitions.insert(Place::of(&node.span), Rc::clone(&found));
        Ok(found)
    }

    pub fn definitions_in(&mut self, file: &Path) -> Converted<Definitions> {
        let root = self.document(file)?;
        self.definitions(&root)
    }
}
