//! The flags that give passwords for Ansible Vault.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::diag::Diagnostic;
use crate::diag::file::{self, MAX_FILE_BYTES};
use crate::inventory::configured_vault_password_file;
use crate::value::vault::add_password;

const PROMPT: &str = "the prompt";
const CONFIGURED: &str = "ANSIBLE_VAULT_PASSWORD_FILE names it, or `vault_password_file` in ansible.cfg";

#[derive(clap::Args)]
pub struct Passwords {
    /// A file that holds a password for Ansible Vault, or a program that prints one
    #[arg(long, global = true, value_name = "FILE", alias = "vault-pass-file")]
    vault_password_file: Vec<PathBuf>,
    /// Ask for a password for Ansible Vault
    #[arg(short = 'J', long, global = true, alias = "ask-vault-password")]
    ask_vault_pass: bool,
}

impl Passwords {
    /// Takes in the passwords that the flags give.
    pub fn load(&self) -> Result<(), Diagnostic> {
        self.vault_password_file.iter().try_for_each(|path| load_file(path))?;
        if self.ask_vault_pass {
            let typed = rpassword::prompt_password("Vault password: ")
                .map_err(|error| refusal(format!("--ask-vault-pass needs a terminal to ask on: {error}")))?;
            add(typed.trim().as_bytes(), PROMPT)?;
        }
        Ok(())
    }

    /// The flags as they would be typed again.
    pub fn flags(&self) -> impl Iterator<Item = String> {
        let files =
            self.vault_password_file.iter().map(|path| format!("--vault-password-file={}", path.display()));
        files.chain(self.ask_vault_pass.then(|| "--ask-vault-pass".into()))
    }

    /// Also takes in the one that the environment or `ansible.cfg` names, which may mean running a program.
    pub fn load_with_configured(&self) -> Result<(), Diagnostic> {
        self.load()?;
        configured_vault_password_file()?
            .map_or(Ok(()), |path| load_file(&path).map_err(|error| error.help(CONFIGURED)))
    }

    /// For `rollplay vault`, which asks unless it is told of a password.
    pub(super) fn load_or_ask(&self) -> Result<(), Diagnostic> {
        self.load_with_configured()?;
        if self.flags().next().is_none() && configured_vault_password_file()?.is_none() {
            add(&ask("Vault password")?, PROMPT)?;
        }
        Ok(())
    }

    /// A flag wins over the configured file.
    pub(super) fn to_encrypt_with(&self) -> Result<Vec<u8>, Diagnostic> {
        match (&self.vault_password_file[..], self.ask_vault_pass) {
            ([], true) => new_password(None),
            ([], false) => match configured_vault_password_file()? {
                Some(path) => new_password(Some(&path)).map_err(|error| error.help(CONFIGURED)),
                None => new_password(None),
            },
            ([path], false) => new_password(Some(path)),
            _ => Err(refusal("there are several vault passwords; give only the one to encrypt with".into())),
        }
    }
}

/// From the file, or else typed twice.
pub(super) fn new_password(file: Option<&Path>) -> Result<Vec<u8>, Diagnostic> {
    let password = file.map_or_else(|| ask("New vault password"), read_file)?;
    refuse_empty(&password, &file.map_or(PROMPT.into(), |file| file.display().to_string()))?;
    if file.is_none() && ask("The same again")? != password {
        return Err(refusal("the two passwords differ".into()));
    }
    Ok(password)
}

fn ask(prompt: &str) -> Result<Vec<u8>, Diagnostic> {
    let typed = rpassword::prompt_password(format!("{prompt}: ")).map_err(|error| {
        refusal(format!("there is no terminal to ask for the {} on: {error}", prompt.to_lowercase()))
            .help("name a file that holds it; --help has the flags")
    })?;
    Ok(typed.trim().into())
}

fn refusal(message: String) -> Diagnostic {
    Diagnostic::error("vault-password", message)
}

fn read_file(path: &Path) -> Result<Vec<u8>, Diagnostic> {
    let origin = path.display().to_string();
    let is_program = path.metadata().is_ok_and(|found| found.is_file() && found.mode() & 0o111 != 0);
    let read = if is_program { run(path) } else { file::read_bytes(path, MAX_FILE_BYTES) };
    let bytes = read
        .and_then(|bytes| file::refuse_utf16(&bytes, &origin).map(|()| bytes))
        .map_err(|why| refusal(format!("no vault password: {why}")))?;
    // As in Ansible, spaces count at the ends of what a program prints, but not of what a file holds.
    Ok(if is_program { without_line_ends(&bytes) } else { bytes.trim_ascii() }.into())
}

fn load_file(path: &Path) -> Result<(), Diagnostic> {
    let (password, origin) = (read_file(path)?, path.display().to_string());
    add(&password, &origin)?;
    // To Ansible a byte order mark is part of the password. To whoever saved the file it is not.
    password.strip_prefix("\u{feff}".as_bytes()).map_or(Ok(()), |rest| add(rest.trim_ascii(), &origin))
}

fn without_line_ends(mut bytes: &[u8]) -> &[u8] {
    while let [b'\r' | b'\n', rest @ ..] | [rest @ .., b'\r' | b'\n'] = bytes {
        bytes = rest;
    }
    bytes
}

fn refuse_empty(password: &[u8], origin: &str) -> Result<(), Diagnostic> {
    if password.is_empty() {
        return Err(refusal(format!("the vault password from {origin} is empty")));
    }
    Ok(())
}

fn add(password: &[u8], origin: &str) -> Result<(), Diagnostic> {
    refuse_empty(password, origin).map(|()| add_password(password, origin))
}

/// The program keeps the terminal, as it may ask for a passphrase of its own.
fn run(path: &Path) -> Result<Vec<u8>, String> {
    let name = path.display();
    let cannot = |error| format!("cannot run {name}: {error}");
    // The C library may hand such a file to the shell, which would print the password as an unknown command.
    if let Ok(text) = file::read_bytes(path, MAX_FILE_BYTES).as_deref() {
        if !text.starts_with(b"#!") && !text.starts_with(b"\x7fELF") {
            return Err(format!(
                "{name} is executable, but does not start with `#!`; if it holds the password, run `chmod -x` on it"
            ));
        }
        if text.starts_with(b"#!")
            && text.split(|byte| *byte == b'\n').next().is_some_and(|line| line.ends_with(b"\r"))
        {
            return Err(format!("the script {name} has CRLF line ends; save it with LF"));
        }
    }
    let mut child = Command::new(Path::new(".").join(path)).stdout(Stdio::piped()).spawn().map_err(cannot)?;
    let printed = child.stdout.take().map(|output| file::read_within(output, MAX_FILE_BYTES)).transpose();
    if printed.is_err() {
        _ = child.kill();
    }
    let status = child.wait().map_err(cannot)?;
    let printed = printed.map_err(|error| format!("cannot read what {name} prints: {error}"))?;
    printed.filter(|_| status.success()).ok_or_else(|| format!("{name} failed ({status})"))
}
