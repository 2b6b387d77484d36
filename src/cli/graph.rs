use std::path::PathBuf;

use super::console;
use crate::graph::compile_file;
use crate::graph::render::{Format, render};

#[derive(clap::Args)]
pub struct Arguments {
    /// The playbook
    file: PathBuf,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

pub fn graph(arguments: &Arguments) -> u8 {
    match compile_file(&arguments.file) {
        Ok(program) => {
            console::print(&render(&program, arguments.format));
            0
        }
        Err(errors) => console::refuse(&errors),
    }
}
