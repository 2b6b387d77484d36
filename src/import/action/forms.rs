//! Where a module's arguments differ from Ansible's by more than their types.

use super::argument::Arguments;
use super::{Action, pairs};
use crate::import::jinja::{self, Converted, Expression, Holds, Piece, Rendering, Search, unsupported};
use crate::schema::Transfer;
use crate::value::yaml::{Kind, Node};

/// Parameters that change nothing about the outcome here. They are dropped if the module lacks them.
const IDLE: [(&[&str], &[&str]); 9] = [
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
    let (mut variables, mut rendering) = (Vec::new(), Rendering::default());
    for (name, node) in &action.arguments {
        let is_lacking = arguments.parameter(name).is_none();
        match (module, name.as_str()) {
            (_, name)
                if is_lacking
                    && IDLE.iter().any(|(of, idle)| of.contains(&module) && idle.contains(&name)) => {}
            ("assert", "that") => assertions(node, arguments)?,
            ("debug", "var") => shown(node, arguments)?,
            ("command", "argv") => {
                let words = jinja::value(node, arguments.names)?;
                arguments.put("cmd", words);
            }
            ("setup", "fact_path") => return Err(unsupported(jinja::NO_LOCAL_FACTS).at(&node.span)),
            ("script", "cmd") => free_form(node, arguments)?,
            ("add_host", name) if is_lacking || name == "vars" => {
                variables.push((Expression::string(name), jinja::value(node, arguments.names)?));
            }
            ("unarchive", "copy") => {
                let is_local = jinja::flag(node, arguments.names)?;
                arguments.put("remote_src", is_local.negated());
            }
            ("template", name) if name.ends_with("_start_string") || name.ends_with("_end_string") => {
                rendering.settings.push(format!("{name}: '{}'", node.text()));
            }
            _ => arguments.add(name, node)?,
        }
    }
    if !variables.is_empty() {
        arguments.put("vars", Expression::map(variables));
    }
    // Ansible's `stat` asks for these by default, and ours only on request.
    if module == "stat"
        && arguments.get("get_mime").is_none()
        && ["mimetype", "charset"].iter().any(|field| arguments.names.reads_field(field))
    {
        arguments.put("get_mime", Expression::boolean(true));
    }
    if module == "debug" && action.arguments.iter().all(|(name, node)| name == "verbosity" || node.is_null())
    {
        arguments.put("msg", Expression::string("Hello world!"));
    }
    match (arguments.module.transfer, arguments.get("src").cloned()) {
        (Transfer::Upload, _) => source(arguments)?,
        (Transfer::Render, Some(path)) => {
            let path = jinja::template_file(path, rendering, arguments.names)?;
            arguments.put("src", path);
        }
        (Transfer::Download, _) => destination(arguments),
        _ => {}
    }
    Ok(())
}

fn free_form(text: &Node, arguments: &mut Arguments) -> Converted<()> {
    match arguments.module.name {
        "command" | "shell" | "raw" => arguments.add("cmd", text),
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
        Kind::List(items) if items.len() > 1 => Expression::list(
            items.iter().map(|item| jinja::condition(item, arguments.names)).collect::<Converted<_>>()?,
        ),
        _ => jinja::condition(node, arguments.names)?,
    };
    arguments.put("that", that);
    Ok(())
}

/// Ansible shows a missing variable as missing, and goes on.
fn shown(node: &Node, arguments: &mut Arguments) -> Converted<()> {
    let value = jinja::bare(node, true, arguments.names)?;
    let is_name = value.to_string().chars().all(crate::syntax::is_word);
    let value = if is_name { value } else { value.filter("default", vec![Expression::string("undefined")]) };
    arguments.put("var", value);
    Ok(())
}

/// Ansible takes a relative `dest` from the playbook's folder, and we from the role's.
fn destination(arguments: &mut Arguments) {
    let Some(dest) = arguments.get("dest").cloned() else { return };
    let is_relative =
        matches!(dest.pieces(), Some([Piece::Text(start), ..]) if !start.starts_with(['/', '~']));
    if is_relative
        && arguments.names.special("role_name").is_some()
        && let Some(folder) = arguments.names.special("playbook_dir")
    {
        let pieces = vec![Piece::Value(folder), Piece::Text("/".into()), Piece::Value(dest)];
        arguments.put("dest", Expression::interpolation(pieces));
    }
}

/// A `src` on the controller must come along.
fn source(arguments: &mut Arguments) -> Converted<()> {
    let Some(path) = arguments.get("src").cloned() else { return Ok(()) };
    let is_remote = arguments.get("remote_src").cloned().unwrap_or_else(|| Expression::boolean(false));
    let path = match is_remote.literal() {
        Some(flag) if flag.is_true() => path,
        Some(_) => arguments.names.local_file(Search::Files, path)?,
        None => {
            let local = arguments.names.local_file(Search::Files, path.clone())?;
            if local.to_string() == path.to_string() {
                path
            } else {
                Expression::choice(is_remote.holding(Holds::Bool), path, local)
            }
        }
    };
    arguments.put("src", path);
    Ok(())
}
