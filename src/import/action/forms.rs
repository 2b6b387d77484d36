//! Where a module's arguments differ from Ansible's by more than their types.

use super::argument::Arguments;
use super::{Action, pairs};
use crate::import::jinja::{self, Converted, Expression, unsupported};
use crate::value::yaml::{Kind, Node};

/// Parameters that change nothing about the outcome here. They are dropped if the module lacks them.
const IDLE: [(&[&str], &[&str]); 11] = [
    (&["fetch"], &["mode", "owner", "group"]),
    (&["set_fact"], &["cacheable"]),
    (&["command", "shell", "raw"], &["warn"]),
    (&["package"], &["use"]),
    (&["apt", "apt_repository"], &["auto_install_module_deps", "install_python_apt"]),
    (&["dnf", "yum"], &["install_repoquery", "use_backend"]),
    (&["iptables"], &["numeric"]),
    (&["service"], &["arguments", "args", "pattern", "runlevel", "sleep", "use"]),
    (&["setup"], &["filter", "gather_subset", "gather_timeout"]),
    (&["stat"], &["get_md5"]),
    (&["wait_for_connection"], &["connect_timeout"]),
];

/// The module of ours for a name that none has.
pub fn counterpart(name: &str) -> Option<&'static str> {
    let is_fact = |fact| name.starts_with("{{") && name.ends_with("}}") && name.contains(fact);
    match name {
        "async_status" => Some("await"),
        "dnf5" => Some("dnf"),
        "gather_facts" => Some("setup"),
        _ if is_fact("pkg_mgr") => Some("package"),
        _ if is_fact("service_mgr") => Some("service"),
        _ => None,
    }
}

pub fn convert(action: &Action, arguments: &mut Arguments) -> Converted<()> {
    let module = arguments.module.name;
    if let Some(text) = &action.free_form {
        free_form(text, arguments)?;
    }
    let mut variables = Vec::new();
    for (name, node) in &action.arguments {
        let is_lacking = arguments.parameter(name).is_none();
        match (module, name.as_str()) {
            (_, name)
                if is_lacking
                    && IDLE.iter().any(|(of, idle)| of.contains(&module) && idle.contains(&name)) => {}
            ("assert", "that") => assertions(node, arguments)?,
            ("debug", "var") => arguments.put("var", jinja::bare(node)?),
            ("command", "argv") => arguments.put("cmd", jinja::value(node)?),
            ("script", "cmd") => free_form(node, arguments)?,
            ("await", "jid") => arguments.add("job", node)?,
            ("await", "mode") if matches!(node.text(), "status" | "cleanup") => {}
            ("add_host", name) if is_lacking || name == "vars" => {
                variables.push((jinja::inline(name)?, jinja::value(node)?));
            }
            ("set_fact", name) => variables.push((jinja::inline(name)?, jinja::value(node)?)),
            _ => arguments.add(name, node)?,
        }
    }
    if !variables.is_empty() {
        arguments.put(if module == "set_fact" { "facts" } else { "vars" }, Expression::Map(variables));
    }
    // Ansible's `stat` asks for these by default, and ours only on request.
    let is_read = |field: &&str| action.span.source.text.contains(field);
    if module == "stat" && arguments.get("get_mime").is_none() && ["mimetype", "charset"].iter().any(is_read)
    {
        arguments.put("get_mime", Expression::boolean(true));
    }
    if module == "debug" && action.arguments.iter().all(|(name, node)| name == "verbosity" || node.is_null())
    {
        arguments.put("msg", Expression::string("Hello world!"));
    }
    Ok(())
}

fn free_form(text: &Node, arguments: &mut Arguments) -> Converted<()> {
    match arguments.module.name {
        "command" | "shell" | "raw" => arguments.add("cmd", text),
        "include_vars" => arguments.add("file", text),
        "script" => {
            let line = text.text().trim();
            let (path, rest) = line.split_at(pairs::words(line).first().map_or(0, |word| word.end));
            arguments.add("src", &pairs::node(path.trim_matches(['"', '\'']), text))?;
            if rest.is_empty() {
                Ok(())
            } else {
                arguments.add("args", &pairs::node(rest.trim_start(), text))
            }
        }
        module => {
            Err(unsupported(format!("`{module}` takes only `name=value`, not `{}`", text.text()))
                .at(&text.span))
        }
    }
}

fn assertions(node: &Node, arguments: &mut Arguments) -> Converted<()> {
    let that = match &node.kind {
        Kind::List(items) if items.len() > 1 => {
            Expression::List(items.iter().map(jinja::condition).collect::<Converted<_>>()?)
        }
        _ => jinja::condition(node)?,
    };
    arguments.put("that", that);
    Ok(())
}
