//! A filter, test or lookup that rollplay lacks, worked out by the Ansible on the controller.

use std::process::Command;
use std::{env, fs};

use serde_json::json;

use super::{Values, query};
use crate::expr::Directory;
use crate::expr::jinja::args::Args;
use crate::expr::jinja::data::Outcome;
use crate::expr::jinja::{TemplateScope, capture, failure};
use crate::value::{self, Blocked, Duration, Value};

const TIMEOUT: Duration = Duration { millis: 120_000 };

/// `kind` is `filter`, `test` or `lookup`. The operands are as for a built-in one.
pub fn call_plugin(
    kind: &str,
    name: &str,
    operands: &[Value],
    scope: &TemplateScope,
) -> Result<Value, Blocked> {
    let (positional, named) = match operands {
        [positional @ .., last] if last.is_kwargs() => (positional, value::entries(last).unwrap_or_default()),
        all => (all, vec![]),
    };
    let (signature, run) = super::LOOKUPS.find("ansible").map_err(failure)?;
    let given = [kind.into(), name.into(), positional.iter().cloned().collect(), Value::from_pairs(named)];
    let args = Args::bind(signature, &Value::UNDEFINED, &given).map_err(failure)?;
    Ok(query::answer("ansible", *run, args, scope)?.pop().unwrap_or_default())
}

pub fn lookup(args: &Args, scope: &TemplateScope) -> Values {
    Ok(vec![ask(args, &scope.directory).map_err(failure)?])
}

fn ask(args: &Args, directory: &Directory) -> Outcome {
    let (kind, name) = (args.text("kind")?, args.text("plugin")?);
    if !name.chars().all(|letter| letter.is_ascii_alphanumeric() || "._".contains(letter)) {
        return Err(format!("`{name}` is not the name of a plugin"));
    }
    let expression = match &*kind {
        "filter" => format!("given[0][0] | {name}(*given[0][1:], **given[1])"),
        "test" => format!("given[0][0] is {name}(*given[0][1:], **given[1])"),
        "lookup" => format!("query('{name}', *given[0], **given[1])"),
        other => return Err(format!("`{other}` is not filter, test or lookup")),
    };
    let describe = |error: std::io::Error| format!("cannot hand `{name}` to Ansible: {error}");
    // The values may be secret, and Ansible takes no template in what it reads from a file.
    let private = tempfile::tempdir().map_err(describe)?;
    let (input, output) = (private.path().join("given"), private.path().join("found"));
    let given = json!([value::to_json(&args.value("arguments")), value::to_json(&args.value("options"))]);
    fs::write(&input, given.to_string()).map_err(describe)?;
    let variables = json!({
        "input": input,
        "given": "{{ lookup('file', input) | from_json }}",
        "ansible_become": false,
        "ansible_python_interpreter": "{{ ansible_playbook_python }}",
    });
    let task =
        json!({"dest": output, "mode": "0600", "content": format!("{{{{ [{expression}] | to_json }}}}")});
    let mut ansible = Command::new("ansible");
    ansible.args(["localhost", "-i", "localhost,", "-c", "local", "-m", "ansible.builtin.copy", "-a"]);
    ansible
        .arg(task.to_string())
        .arg("-e")
        .arg(variables.to_string())
        .env("ANSIBLE_DISPLAY_FAILED_STDERR", "true");
    let variable = format!("ANSIBLE_{}_PLUGINS", kind.to_uppercase());
    let own = directory.places().into_iter().filter_map(|place| place.on_disk(&format!("{kind}_plugins")));
    let own: Vec<_> = own.filter(|plugins| plugins.is_dir()).collect();
    if let (Ok(paths), false) = (env::join_paths(&own), own.is_empty()) {
        ansible.env(variable, paths);
    }
    if let Some(playbook) = directory.unsearched().on_disk(".") {
        ansible.arg("--playbook-dir").arg(playbook);
    }
    capture(ansible, "ansible", TIMEOUT)
        .map_err(|why| format!("rollplay has no {kind} `{name}`, and asked Ansible: {why}"))?;
    let found = serde_json::from_slice::<[serde_json::Value; 1]>(&fs::read(output).map_err(describe)?);
    found.map(|[found]| value::from_json(&found)).map_err(|error| format!("`{name}` gave no data: {error}"))
}
