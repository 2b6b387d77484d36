//! Inventories in YAML or JSON.

use std::sync::Arc;

use super::loader::{Loader, unsupported};
use super::variable::{Variables, from_map};
use super::{GroupId, invalid, listing};
use crate::diag::{Diagnostic, Source, did_you_mean};
use crate::value::yaml::{Kind, Node, compose};

pub fn read(loader: &mut Loader, source: &Arc<Source>) -> Result<(), Diagnostic> {
    let document = compose(source)?;
    loader.inventory.warnings.extend(document.warnings);
    let groups = entries(&document.root, "an inventory")?;
    if groups.iter().any(|(name, _)| name.text() == "_meta") {
        return listing::read(loader, groups);
    }
    for (name, body) in groups {
        if name.text() == "plugin" && !body.text().is_empty() {
            return Err(unsupported("plugins", &name.span));
        }
        group(loader, name, Some(body))?;
    }
    Ok(())
}

pub(super) fn entries<'a>(node: &'a Node, what: &str) -> Result<&'a [(Node, Node)], Diagnostic> {
    match &node.kind {
        Kind::Map(entries) => Ok(entries),
        _ if node.is_null() => Ok(&[]),
        _ => Err(invalid(format!("{what} must be a map, but this is {}", node.describe()), &node.span)
            .help("write each name as `name:` on a line of its own, with no `-` before it")),
    }
}

/// A map's keys with their values; or one bare name, as in `hosts: web1`.
fn named<'a>(node: &'a Node, what: &str) -> Result<Vec<(&'a Node, Option<&'a Node>)>, Diagnostic> {
    // Names on several lines without their colons would fold into one string.
    if node.scalar().is_some() && !node.is_null() && !node.text().contains(' ') {
        return Ok(vec![(node, None)]);
    }
    Ok(entries(node, what)?.iter().map(|(name, body)| (name, Some(body))).collect())
}

fn group(loader: &mut Loader, name: &Node, body: Option<&Node>) -> Result<GroupId, Diagnostic> {
    let id = loader.define_group(name.text(), &name.span)?;
    let Some(body) = body else { return Ok(id) };
    for (key, section) in entries(body, &format!("the group `{}`", name.text()))? {
        match key.text() {
            "hosts" => {
                for (host, variables) in named(section, "`hosts`")? {
                    let variables = variables.map_or(Ok(Variables::new()), from_map)?;
                    loader.hosts(host.text(), id, &variables, &host.span)?;
                }
            }
            "children" => {
                for (child, body) in named(section, "`children`")? {
                    let child_id = group(loader, child, body)?;
                    loader.child(id, child_id, &child.span)?;
                }
            }
            "vars" => {
                for (name, variable) in from_map(section)? {
                    loader.group_variable(id, name, variable)?;
                }
            }
            other => {
                return Err(invalid(
                    format!("the group `{}` cannot have the key `{other}`", name.text()),
                    &key.span,
                )
                .help("a group has only `hosts`, `children` and `vars`; check the indentation")
                .maybe_help(did_you_mean(other, ["hosts", "children", "vars"])));
            }
        }
    }
    Ok(id)
}
