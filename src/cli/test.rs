use std::path::{Path, PathBuf};

use super::{EXIT_REFUSED, console, extra_variables, playbooks};
use crate::diag::Diagnostic;
use crate::graph::{self, Program};
use crate::inventory::{self, Inventory};
use crate::report::test_results::{self, TestResult};
use crate::run::EXIT_FAILED;
use crate::simulate::{self, Report, Scenario, Settings};

#[derive(clap::Args)]
pub struct Arguments {
    /// Test files, directories that hold *.test.play, or playbooks to explore with no test
    #[arg(default_value = ".", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The hosts for a playbook, or for a test that names none
    #[arg(short, long)]
    inventory: Vec<String>,
    /// Inputs for a playbook that is explored with no test, as name=value, a JSON map or @file
    #[arg(short, long = "extra-vars", value_name = "VARS")]
    extra: Vec<String>,
    /// How many faults one run may have
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(..=8))]
    faults: u8,
    /// Picks the combinations of faults where there are too many, and what `random` gives
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Run only the tests with this name
    #[arg(long, value_name = "NAME")]
    only: Option<String>,
    /// Make only the run that a failure names, and show all of its steps
    #[arg(long, value_name = "FAULTS")]
    replay: Option<Scenario>,
    /// How to print the results
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    vault: super::vault::Passwords,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// A line for each test, and the trace of each failure
    Text,
    /// One JSON object for each test, a line each
    Json,
    /// One XML document, for a CI server
    Junit,
}

fn is_test_file(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().ends_with(b".test.play")
}

fn usage(message: String) -> Diagnostic {
    Diagnostic::error("usage", message)
}

pub fn test(arguments: &Arguments) -> u8 {
    let files = match arguments.vault.load().and_then(|()| files(&arguments.paths)) {
        Ok(files) => files,
        Err(error) => return console::refuse(&[error]),
    };
    let (mut results, mut is_broken) = (Vec::new(), false);
    for file in &files {
        let mut take = |report| {
            let result = arguments.result(file, report);
            match arguments.format {
                Format::Text => console::print(&result.text(crate::report::colour_on_stdout())),
                Format::Json => console::print(&format!("{}\n", result.json())),
                Format::Junit => {}
            }
            results.push(result);
        };
        if let Err(errors) = arguments.run_file(file, &mut take) {
            console::diagnose(&errors);
            is_broken = true;
            // A CI server sees only the results.
            if arguments.format != Format::Text {
                take(Report::of_errors(file.display().to_string(), errors));
            }
        }
    }
    match arguments.format {
        Format::Text if !results.is_empty() => console::print(&test_results::tally(&results)),
        Format::Junit => console::print(&test_results::junit(&results)),
        _ => {}
    }
    match &arguments.only {
        _ if results.iter().all(|result| !result.report.has_run) && is_broken => EXIT_REFUSED,
        Some(name) if results.is_empty() => {
            console::refuse(&[usage(format!("there is no test called \"{name}\""))])
        }
        _ if is_broken || results.iter().any(TestResult::has_failed) => EXIT_FAILED,
        _ => 0,
    }
}

fn files(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Diagnostic> {
    let mut files = Vec::new();
    for path in paths {
        let mut found = playbooks::under(std::slice::from_ref(path), |_| false)?;
        found.retain(|file| !path.is_dir() || is_test_file(file));
        if found.is_empty() {
            let help =
                "to try every fault of a playbook that has no test, name it: rollplay test FILE -i INVENTORY";
            return Err(usage(format!("there is no *.test.play in {}", path.display())).help(help));
        }
        files.extend(found);
    }
    Ok(files)
}

impl Arguments {
    fn run_file(&self, file: &Path, take: &mut dyn FnMut(Report)) -> Result<(), Vec<Diagnostic>> {
        // Walkers borrow it from tasks of their own.
        let program: &'static Program = Box::leak(graph::compile_file(file)?.into());
        let (faults, seed, replay) = (self.faults.into(), self.seed, self.replay.clone());
        let mut settings = Settings { inventory: self.inventory.clone(), faults, seed, replay };
        let tests = &program.suite.tests;
        if tests.is_empty() && is_test_file(file) {
            return Err(vec![usage(format!("{} has no `test`", file.display()))]);
        }
        if tests.is_empty() {
            if settings.inventory.is_empty() {
                settings.inventory = inventory::discover().map_err(|error| vec![error])?;
            }
            let variables =
                |hosts: &Inventory| Ok(extra_variables::read(&self.extra, &self.extra, program, hosts)?.0);
            take(simulate::explore_playbook(program, &settings, variables)?);
        } else if !self.extra.is_empty() {
            let error = usage(format!("-e does not reach the tests of {}", file.display()));
            return Err(vec![error.help("a test gives its playbook `inputs={…}`")]);
        }
        for test in tests {
            if self.only.as_ref().is_none_or(|name| *name == program.routines[test.routine].name) {
                take(simulate::run_test(program, test, &settings));
            }
        }
        Ok(())
    }

    fn result(&self, file: &Path, report: Report) -> TestResult {
        let mut words = vec!["rollplay".to_owned(), "test".into(), file.display().to_string()];
        let mut add = |flag: &str, value: &str| words.extend([flag.into(), value.into()]);
        self.inventory.iter().for_each(|source| add("-i", source));
        for argument in &self.extra {
            let is_secret = report.secret_inputs.iter().any(|name| argument.contains(name));
            add("-e", if is_secret && !argument.starts_with('@') { "<AS BEFORE>" } else { argument });
        }
        report.name.iter().for_each(|name| add("--only", name));
        if self.seed != 0 {
            add("--seed", &self.seed.to_string());
        }
        words.extend(self.vault.flags());
        let command = |scenario: &Scenario| {
            let last = ["--replay".to_owned(), scenario.to_string()];
            let quoted = words.iter().chain(&last).map(|word| console::shell_word(word));
            quoted.collect::<Vec<_>>().join(" ")
        };
        let replays = report.findings.iter().map(|finding| command(&finding.scenario)).collect();
        TestResult { report, replays, is_replay: self.replay.is_some() }
    }
}
