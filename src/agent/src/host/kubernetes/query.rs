//! Which objects a request is about.

use std::fmt;

use serde_json::Value;

use crate::host::Result;

#[derive(Debug, Default)]
pub struct Query {
    pub kind: String,
    pub api_version: Option<String>,
    pub namespace: Option<String>,
    pub all_namespaces: bool,
    pub name: Option<String>,
    pub labels: Vec<String>,
    pub fields: Vec<String>,
}

impl Query {
    pub fn of(object: &Value) -> Self {
        let text = |pointer| object.pointer(pointer).and_then(Value::as_str).map(str::to_owned);
        Self {
            kind: text("/kind").unwrap_or_default(),
            api_version: text("/apiVersion"),
            namespace: text("/metadata/namespace"),
            name: text("/metadata/name"),
            ..Self::default()
        }
    }

    /// Refuses what kubectl would read as more objects than were meant.
    pub fn validate(&self) -> Result<()> {
        let is_word = |text: &str, also: &str| {
            !text.is_empty()
                && text.chars().all(|character| character.is_ascii_alphanumeric() || also.contains(character))
        };
        if !is_word(&self.kind, ".-") || self.kind == "all" {
            return Err(format!("`kind` must be one kind, such as Pod, not {:?}", self.kind).into());
        }
        if let Some(version) = self.api_version.as_ref().filter(|version| !is_word(version, "./-")) {
            return Err(format!("`api_version` must be like v1 or apps/v1, not {version:?}").into());
        }
        if let Some(name) = self.name.as_ref().filter(|name| name.is_empty() || name.contains('/')) {
            return Err(format!("{name:?} cannot be the name of a {}", self.kind).into());
        }
        if self.labels.iter().chain(&self.fields).any(|selector| selector.trim().is_empty()) {
            return Err(format!("an empty selector would match every {}", self.kind).into());
        }
        Ok(())
    }

    /// The kind as kubectl takes it, such as `StatefulSet.v1.apps`, and the name if there is one.
    pub fn operands(&self) -> Vec<String> {
        let kind = self.api_version.as_ref().map_or_else(
            || self.kind.clone(),
            |api| {
                let (group, version) = api.split_once('/').unwrap_or(("", api));
                format!("{}.{version}.{group}", self.kind)
            },
        );
        std::iter::once(kind).chain(self.name.clone()).collect()
    }

    pub(super) fn filters(&self) -> Vec<String> {
        let selectors = [("--selector", &self.labels), ("--field-selector", &self.fields)];
        let given = selectors.into_iter().filter(|(_, parts)| !parts.is_empty());
        given
            .map(|(flag, parts)| format!("{flag}={}", parts.join(",")))
            .chain(self.all_namespaces.then(|| "--all-namespaces".into()))
            .collect()
    }
}

impl fmt::Display for Query {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.kind)?;
        if let Some(name) = &self.name {
            write!(formatter, " {name}")?;
        }
        let selectors = [&self.labels[..], &self.fields].concat();
        if !selectors.is_empty() {
            write!(formatter, " with {}", selectors.join(","))?;
        }
        match self.namespace.as_deref() {
            None | Some("") => Ok(()),
            Some(namespace) => write!(formatter, " in {namespace}"),
        }
    }
}

/// Such as `Pod web-0 in shop`.
pub fn describe(object: &Value) -> String {
    Query::of(object).to_string()
}
