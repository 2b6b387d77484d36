//! `rollplay vault`.

mod editor;
mod files;
mod passwords;

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

pub use self::passwords::Passwords;
use super::{console, process_list};
use crate::diag::file::{self, MAX_FILE_BYTES};
use crate::diag::{Diagnostic, printable};
use crate::value::vault::{self, Envelope, Opened};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    passwords: Passwords,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Encrypt files in place
    Encrypt(Files),
    /// Decrypt files in place
    Decrypt(Files),
    /// Edit encrypted files in $VISUAL or $EDITOR, or create them
    Edit(Files),
    /// Print what encrypted files hold
    View(Files),
    /// Give encrypted files another password
    Rekey {
        #[command(flatten)]
        files: Files,
        /// A file that holds the new password, or a program that prints it [default: ask]
        #[arg(long, value_name = "FILE")]
        new_vault_password_file: Option<PathBuf>,
    },
    /// Print a text as a `!vault` value for a YAML file
    #[command(alias = "encrypt_string")]
    EncryptString {
        /// Your shell's history keeps it [default: ask on a terminal, or else read stdin]
        text: Option<String>,
        /// The variable's name
        #[arg(short, long, alias = "stdin-name")]
        name: Option<String>,
    },
}

#[derive(clap::Args)]
struct Files {
    /// The files
    #[arg(required = true, value_name = "FILE")]
    paths: Vec<PathBuf>,
}

pub fn vault(arguments: &Arguments) -> u8 {
    act(arguments).map_or_else(|error| console::refuse(&[error]), |()| 0)
}

/// Every file is read and converted before the first is written, so a wrong password leaves all as they were.
fn act(Arguments { action, passwords }: &Arguments) -> Result<(), Diagnostic> {
    match action {
        Action::Encrypt(Files { paths }) => {
            let plain = each(paths, read_plain)?;
            let password = passwords.to_encrypt_with()?;
            let encrypted =
                each(paths.iter().zip(plain), |(path, plain)| encrypt(path, &plain, &password, None))?;
            files::replace_all(paths, &encrypted)
        }
        Action::Decrypt(Files { paths }) => {
            let plain: Vec<_> = open_all(paths, passwords)?.into_iter().map(|opened| opened.plain).collect();
            files::replace_all(paths, &plain)
        }
        Action::View(Files { paths }) => {
            open_all(paths, passwords)?.iter().try_for_each(|it| print(&it.plain))
        }
        Action::Rekey { files: Files { paths }, new_vault_password_file } => {
            let opened = open_all(paths, passwords)?;
            let password = passwords::new_password(new_vault_password_file.as_deref())?;
            let encrypted =
                each(paths.iter().zip(opened), |(path, it)| encrypt(path, &it.plain, &password, it.label))?;
            files::replace_all(paths, &encrypted)
        }
        Action::Edit(Files { paths }) => {
            if paths.iter().any(|path| path.exists()) {
                passwords.load_or_ask()?;
            }
            paths.iter().try_for_each(|path| edit(path, passwords))
        }
        Action::EncryptString { text, name } => encrypt_string(text.as_deref(), name.as_deref(), passwords),
    }
}

fn each<T, U>(
    items: impl IntoIterator<Item = T>,
    work: impl FnMut(T) -> Result<U, Diagnostic>,
) -> Result<Vec<U>, Diagnostic> {
    items.into_iter().map(work).collect()
}

fn refusal(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("vault", message)
}

fn read_plain(path: impl AsRef<Path>) -> Result<Vec<u8>, Diagnostic> {
    let (bytes, name) = (files::read(path.as_ref())?, path.as_ref().display());
    if vault::is_encrypted(&bytes) {
        return Err(refusal(format!("{name} is already encrypted")));
    }
    if files::has_other_names(path.as_ref()) {
        return Err(refusal(format!("{name} has other hard links, which would keep the plain text")));
    }
    Ok(bytes)
}

