use std::io::{self, BufReader};

#[derive(clap::Args)]
pub struct Arguments {
    /// Does nothing, but some editors pass it
    #[arg(long, hide = true)]
    stdio: bool,
}

/// As the protocol asks, it exits 1 unless it was told to shut down.
pub fn lsp(_: &Arguments) -> u8 {
    u8::from(!crate::lsp::serve(BufReader::new(io::stdin()), &mut io::stdout().lock()).unwrap_or(false))
}
