use std::process::ExitCode;

fn main() -> ExitCode {
    if std::env::args_os().len() > 1 {
        eprintln!("rollplay-agent takes no arguments: rollplay starts it, and speaks to it over stdin");
        return ExitCode::from(2);
    }
    match rollplay_agent::serve::serve() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("rollplay-agent: {error}");
            ExitCode::FAILURE
        }
    }
}
