//! A password that is made once, and kept in a file on the controller.

use std::fs::DirBuilder;
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use super::settings::Settings;
use crate::expr::Directory;
use crate::expr::jinja::data::{self, Outcome};
use crate::expr::jinja::failure;
use crate::expr::jinja::filters::crypt::{LONGEST_SALT, crypt, new_salt, unguessable};
use crate::expr::jinja::twister::Twister;
use crate::value::{self, Blocked, Value};

const NOWHERE: &str = "/dev/null";
const SALT_MARK: &str = " salt=";

/// The file is as Ansible writes it, so either can go on with the other's.
pub fn password(settings: &Settings, directory: &Directory) -> Result<Value, Blocked> {
    // Hosts that ask at once must get one password.
    static FILES: Mutex<()> = Mutex::new(());
    let path = settings.subject.as_str();
    let _turn = (path != NOWHERE).then(|| FILES.lock().unwrap_or_else(PoisonError::into_inner));
    let is_kept = path != NOWHERE && directory.exists(path);
    let kept = is_kept.then(|| directory.read_opened(path)).transpose()?;
    let found =
        complete(settings, kept.as_ref().map(|(text, _)| text.trim_end()), directory).map_err(failure)?;
    Ok(found.into())
}

fn complete(settings: &Settings, kept: Option<&str>, directory: &Directory) -> Outcome<String> {
    let line = kept.map_or_else(|| generate(settings), |line| Ok(line.to_owned()))?;
    let (password, salt) =
        line.rsplit_once(SALT_MARK).map_or((&*line, None), |(word, rest)| (word, Some(rest)));
    let (found, line) = match (settings.text("encrypt")?, salt.and_then(|rest| rest.split(' ').next())) {
        (None, _) => (password.to_owned(), line.clone()),
        (Some(scheme), Some(salt)) => (crypt(password, &scheme, salt, None)?, line.clone()),
        (Some(scheme), None) => {
            let salt = new_salt(LONGEST_SALT)?;
            (crypt(password, &scheme, &salt, None)?, format!("{password}{SALT_MARK}{salt}"))
        }
    };
    if settings.subject != NOWHERE && kept != Some(&line) {
        let path = directory.on_disk(&settings.subject).filter(|_| !settings.subject.is_empty());
        let path = path.ok_or("it needs the path of a file to keep the password in, or `/dev/null`")?;
        store(&path, &line, kept).map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    }
    Ok(found)
}

fn generate(settings: &Settings) -> Outcome<String> {
    let (alphabet, length) = (alphabet(&settings.value("chars"))?, settings.size("length")?);
    let seed = settings.value("seed");
    if seed.is_none() || alphabet.is_empty() {
        return unguessable(&alphabet, length);
    }
    let mut twister = Twister::new(&seed)?;
    Ok((0..length).map(|_| alphabet[twister.index(alphabet.len())]).collect())
}

/// Each part names one of Python's sets of characters, or else is the characters. In text, `,,` is a comma.
fn alphabet(chars: &Value) -> Outcome<Vec<char>> {
    let parts: Vec<String> = match chars.as_str() {
        Some(text) => {
            text.contains(",,").then_some(",").into_iter().chain(text.split(',')).map(Into::into).collect()
        }
        None if chars.is_none() => ["ascii_letters", "digits", ".,:-_"].map(Into::into).into(),
        None => data::list(chars)?.iter().map(data::text).collect::<Outcome<_>>()?,
    };
    let (lower, upper, digits) = ('a'..='z', 'A'..='Z', '0'..='9');
    let spelled = |part: &String| match part.as_str() {
        "ascii_letters" => lower.clone().chain(upper.clone()).collect(),
        "ascii_lowercase" => lower.clone().collect(),
        "ascii_uppercase" => upper.clone().collect(),
        "digits" => digits.clone().collect(),
        "octdigits" => ('0'..='7').collect(),
        "hexdigits" => digits.clone().chain('a'..='f').chain('A'..='F').collect(),
        "punctuation" => ('!'..='~').filter(char::is_ascii_punctuation).collect(),
        other => other.chars().collect::<Vec<_>>(),
    };
    Ok(parts.iter().flat_map(spelled).filter(|character| !"\"'".contains(*character)).collect())
}

/// Only its owner can read it. If another run has made the file meanwhile, that one's password stays.
fn store(path: &Path, line: &str, kept: Option<&str>) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    let directory = path.parent().unwrap_or(&path);
    DirBuilder::new().recursive(true).mode(0o700).create(directory)?;
    if kept.is_some() && value::vault::is_encrypted(&std::fs::read(&path)?) {
        return Err(io::Error::other("it is encrypted, and has no salt; add ` salt=…` to its line"));
    }
    let mut file = tempfile::NamedTempFile::new_in(directory)?;
    writeln!(file, "{line}")?;
    file.as_file().sync_all()?;
    if kept.is_some() { file.persist(path.canonicalize()?) } else { file.persist_noclobber(&path) }?;
    Ok(())
}
