//! Output outside a run. A closed pipe is no error here.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};

use super::EXIT_REFUSED;
use crate::diag::{Diagnostic, printable};
use crate::report;
use crate::run::Question;

pub fn print(text: &str) {
    let _ = io::stdout().write_all(text.as_bytes());
}

pub fn diagnose(diagnostics: &[Diagnostic]) {
    let colour = report::colour_on_stderr();
    let drawn: Vec<String> = diagnostics.iter().map(|diagnostic| diagnostic.render(colour)).collect();
    let _ = io::stderr().write_all(drawn.join("\n").as_bytes());
}

/// Shows why nothing was done, and gives the exit code for that.
pub fn refuse(diagnostics: &[Diagnostic]) -> u8 {
    diagnose(diagnostics);
    EXIT_REFUSED
}

/// Asks on the terminal itself, so that it works while the output is piped.
pub fn ask(question: &Question) -> Result<String, String> {
    let prompt = format!("{} ", printable(&question.text));
    report::set_prompting(Some(&prompt));
    let answer = if question.echo { read_line(&prompt) } else { rpassword::prompt_password(prompt) };
    report::set_prompting(None);
    answer.map_err(|error| format!("cannot ask on a terminal: {error}"))
}

fn read_line(prompt: &str) -> io::Result<String> {
    let mut terminal = File::options().read(true).write(true).open("/dev/tty")?;
    terminal.write_all(prompt.as_bytes())?;
    BufReader::new(terminal).lines().next().unwrap_or_else(|| Err(io::ErrorKind::UnexpectedEof.into()))
}

/// As it would be typed.
pub fn shell_word(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| word.to_owned(), Into::into)
}
