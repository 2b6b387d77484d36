use super::console;
use crate::journal::Store;
use crate::report;

#[derive(clap::Args)]
pub struct Arguments {
    /// Show who started this run, and each host's changes
    run: Option<String>,
    /// The form of that record
    #[arg(long, value_enum, default_value = "text", requires = "run")]
    format: report::RecordFormat,
}

pub fn runs(arguments: &Arguments) -> u8 {
    let text = Store::locate().and_then(|store| match &arguments.run {
        Some(name) => store
            .named(name)
            .and_then(|run| Ok(report::describe_run(&run, &run.history()?, arguments.format))),
        None => Ok(report::list_runs(&store.runs())),
    });
    text.map_or_else(
        |error| console::refuse(&[error]),
        |text| {
            console::print(&text);
            0
        },
    )
}
