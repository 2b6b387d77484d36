//! The options of tar and unzip that playbooks pass in `extra_opts`.

use rustix::process::{getegid, geteuid};

use super::Args;
use crate::host::{OrFail, Result};

/// What they ask for happens anyway.
const IMPLIED: [&str; 10] = [
    "--overwrite",
    "--preserve-permissions",
    "--same-owner",
    "--same-permissions",
    "--show-stored-names",
    "--wildcards",
    "-o",
    "-p",
    "-q",
    "-z",
];

impl Args {
    /// Turns each into the parameter that means the same.
    pub(super) fn absorb_options(&mut self) -> Result<()> {
        let mut options = std::mem::take(&mut self.extra_opts).into_iter();
        while let Some(option) = options.next() {
            let (name, attached) =
                option.split_once('=').map_or((&*option, None), |(name, value)| (name, Some(value)));
            let mut value = || {
                let value = attached.map(str::to_owned).or_else(|| options.next());
                value.ok_or_else(|| format!("`extra_opts`: {name} needs a value"))
            };
            match name {
                "--strip-components" | "--strip" => {
                    self.strip_components =
                        value()?.parse().or_fail("`extra_opts`: bad --strip-components")?;
                }
                "--exclude" => {
                    // tar looks for it at any depth.
                    let pattern = value()?;
                    self.exclude.get_or_insert_default().extend([format!("*/{pattern}"), pattern]);
                }
                "--keep-newer-files" => self.keep_newer = true,
                "--no-same-owner" => {
                    self.owner.get_or_insert(geteuid().as_raw().to_string());
                    self.group.get_or_insert(getegid().as_raw().to_string());
                }
                // tar uses these only when it creates an archive.
                "--owner" | "--group" => _ = value()?,
                _ if IMPLIED.contains(&name) => {}
                _ if !name.starts_with('-') => self.include.get_or_insert_default().push(option.clone()),
                _ => {
                    return Err(format!(
                        "`extra_opts`: {name} is not supported; run tar itself with `command`"
                    )
                    .into());
                }
            }
        }
        Ok(())
    }
}
