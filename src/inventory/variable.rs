use std::sync::Arc;

use indexmap::IndexMap;

use super::invalid;
use crate::diag::{Diagnostic, Privacy, Source, Span};
use crate::value::yaml::{self, Kind, Node, Scalar};
use crate::value::{Secret, Value, entries, items, vault};

pub type Variables = IndexMap<String, Variable>;

#[derive(Clone, Debug)]
pub struct Variable {
    /// As it was written. What a playbook may see of it comes from [`Variable::protect`].
    pub value: Value,
    /// A scalar as it was written, so that `3.10` can stay the version 3.10.
    pub text: Option<Arc<str>>,
    /// Some string in it holds `{{` or `{%` and is to be rendered.
    pub templated: bool,
    pub origin: Option<Span>,
    /// It comes from an encrypted file.
    pub decrypted: bool,
    /// It holds `!vault` values.
    pub encrypted: bool,
    /// Where the same host or group had set it before, earliest first.
    pub overridden: Vec<Span>,
}

/// These say where and as whom to connect. `ssh` and `sudo` are given them as arguments, so they are no secret.
const ADDRESSING: [&str; 10] = [
    "ansible_host",
    "ansible_ssh_host",
    "ansible_port",
    "ansible_ssh_port",
    "ansible_user",
    "ansible_ssh_user",
    "ansible_connection",
    "ansible_become",
    "ansible_become_user",
    "ansible_become_method",
];

/// Whether a variable of this name is secret without being declared so.
pub fn is_password(name: &str) -> bool {
    name.starts_with("ansible_") && (name.ends_with("_pass") || name.ends_with("_password"))
}

impl Variable {
    /// A value that is never a template.
    pub fn data(value: Value) -> Self {
        Self {
            value,
            text: None,
            templated: false,
            origin: None,
            decrypted: false,
            encrypted: false,
            overridden: vec![],
        }
    }

    /// One map of them all.
    pub fn map_of(all: &Variables) -> Self {
        let any = |holds: fn(&Self) -> bool| all.values().any(holds);
        Self {
            templated: any(|one| one.templated),
            decrypted: any(|one| one.decrypted),
            encrypted: any(|one| one.encrypted),
            ..Self::data(Value::from_pairs(all.iter().map(|(name, one)| (name.as_str(), one.value.clone()))))
        }
    }

    /// Makes secrets of what is secret in `rendered`, which is the value with its templates filled in.
    pub fn protect(&self, name: &str, rendered: Value) -> Result<Value, Diagnostic> {
        let value = if self.encrypted { vault::unseal(&rendered)? } else { rendered };
        Ok(if self.is_secret(name) && !value.is_none() { Secret::admit(value) } else { value })
    }

    /// As a whole. Otherwise it may still hold `!vault` values.
    pub fn is_secret(&self, name: &str) -> bool {
        is_password(name) || self.decrypted && !ADDRESSING.contains(&name)
    }

    pub(super) fn written(value: Value, text: &str, origin: Span) -> Self {
        Self {
            text: value.as_object().is_none().then(|| value.as_str().unwrap_or(text).into()),
            templated: has_template(&value),
            value,
            decrypted: origin.source.privacy == Privacy::Secret,
            encrypted: false,
            overridden: vec![],
            origin: Some(origin),
        }
    }

    fn from_node(node: &Node, has_templates: bool) -> Self {
        let templated =
            has_templates && node.any_scalar(&|scalar| !scalar.never_template && is_template(&scalar.text));
        // Beside a real template, an `!unsafe` string becomes a template that renders to its own text.
        let convert = |scalar: &Scalar| {
            if templated && scalar.never_template && is_template(&scalar.text) {
                scalar.text.replace('{', "{{ '{' }}").into()
            } else {
                scalar.value.clone()
            }
        };
        let written = node.scalar().filter(|scalar| !node.is_null() && !scalar.is_vault_encrypted());
        Self {
            value: node.to_value(&convert),
            text: written.map(|scalar| Arc::clone(&scalar.text)),
            templated,
            origin: Some(node.span.clone()),
            decrypted: node.span.source.privacy == Privacy::Secret,
            encrypted: node.any_scalar(&Scalar::is_vault_encrypted),
            overridden: vec![],
        }
    }

    pub(super) fn mentions(&self, name: &str) -> bool {
        let ends_name = |character: char| !character.is_alphanumeric() && character != '_';
        let in_template = |text: &str| is_template(text) && text.split(ends_name).any(|word| word == name);
        self.templated && any_string(&self.value, &in_template)
    }
}

/// Later values win, and remember which they replaced.
pub(super) fn overlay(variables: &mut Variables, later: impl IntoIterator<Item = (String, Variable)>) {
    for (name, mut variable) in later {
        if let Some(earlier) = variables.get_mut(&name) {
            variable.overridden = std::mem::take(&mut earlier.overridden);
            variable.overridden.extend(earlier.origin.take());
        }
        variables.insert(name, variable);
    }
}

pub(super) fn has_template(value: &Value) -> bool {
    any_string(value, &is_template)
}

pub(super) fn is_template(text: &str) -> bool {
    text.contains("{{") || text.contains("{%")
}

fn any_string(value: &Value, passes: &impl Fn(&str) -> bool) -> bool {
    match (value.as_str(), entries(value)) {
        (Some(text), _) => passes(text),
        (None, Some(entries)) => entries.iter().any(|(_, item)| any_string(item, passes)),
        (None, None) => items(value).into_iter().flatten().any(|item| any_string(&item, passes)),
    }
}

/// The variables in a YAML or JSON map from the command line. They are data, never templates.
pub fn read_variables(source: &Arc<Source>) -> Result<IndexMap<String, Variable>, Diagnostic> {
    variables_of(&yaml::compose(source)?.root, false)
}

/// The variables in a map of an inventory's, which may hold templates.
pub(super) fn from_map(node: &Node) -> Result<Variables, Diagnostic> {
    variables_of(node, true)
}

fn variables_of(node: &Node, has_templates: bool) -> Result<Variables, Diagnostic> {
    match &node.kind {
        Kind::Map(entries) => {
            let variable =
                |(key, item): &(Node, Node)| (key.text().into(), Variable::from_node(item, has_templates));
            Ok(entries.iter().map(variable).collect())
        }
        _ if node.is_null() => Ok(Variables::new()),
        _ => Err(invalid(format!("variables must be a map, but this is {}", node.describe()), &node.span)
            .help("write one `name: value` on each line, with a space after the colon")),
    }
}