fn open(path: &Path, bytes: &[u8]) -> Result<Opened, Diagnostic> {
    if !vault::is_encrypted(bytes) {
        return Err(refusal(format!("{} is not encrypted", path.display())));
    }
    vault::open(&String::from_utf8_lossy(bytes), &path.display().to_string())
}

fn open_all(paths: &[PathBuf], passwords: &Passwords) -> Result<Vec<Opened>, Diagnostic> {
    let contents = each(paths, |path| files::read(path))?;
    passwords.load_or_ask()?;
    each(paths.iter().zip(contents), |(path, bytes)| open(path, &bytes))
}

fn encrypt(path: &Path, plain: &[u8], password: &[u8], label: Option<String>) -> Result<Vec<u8>, Diagnostic> {
    let text = Envelope::encrypt(plain, password, label).map_err(refusal)?.text();
    if text.len() > MAX_FILE_BYTES {
        let (name, limit) = (path.display(), MAX_FILE_BYTES >> 20);
        return Err(refusal(format!(
            "encrypted, {name} would be more than the {limit} MiB that rollplay reads"
        )));
    }
    Ok(text.into())
}

fn edit(path: &Path, passwords: &Passwords) -> Result<(), Diagnostic> {
    let current = || path.exists().then(|| files::read(path)).transpose();
    let before = current()?;
    let Opened { plain, password, label } = match &before {
        Some(bytes) => open(path, bytes)?,
        None => Opened { plain: vec![], password: passwords.to_encrypt_with()?, label: None },
    };
    // Found out now, and not when the edits would be lost.
    files::stage(path, &[])?;
    let edited = editor::edit(path, &plain).map_err(refusal)?;
    if edited == plain {
        return Ok(());
    }
    let encrypted = [encrypt(path, &edited, &password, label)?];
    if current().is_ok_and(|now| now == before) {
        return files::replace_all(&[path.into()], &encrypted);
    }
    let aside = path.with_added_extension(format!("{}.orig", std::process::id()));
    files::replace_all(std::slice::from_ref(&aside), &encrypted)?;
    Err(refusal(format!("{} changed while it was being edited, and was left as it is", path.display()))
        .help(format!("your version is in {}, encrypted", aside.display())))
}

fn encrypt_string(text: Option<&str>, name: Option<&str>, passwords: &Passwords) -> Result<(), Diagnostic> {
    text.and_then(process_list::mask);
    let password = passwords.to_encrypt_with()?;
    let plain = match text {
        Some(text) => Ok(text.into()),
        None if io::stdin().is_terminal() => rpassword::prompt_password("Text to encrypt: ").map(Into::into),
        None => file::read_within(io::stdin(), MAX_FILE_BYTES),
    };
    let plain = plain.map_err(|error| refusal(format!("cannot read the text: {error}")))?;
    if plain.is_empty() {
        return Err(refusal("the text to encrypt is empty"));
    }
    let is_word = |name: &str| name.chars().all(|character| character.is_alphanumeric() || character == '_');
    let key =
        name.map(
            |name| if is_word(name) { format!("{name}: ") } else { format!("{}: ", serde_json::json!(name)) },
        );
    let encrypted = Envelope::encrypt(&plain, &password, None).map_err(refusal)?.text();
    let lines = encrypted.trim_end().replace('\n', "\n          ");
    print(format!("{}!vault |\n          {lines}\n", key.unwrap_or_default()).as_bytes())
}

/// A pipe or a file gets the exact bytes.
fn print(bytes: &[u8]) -> Result<(), Diagnostic> {
    let mut stdout = io::stdout();
    let shown = stdout.is_terminal().then(|| printable(&String::from_utf8_lossy(bytes)));
    match stdout.write_all(shown.as_ref().map_or(bytes, String::as_bytes)).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(refusal(format!("cannot print: {error}")))
        }
        _ => Ok(()),
    }
}
