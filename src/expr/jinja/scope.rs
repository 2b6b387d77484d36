//! What a template, a function or a lookup sees of its caller.

use std::sync::Arc;

use super::spacing::Spacing;
use crate::expr::directory::Directory;
use crate::expr::error::Evaluated;
use crate::value::{LazyMap, Value};

/// The caller's names, and where its relative paths start.
#[derive(Clone)]
pub struct TemplateScope {
    pub names: Arc<dyn LazyMap>,
    pub directory: Directory,
    pub(super) renderer: &'static Renderer,
}

/// Templates call functions, and `render` and the `template` lookup render templates in turn.
pub(super) struct Renderer {
    pub file: fn(&str, &Spacing, &TemplateScope) -> Evaluated,
    pub inline: fn(&str, &TemplateScope) -> Evaluated,
}

impl TemplateScope {
    pub fn is_ansible(&self) -> bool {
        matches!(self.directory, Directory::Searched(..))
    }
}

/// Where no name has a value.
pub struct NoNames;

impl LazyMap for NoNames {
    fn keys(&self) -> Vec<String> {
        vec![]
    }

    fn get(&self, _: &str) -> Evaluated<Option<Value>> {
        Ok(None)
    }
}
