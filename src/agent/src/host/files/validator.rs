use std::path::Path;

use crate::host::{Context, Result};

/// A command that must accept a file's new content before it replaces the old.
#[derive(Debug)]
pub struct Validator(Vec<String>);

impl Validator {
    /// `%s` stands for the file, and `%%` for `%`.
    pub fn parse(command: &str) -> Result<Self> {
        let words = shlex::split(command).ok_or("`validate` has a quote that is not closed")?;
        if !words.iter().flat_map(|word| word.split("%%")).any(|part| part.contains("%s")) {
            return Err("`validate` must contain %s, which stands for the file to check".into());
        }
        Ok(Self(words))
    }

    pub(super) fn check(&self, context: &Context, candidate: &Path, dest: &Path) -> Result<()> {
        let candidate = candidate.to_string_lossy();
        let mut words = self.0.iter().map(|word| {
            word.split("%%").map(|part| part.replace("%s", &candidate)).collect::<Vec<_>>().join("%")
        });
        let checked = context.process(words.next().unwrap_or_default()).args(words).succeed();
        checked
            .map(drop)
            .map_err(|why| format!("{} is unchanged, as `validate` failed: {why}", dest.display()).into())
    }
}
