//! The JSON of `ansible-inventory --list`: writes it, and reads it from a file.

use serde_json::{Value as Json, json};

use super::loader::Loader;
use super::variable::{Variables, from_map, is_template};
use super::yaml::entries;
use super::{ALL, GroupId, Inventory, Variable, invalid};
use crate::diag::Diagnostic;
use crate::value::yaml::{Kind, Node};
use crate::value::{self, Secret};

/// The only key of a map that stands for a text which is no template.
const UNSAFE: &str = "__ansible_unsafe";

impl Inventory {
    /// Templates are left as they are written, and secrets are masked.
    pub fn listing(&self) -> String {
        let hostvars = self.hosts.keys().map(|host| (host.to_string(), self.host_listing(host)));
        let hostvars = hostvars.filter(|(_, variables)| variables != "{}");
        let mut top = vec![("_meta".to_owned(), object([("hostvars".into(), object(hostvars))]))];
        for name in self.groups.keys() {
            let (children, hosts) = self.contents(name);
            let lists = [("hosts", hosts), ("children", children)].into_iter();
            let lists = lists.filter(|(_, names)| !names.is_empty());
            let mut body: Vec<_> =
                lists.map(|(key, names)| (key.into(), format!("{:#}", json!(names)))).collect();
            if &**name == "all" && !self.common_variables().is_empty() {
                let common = self.common_variables().into_iter();
                body.push(("vars".into(), object(common.map(|(name, it)| (name.clone(), it.shown(name))))));
            }
            top.extend((!body.is_empty()).then(|| (name.to_string(), object(body))));
        }
        object(top)
    }

    pub fn host_listing(&self, host: &str) -> String {
        let mut names = self.variable_names(host);
        names.sort();
        object(names.into_iter().filter_map(|name| {
            let shown = self.variable(host, &name)?.shown(&name);
            Some((name, shown))
        }))
    }
}

impl Variable {
    /// As JSON, or the mask if any of it is secret.
    pub fn shown(&self, name: &str) -> String {
        if self.encrypted || self.is_secret(name) {
            return json!(Secret::MASK).to_string();
        }
        let json = value::masked_json(&self.value, value::mask_all);
        match self.text.as_deref() {
            // As it is written, or the version 3.10 would come back as 3.1.
            Some(text) if json.is_f64() && serde_json::from_str::<f64>(text).is_ok() => text.into(),
            _ => format!("{:#}", if self.templated { json } else { marked(json) }),
        }
    }
}

/// A JSON object of values that are already written out.
fn object(members: impl IntoIterator<Item = (String, String)>) -> String {
    let member =
        |(key, value): (String, String)| format!("  {}: {}", json!(key), value.replace('\n', "\n  "));
    let members: Vec<_> = members.into_iter().map(member).collect();
    if members.is_empty() { "{}".into() } else { format!("{{\n{}\n}}", members.join(",\n")) }
}

/// Keeps data that looks like a template, such as a cloud's tags, from becoming one when it is read back.
fn marked(json: Json) -> Json {
    match json {
        Json::String(text) if is_template(&text) => json!({UNSAFE: text}),
        Json::Array(items) => items.into_iter().map(marked).collect(),
        Json::Object(map) => map.into_iter().map(|(key, item)| (key, marked(item))).collect(),
        other => other,
    }
}

/// Makes `!unsafe` texts of what [`marked`] wrote.
fn unmarked(node: &Node) -> Node {
    let kind = match &node.kind {
        Kind::Map(pairs) => match &**pairs {
            [(key, Node { kind: Kind::Scalar(text), .. })] if key.text() == UNSAFE => {
                let mut text = text.clone();
                text.never_template = true;
                Kind::Scalar(text)
            }
            _ => Kind::Map(pairs.iter().map(|(key, item)| (key.clone(), unmarked(item))).collect()),
        },
        Kind::List(items) => Kind::List(items.iter().map(unmarked).collect()),
        scalar @ Kind::Scalar(_) => scalar.clone(),
    };
    Node { kind, span: node.span.clone() }
}

pub(super) fn read(loader: &mut Loader, top: &[(Node, Node)]) -> Result<(), Diagnostic> {
    let (meta, mut groups): (Vec<_>, Vec<_>) = top.iter().partition(|(name, _)| name.text() == "_meta");
    // Its children give the order of the groups, and so of the hosts.
    groups.sort_by_key(|(name, _)| name.text() != "all");
    for (name, body) in groups {
        let group = loader.define_group(name.text(), &name.span)?;
        if let Kind::List(_) = body.kind {
            add_hosts(loader, group, body)?;
            continue;
        }
        for (key, section) in entries(body, &format!("the group `{}`", name.text()))? {
            read_section(loader, group, key, section)?;
        }
    }
    for (_, meta) in meta {
        for (_, hostvars) in entries(meta, "`_meta`")?.iter().filter(|(key, _)| key.text() == "hostvars") {
            for (host, variables) in entries(hostvars, "`hostvars`")? {
                // As from a script, only a group makes a host known.
                if loader.inventory.hosts.contains_key(host.text()) {
                    let group = loader.inventory.hosts[host.text()].groups.first().copied().unwrap_or(ALL);
                    loader.hosts(host.text(), group, &from_map(&unmarked(variables))?, &host.span)?;
                }
            }
        }
    }
    Ok(())
}

fn read_section(loader: &mut Loader, group: GroupId, key: &Node, section: &Node) -> Result<(), Diagnostic> {
    match key.text() {
        "hosts" => add_hosts(loader, group, section),
        "children" => names(section)?.iter().try_for_each(|child| {
            let id = loader.define_group(child.text(), &child.span)?;
            loader.child(group, id, &child.span)
        }),
        "vars" => from_map(&unmarked(section))?
            .into_iter()
            .try_for_each(|(name, variable)| loader.group_variable(group, name, variable)),
        other => Err(invalid(format!("a group cannot have the key `{other}`"), &key.span)
            .help("a group has only `hosts`, `children` and `vars`")),
    }
}

fn add_hosts(loader: &mut Loader, group: GroupId, list: &Node) -> Result<(), Diagnostic> {
    names(list)?.iter().try_for_each(|host| loader.hosts(host.text(), group, &Variables::new(), &host.span))
}

fn names(node: &Node) -> Result<&[Node], Diagnostic> {
    match &node.kind {
        Kind::List(items) if items.iter().all(|item| item.scalar().is_some()) => Ok(items),
        _ if node.is_null() => Ok(&[]),
        _ => Err(invalid("in a file with `_meta`, this must be a list of names", &node.span)),
    }
}
