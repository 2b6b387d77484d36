use std::fmt::Write;
use std::path::PathBuf;

use super::check::EXIT_MISTAKES;
use super::console;
use crate::diag::{Diagnostic, printable};
use crate::import::{self, Imported};
use crate::lint::{self, Checked};
use crate::report::count;

#[derive(clap::Args)]
pub struct Arguments {
    /// The Ansible playbook
    playbook: PathBuf,
    /// Where to write the result; no file there is replaced
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Also look for roles here
    #[arg(long, value_name = "DIR", value_delimiter = ':')]
    roles_path: Vec<PathBuf>,
}

pub fn import(arguments: &Arguments) -> u8 {
    if let Some(missing) = arguments.roles_path.iter().find(|path| !path.is_dir()) {
        let message = format!("`--roles-path` names {}, which is not a directory", missing.display());
        return console::refuse(&[Diagnostic::error("usage", message)]);
    }
    let written = import::import(&arguments.playbook, &arguments.roles_path)
        .and_then(|imported| imported.files.write(&arguments.output).map(|()| imported));
    let Imported { playbook, files, summary } = match written {
        Ok(imported) => imported,
        Err(error) => return console::refuse(&[error]),
    };
    let playbook = arguments.output.join(playbook);
    let Checked { errors, warnings, .. } = lint::check_file(&playbook, &lint::QUORUM_SERVICES);
    let errors = errors.iter().filter(|error| error.code != "unconverted").count();
    let mut report = String::new();
    for (heading, lines) in [
        ("left out", &summary.left_out),
        ("needs Ansible", &summary.needs_ansible),
        ("fails, as in Ansible", &summary.mistakes),
        ("differs", &summary.differences),
        ("not converted", &summary.unconverted),
    ] {
        lines.iter().for_each(|line| _ = writeln!(report, "{heading}: {line}"));
    }
    let _ = writeln!(
        report,
        "wrote {} and {}\nconverted {} of {}; {} not converted, {}\napart from those, `rollplay check` finds {} and {}",
        playbook.display(),
        count(files.count() - 1, "other file"),
        summary.converted(),
        count(summary.tasks(), "task"),
        count(summary.unconverted.len(), "place"),
        count(summary.differences.len(), "difference"),
        count(errors, "error"),
        count(warnings.len(), "warning"),
    );
    console::print(&printable(&report));
    if summary.unconverted.is_empty() && errors == 0 { 0 } else { EXIT_MISTAKES }
}
