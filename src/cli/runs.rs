use super::console;
use crate::journal::Store;
use crate::report;

#[derive(clap::Args)]
pub struct Arguments {
    /// Show where each host of this run stopped, and how long each step took
    run: Option<String>,
}

pub fn runs(arguments: &Arguments) -> u8 {
    let text = Store::locate().and_then(|store| match &arguments.run {
        Some(name) => store.named(name).and_then(|run| Ok(report::describe_run(&run, &run.history()?))),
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
