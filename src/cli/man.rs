use std::path::{Path, PathBuf};
use std::{fs, io, iter};

use clap::CommandFactory;
use clap_mangen::Man;

use super::{Cli, console};
use crate::diag::Diagnostic;

/// The end of the main page: what the arguments' definitions do not tell.
const CLOSING_SECTIONS: &str = include_str!("man.roff");

#[derive(clap::Args)]
pub struct Arguments {
    /// Where to write them, such as ~/.local/share/man/man1
    dir: PathBuf,
}

pub fn man(Arguments { dir }: &Arguments) -> u8 {
    let Err(error) = write_pages(dir) else { return 0 };
    console::refuse(&[Diagnostic::error("man", format!("cannot write to {}: {error}", dir.display()))])
}

fn write_pages(directory: &Path) -> io::Result<()> {
    let mut rollplay = Cli::command().disable_help_subcommand(true);
    rollplay.build();
    fs::create_dir_all(directory)?;
    let subcommands = rollplay.get_subcommands().flat_map(|it| iter::once(it).chain(it.get_subcommands()));
    let subcommands = subcommands.map(|command| (command, ".SH \"SEE ALSO\"\nrollplay(1)\n"));
    for (command, closing) in iter::once((&rollplay, CLOSING_SECTIONS)).chain(subcommands) {
        let page = Man::new(command.clone()).source(concat!("rollplay ", env!("CARGO_PKG_VERSION")));
        let mut text = Vec::new();
        page.render(&mut text)?;
        text.extend_from_slice(closing.as_bytes());
        fs::write(directory.join(page.get_filename()), text)?;
    }
    Ok(())
}
