//! Turns the arguments into the objects that they ask for.

use serde_json::{Value, json};

use super::{Args, State};
use crate::host::Result;
use crate::host::kubernetes::Query;

pub struct Wanted {
    pub query: Query,
    /// Without `kind` and `apiVersion`, unless the definition gave them.
    pub body: Value,
}

impl Args {
    pub(super) fn wanted(&self) -> Result<Vec<Wanted>> {
        let bodies = match &self.definition {
            None => vec![json!({})],
            Some(Value::Array(items)) => items.clone(),
            Some(list) if list["kind"].as_str().is_some_and(|kind| kind.ends_with("List")) => {
                list["items"].as_array().cloned().unwrap_or_else(|| vec![list.clone()])
            }
            Some(one) => vec![one.clone()],
        };
        bodies.into_iter().map(|body| self.one(body)).collect()
    }

    fn one(&self, body: Value) -> Result<Wanted> {
        if !body.is_object() {
            return Err(
                "`definition` must be a map or a list of maps. Pass YAML text through `from_yaml`".into()
            );
        }
        let field = |pointer: &str, argument: &Option<String>| match body.pointer(pointer) {
            None | Some(Value::Null) => Ok(argument.clone()),
            Some(Value::String(text)) => Ok(Some(text.clone())),
            Some(other) => Err(format!("{pointer} in `definition` must be a string, not {other}")),
        };
        let query = Query {
            kind: field("/kind", &self.kind)?.ok_or("give `kind`, as an argument or in `definition`")?,
            api_version: field("/apiVersion", &self.api_version)?,
            namespace: field("/metadata/namespace", &self.namespace)?,
            name: field("/metadata/name", &self.name)?,
            labels: self.label_selectors.clone().unwrap_or_default(),
            ..Query::default()
        };
        query.validate()?;
        match (&query.name, query.labels.is_empty()) {
            (None, true) => Err(format!("say which {}: give `name` or `label_selectors`", query.kind).into()),
            (None, false) if self.state == State::Present => {
                Err("`label_selectors` cannot create anything: use state=\"patched\" or \"absent\"".into())
            }
            _ => Ok(Wanted { query, body }),
        }
    }
}

impl Wanted {
    /// The whole object, as `create` and `apply` need it.
    pub fn manifest(&self) -> Result<Value> {
        let mut body = self.body.clone();
        body["kind"] = self.query.kind.as_str().into();
        body["apiVersion"] = self.query.api_version.as_deref().unwrap_or("v1").into();
        if body["metadata"].is_null() {
            body["metadata"] = json!({});
        }
        let metadata = body["metadata"].as_object_mut().ok_or("/metadata in `definition` must be a map")?;
        metadata.insert("name".into(), json!(self.query.name));
        Ok(body)
    }
}
